// What a request's flags, its address and its path's MTU put into the headers of its packets.
#include <fmt/format.h>

#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

verbs::SendRequest DatagramTo(const Script& script, const verbs::AddressVector& address) {
  const std::optional<verbs::Ah> handle = script.tested.device.CreateAh(script.tested.pd, address);
  Given({req::kModestRequests, "an address handle can be made"}, handle.has_value());
  return {.ah = *handle, .remote_qp = kPeerQp, .remote_qkey = kQKey};
}

// --- Solicited events ---

void CheckSolicitedBit(Scenario& test, QpType type) {
  Script script(test, {.type = type});
  const bool is_datagram = type == QpType::kUd;
  verbs::SendRequest request;
  if (is_datagram)
    request = DatagramTo(script, script.tested.PathTo(script.peer_port.lid(), kPeerQp));
  for (const Opcode opcode :
       {Opcode::kSend, Opcode::kSendWithImmediate, Opcode::kRdmaWriteWithImmediate}) {
    for (const uint32_t packets : {1, 2}) {
      if (is_datagram && (packets > 1 || opcode == Opcode::kRdmaWriteWithImmediate)) continue;
      for (const bool solicited : {true, false}) {
        request.opcode = opcode;
        request.gather = {script.tested.region.Part(0, size_t{packets} * kMtu)};
        request.solicited = solicited;
        script.tested.PostSend(request);
        Given("the message leaves", script.Hear(packets).size() == packets);
        ExpectEqual("its last packet has the bit as it was asked for",
                    Read(script.heard.back().packet.bth(), bth::kSolicited), solicited);
      }
    }
  }
}

void ArmForSolicited(const Script& script) {
  Given({req::kCqArming, "a CQ can be armed"}, script.tested.device.Arm(script.tested.cq, true));
}

bool AwaitNotification(const Script& script) {
  return script.subnet.Poll([&] { return script.tested.device.TakeNotification().has_value(); });
}

CONFORMANCE_TEST(transport_solicited, bit_wakes_the_receiver, Verifies(req::kSolicitedBit),
                 OnTheWire()) {
  Script script(test);
  const Bytes full(kMtu);
  const Bytes immediate(4);
  int psn = 0;
  const auto deliver = [&](bool is_write, bool solicited) {
    script.PostReceive(2 * kMtu);
    is_write ? script.Send(Op::kWriteFirst, psn++, full, script.RethFor(0, 2 * kMtu))
             : script.Send(Op::kSendFirst, psn++, full);
    TransportFields last = script.Compose(
        is_write ? Op::kWriteLastImmediate : Op::kSendLastImmediate, psn++, full, immediate);
    last.solicited = solicited;
    script.wire.Send(last);
    script.ExpectCompleted("the message is received", {WcStatus::kSuccess});
  };
  for (const bool is_write : {false, true}) {
    ArmForSolicited(script);
    deliver(is_write, /*solicited=*/false);
    Expect("without the bit, the CQ does not notify", !script.tested.device.TakeNotification());
    deliver(is_write, /*solicited=*/true);
    Expect("with it, it does", AwaitNotification(script));
  }
}

void CheckErrorNotifies(Scenario& test, void (*fail)(Script&)) {
  Script script(test);
  ArmForSolicited(script);
  fail(script);
  std::optional<verbs::Completion> failed;
  script.subnet.Poll(
      [&] { return (failed = script.tested.device.Poll(script.tested.cq)).has_value(); });
  Given("the request fails", failed && failed->status != WcStatus::kSuccess);
  Expect("the CQ notifies", AwaitNotification(script));
}

DERIVED_TESTS(transport_notified_errors) {
  const auto derive = [](const char* name, void (*fail)(Script&)) {
    DeriveTest("transport_solicited", name, Verifies(req::kErrorsNotify), OnTheWire(),
               [=](Scenario& test) { CheckErrorNotifies(test, fail); });
  };
  derive("failed_send_notifies", [](Script& s) {
    s.Post(Opcode::kSend, 1);
    s.Hear(1);
    s.Acknowledge(0, kInvalidNak);
  });
  derive("failed_receive_notifies", [](Script& s) {
    s.PostReceive(4);
    s.Send(Op::kSendOnly, 0, Bytes(8));
  });
  derive("flushed_receive_notifies", [](Script& s) {
    s.PostReceive(4);
    s.tested.device.ModifyQp(s.tested.qp, {.state = QpState::kError});
  });
}

// --- Addresses ---

// The class has no ECN bits, which an adapter may set as it likes.
verbs::AddressVector DistinctAddress(const Script& script) {
  verbs::AddressVector address = script.tested.PathTo(script.peer_port.lid(), kPeerQp);
  if (!script.tested.roce) {
    address.sl = 5;
    address.global = {.destination = script.peer_port.gid(), .flow_label = 0x9ABCD};
  }
  address.global.value().traffic_class = 0xA4;
  address.global.value().hop_limit = 77;
  return address;
}

void ExpectAddress(Script& script, const verbs::AddressVector& address, size_t packets) {
  Given("the packets leave", script.Hear(packets).size() == packets);
  const verbs::GlobalRoute& asked = address.global.value();
  for (const Frame& frame : script.heard) {
    const std::optional<GlobalRoute> sent = frame.packet.envelope().global;
    if (!Expect("each has a global route", sent.has_value())) return;
    ExpectEqual("with the traffic class", sent->traffic_class & 0xFC, asked.traffic_class);
    if (script.tested.roce) continue;  // Linux gives the adapter the hop limit of the IP route.
    ExpectEqual("and the hop limit", sent->hop_limit, asked.hop_limit);
    ExpectEqual("and the flow label", sent->flow_label, asked.flow_label);
    ExpectEqual("and the SL", frame.packet.sl(), address.sl);
    Expect("and both GIDs",
           sent->source == script.tested_port.gid() && sent->destination == asked.destination);
  }
}

// On a real wire, a router or the machine's own settings may change the class.
void CheckAddressOfConnection(Scenario& test, std::optional<Framing> framing) {
  Script script(test, {.framing = framing});
  const verbs::AddressVector address = DistinctAddress(script);
  script.tested.setup.path = address;
  script.StartAgain();
  script.Post(Opcode::kSend, 1);
  script.Send(Op::kRead, 0, {}, script.RethFor(0, 8));
  script.Send(Op::kWriteOnly, 1, {}, script.RethFor(0, 0));
  ExpectAddress(script, address, 3);
}

void CheckAddressOfDatagram(Scenario& test, std::optional<Framing> framing) {
  Script script(test, {.type = QpType::kUd, .framing = framing});
  const verbs::AddressVector address = DistinctAddress(script);
  script.tested.PostSend(DatagramTo(script, address));
  ExpectAddress(script, address, 1);
}

CONFORMANCE_TEST(transport_ud, carries_what_its_request_names, Verifies(req::kSegmentation),
                 OnTheWire()) {
  constexpr uint32_t kOtherQKey = 0x7654'3210;
  Script script(test, {.type = QpType::kUd});
  verbs::SendRequest request =
      DatagramTo(script, script.tested.PathTo(script.peer_port.lid(), kPeerQp));
  request.opcode = Opcode::kSendWithImmediate;
  request.immediate = 0x01020304;
  request.remote_qkey = kOtherQKey;
  request.gather = {script.tested.region.Part(4093, 7)};
  script.tested.PostSend(request);
  if (!ExpectThat("it is one packet", script.Hear(1),
                  ElementsAre(testing::StartsWith("SendOnlyImmediate"))))
    return;
  const Packet& packet = script.heard[0].packet;
  ExpectEqual("it has the request's Q_Key", packet.envelope().qkey, kOtherQKey);
  ExpectEqual("and names its QP", packet.envelope().source_qp, script.tested.qp);
  Expect("the immediate data comes before the payload",
         std::ranges::equal(packet.payload().first(4), Bytes{1, 2, 3, 4}));
  Expect("the data is the buffer's", DataOf(packet) == script.tested.Memory(4093, 7));
}

// --- MTUs ---

// Ethernet's usual frames have room for 1,024 bytes.
CONFORMANCE_TEST(transport_requester, cuts_by_each_path_mtu, Verifies(req::kSegmentation),
                 OnTheWire()) {
  Script script(test);
  const Endpoint& end = script.tested;
  const verbs::Mtu largest =
      std::min(end.device.QueryPort(end.roce ? end.roce->port() : 1).value().active_mtu,
               end.roce ? verbs::Mtu::k1024 : verbs::Mtu::k2048);
  for (const verbs::Mtu mtu : {verbs::Mtu::k512, verbs::Mtu::k1024, verbs::Mtu::k2048}) {
    if (mtu > largest) break;
    const auto size = static_cast<uint32_t>(BytesOf(static_cast<Mtu>(mtu)));
    script.tested.setup.mtu = mtu;
    script.StartAgain();
    script.Post(Opcode::kRdmaRead, 2 * size);
    script.Post(Opcode::kRdmaWrite, size + 1);
    script.ExpectHeard("requests are cut by it",
                       {"Read 0", fmt::format("WriteFirst 2 +{}", size), "WriteLast 3 +1"});
    script.Send(Op::kRead, 0, {}, script.RethFor(0, size + 1));
    script.ExpectHeard("and so are responses",
                       {fmt::format("ReadFirst 0 +{}", size), "ReadLast 1 +1"});
  }
}

DERIVED_TESTS(transport_headers) {
  for (const auto& [name, service] :
       {std::pair{"rc", QpType::kRc}, std::pair{"uc", QpType::kUc}, std::pair{"ud", QpType::kUd}}) {
    DeriveTest("transport_solicited", fmt::format("{}_sets_the_bit", name),
               Verifies(req::kSolicitedBit), OnTheWire(),
               [type = service](Scenario& test) { CheckSolicitedBit(test, type); });
  }
  for (const std::optional<Framing> framing : {std::optional<Framing>(), {Framing::kIpv6}}) {
    const auto derive = [=](const std::string& name,
                            void (*check)(Scenario&, std::optional<Framing>)) {
      DeriveTest("transport_address", name + (framing ? "_over_ipv6" : ""),
                 Verifies(req::kAddressIsUsed), OnTheWire(Ability::kVirtualTime),
                 [=](Scenario& test) { check(test, framing); });
    };
    derive("of_a_connection", CheckAddressOfConnection);
    derive("of_a_datagram", CheckAddressOfDatagram);
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
