// Correct traffic of every kind that the checkers know, for their tests to spoil.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "conformance/checkers/traffic.h"
#include "conformance/spec/layouts.h"
#include "conformance/spec/layouts/cm.h"
#include "conformance/spec/layouts/ipoib.h"
#include "conformance/spec/packet.h"
#include "conformance/spec/requests.h"

namespace ibconform::spec {

struct Line {
  std::string name;
  Packet packet;
};

// LID 1 is in the default partition alone, and each SM's port protects its keys.
class ConversationPorts : public checkers::TruePorts {
 public:
  static constexpr uint64_t kMKey = 0x1122'3344'5566'7788;

  bool IsOutside(Lid /*lid*/, PKey partition) const override {
    return Full(partition) != kDefaultPKey;
  }
  bool HidesKeysFrom(Guid /*port*/, uint64_t m_key) const override { return m_key != kMKey; }
};
inline const ConversationPorts kConversationPorts;

class Conversation {
 public:
  static constexpr uint64_t kSaKey = 0x0102'0304'0506'0708;
  static constexpr Gid kServiceKey{0x2122'2324'2526'2728, Guid(0x3132'3334'3536'3738)};

  Conversation() {
    Management();
    Table();
    KeysOfAgents();
    KeysOfSa();
    Datagrams();
    Connection();
  }

  Packet& operator[](const std::string& name) {
    return std::ranges::find(lines, name, &Line::name)->packet;
  }
  void Lose(const std::string& name) {
    std::erase_if(lines, [&](const Line& line) { return line.name == name; });
  }

  checkers::Results Judged() const {
    checkers::Traffic traffic({}, &kConversationPorts);
    uint64_t number = 0;
    for (const auto& [name, packet] : lines) {
      ++number;
      traffic.Inspect({number, number * 10us, packet.bytes(), packet.size()});
    }
    return traffic.results();
  }

  std::vector<Line> lines;

 private:
  static constexpr Envelope kThere{.source = Lid(1), .destination = Lid(2)};
  static constexpr Envelope kBack{.source = Lid(2), .destination = Lid(1)};

  static Record Mad(const Layout& format, MadClass mad_class, Method method, uint16_t attribute,
                    uint64_t tid) {
    return Record(format)
        .Set(mad::kBaseVersion, 1)
        .Set(mad::kClass, mad_class)
        .Set(mad::kMethod, method)
        .Set(mad::kAttribute, attribute)
        .Set(mad::kTid, tid);
  }

  void Say(const std::string& name, const Envelope& envelope, ByteView payload,
           ByteView headers = {}) {
    lines.push_back({name, Packet(envelope, payload, headers)});
  }

  void Gmp(const std::string& name, Envelope envelope, const Record& mad) {
    envelope.destination_qp = envelope.source_qp = kGsiQp;
    envelope.qkey = kGsiQKey;
    Say(name, envelope, mad.bytes());
  }

  void Management() {
    const Envelope directed{
        .source = kPermissiveLid, .destination = kPermissiveLid, .vl = kManagementVl};
    const Record smp =
        AlongRoute(Mad(dr_smp::kLayout, MadClass::kSubnDirected, Method::kGet, 0x11, 1),
                   Bytes{0, 5})
            .Set(dr_smp::kHopPointer, 1);
    Say("smp", directed, smp.bytes());
    Say("smp response", directed,
        smp.With(mad::kMethod, Method::kGetResp).With(dr_smp::kReturning, 1).bytes());
    const Record get = Mad(pma::kLayout, MadClass::kPerformance, Method::kGet, 0x12, 2);
    const Record other = get.With(mad::kAttribute, 0x1D).With(mad::kTid, 3);
    Gmp("get", kThere, get);
    Gmp("other get", kThere, other);
    Gmp("response", kBack, get.With(mad::kMethod, Method::kGetResp));
    Gmp("other response", kBack, other.With(mad::kMethod, Method::kGetResp));
  }

  void Table() {
    const Record query = Mad(sa::kLayout, MadClass::kSubnAdm, Method::kGetTable, 0x11, 4);
    const auto rmpp = [&](RmppType type, uint64_t segment, uint64_t length_or_window) {
      const bool data = type == RmppType::kData;
      return query.With(mad::kMethod, data ? Method::kGetTableResp : Method::kGetTable)
          .With(rmpp::kVersion, 1)
          .With(rmpp::kType, type)
          .With(rmpp::kActive, 1)
          .With(rmpp::kFirst, data && segment == 1)
          .With(rmpp::kLast, data && segment == 3)
          .With(rmpp::kSegment, segment)
          .With(rmpp::kLengthOrWindow, length_or_window)
          .With(sa::kAttributeOffset, 14);
    };
    Gmp("query", kThere, query);
    Gmp("segment 1", kBack, rmpp(RmppType::kData, 1, 500));
    Gmp("ack 1", kThere, rmpp(RmppType::kAck, 1, 8));
    Gmp("segment 2", kBack, rmpp(RmppType::kData, 2, 0));
    Gmp("segment 3", kBack, rmpp(RmppType::kData, 3, 60));
    Gmp("ack 3", kThere, rmpp(RmppType::kAck, 3, 8));
  }

  void KeysOfAgents() {
    const auto smp = [&](const std::string& name, Envelope envelope, const Record& mad) {
      envelope.vl = kManagementVl;
      Say(name, envelope, mad.bytes());
    };
    auto get = [&, tid = 10](const std::string& name, uint64_t m_key,
                             const Record& answer) mutable {
      const Record request = Mad(smp::kLayout, MadClass::kSubnLidRouted, Method::kGet,
                                 answer.layout().attribute, ++tid);
      smp("get " + name, kThere, request.With(smp::kMKey, m_key));
      smp(name, kBack, request.With(mad::kMethod, Method::kGetResp).With(smp::kData, answer));
    };
    const Record port = Record(port_info::kLayout).Set(port_info::kMKeyProtectBits, 1);
    get("own port", ConversationPorts::kMKey,
        port.With(port_info::kMKey, ConversationPorts::kMKey));
    get("foreign port", 0, port);
    get("own sm", ConversationPorts::kMKey, Record(sm_info::kLayout).Set(sm_info::kSmKey, 1));
    get("foreign sm", 0, Record(sm_info::kLayout));
    smp("trap", kBack,
        Mad(smp::kLayout, MadClass::kSubnLidRouted, Method::kTrap, notice::kLayout.attribute, 19));
  }

  void KeysOfSa() {
    auto ask = [&, tid = 20](const std::string& name, Method method, const Record& asked,
                             const Record& answer, uint64_t key = 0) mutable {
      const Record request =
          Mad(sa::kLayout, MadClass::kSubnAdm, method, asked.layout().attribute, ++tid);
      Gmp("ask " + name, kThere, request.With(sa::kSmKey, key).With(sa::kData, asked));
      Gmp(name, kBack, request.With(mad::kMethod, Method::kGetResp).With(sa::kData, answer));
    };
    const Record port(port_record::kLayout);
    ask("trusted port", Method::kGet, port,
        port.With(Inside(port_record::kInfo, port_info::kMKey), ConversationPorts::kMKey), kSaKey);
    const Record service = Record(service_record::kLayout).Set(service_record::kKey, kServiceKey);
    ask("own service", Method::kSet, service, service);
    for (const Layout* layout : {&port_record::kLayout, &sm_record::kLayout,
                                 &service_record::kLayout, &pkey_record::kLayout}) {
      ask(std::string(layout->name), Method::kGet, Record(*layout), Record(*layout));
    }
    const Record group(mc_member::kLayout);
    ask("group", Method::kGet, group, group.With(mc_member::kPKey, kDefaultPKey));
    ask("subscription", Method::kSet, Record(inform_info::kLayout), Record(inform_info::kLayout));
    Gmp("report", kBack,
        Mad(sa::kLayout, MadClass::kSubnAdm, Method::kReport, notice::kLayout.attribute, 39)
            .Set(Inside(sa::kData, notice::kIsGeneric), 1)
            .Set(Inside(sa::kData, notice::kTrapNumber), Trap::kPortInService));
  }

  // The IPoIB header and an IPv4 packet for 224.0.0.9, cut or padded to `size`.
  static Bytes Ipv4(size_t length, size_t size) {
    Bytes bytes{8, 0, 0, 0, 0x45, 0, 0, 0, 0, 0, 0, 0, 1, 17, 0, 0, 10, 0, 0, 1, 224, 0, 0, 9};
    Write(bytes, {"length", 48, 16}, length);
    bytes.resize(size);
    return bytes;
  }

  void Datagrams() {
    Envelope unicast = kThere;
    unicast.source_qp = unicast.destination_qp = Qpn(0x48);
    Envelope multicast = unicast;
    multicast.destination = kFirstMulticastLid;
    multicast.destination_qp = kMulticastQp;
    multicast.global = {.destination = {0xFF12'401B'FFFF'0000, Guid(9)}};
    Say("multicast", multicast, Ipv4(60, 64));

    Bytes arp{8, 6, 0, 0, 0, 32, 8, 0, 20, 4, 0, 2, 0x80};
    arp.resize(60);
    Say("arp reply", unicast, arp);
    Bytes advertisement{0x86, 0xDD, 0, 0, 0x60, 0, 0, 0, 0, 48, 58, 255};
    advertisement.resize(92);
    advertisement[44] = 136;
    advertisement[68] = ipoib_option::kTarget;
    advertisement[69] = 3;
    Say("advertisement", unicast, advertisement);
  }

  void Cm(const Envelope& envelope, Record message, uint64_t tid) {
    const Layout& layout = message.layout();
    const bool there = envelope.source == kThere.source;
    message.Set(cm_rtu::kLocalId, there ? 11 : 22)
        .SetBytes(layout.fields.back(), Bytes{0, 0, 0, 0x48, 0, 0, 8, 0});
    if (&layout != &cm_req::kLayout) message.Set(cm_rtu::kRemoteId, there ? 22 : 11);
    Gmp(std::string(layout.name), envelope,
        Mad(gmp::kLayout, MadClass::kCommunication, Method::kSend, layout.attribute, tid)
            .Set(gmp::kData, message));
  }

  void Connection() {
    constexpr Qpn kCaller{0x101};
    constexpr Qpn kCallee{0x202};
    Cm(kThere,
       Record(cm_req::kLayout)
           .Set(cm_req::kServiceId, 0x0100'0000'0000'0048)
           .Set(cm_req::kQpn, kCaller),
       5);
    Cm(kBack, Record(cm_rep::kLayout).Set(cm_rep::kQpn, kCallee).Set(cm_rep::kPsn, 0xFF'FFFE), 5);
    Cm(kThere, Record(cm_rtu::kLayout), 5);
    const auto rc = [](Envelope envelope, Qpn qp, uint8_t opcode, uint32_t psn) {
      envelope.destination_qp = qp;
      envelope.opcode = opcode;
      envelope.psn = Psn(psn);
      return envelope;
    };
    Say("first", rc(kThere, kCallee, 0, 0xFF'FFFE), Ipv4(1030, 512));
    Say("middle", rc(kThere, kCallee, 1, 0xFF'FFFF), Bytes(512));
    Say("last", rc(kThere, kCallee, 2, 0), Bytes(10));
    Say("ack", rc(kBack, kCaller, 17, 0), {}, Bytes{0x1F, 0, 0, 1});
    Say("read", rc(kThere, kCallee, 12, 1), {},
        Record(reth::kLayout).Set(reth::kLength, 2048).bytes());
    Say("only", rc(kThere, kCallee, 4, 5), Ipv4(88, 92));
    Cm(kThere, Record(cm_dreq::kLayout).Set(cm_dreq::kQpn, kCallee), 6);
    Cm(kBack, Record(cm_drep::kLayout), 6);
  }
};

}  // namespace ibconform::spec
