// For unit tests: hosts a and c on the switch "left", b on "right", and SMPs sent from a.
//
//   a --1 left 3--3 right 1-- b
//   c --2
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "conformance/fabric/fabric.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/tables.h"
#include "conformance/spec/requests.h"

namespace ibconform::fabric {

struct Inbox : Receiver {
  void OnPacket(const spec::Packet& packet, uint8_t /*arrival_port*/) override {
    packets.push_back(packet);
  }
  std::vector<spec::Packet> packets;
};

struct Rig : testing::Test {
  using Path = std::vector<uint8_t>;

  static Topology Plan() {
    Topology plan;
    for (const char* host : {"a", "b", "c"}) plan.AddHost(host);
    for (const char* name : {"left", "right"}) plan.AddSwitch(name);
    plan.links = {{{0, 1}, {3, 1}}, {{2, 1}, {3, 2}}, {{3, 3}, {4, 3}}, {{4, 1}, {1, 1}}};
    return plan;
  }

  explicit Rig(uint64_t seed = 1) : fabric(Plan(), seed) {
    fabric.Attach(a, at_a, Management::kByFabric);
    fabric.Attach(b, at_b, Management::kByFabric);
    fabric.Attach(c, at_c, Management::kByFabric);
  }

  static spec::Record Smp(const Path& path, spec::Method method, const spec::Record& attribute,
                          uint32_t modifier = 0) {
    const spec::Record smp =
        BlankRequest(spec::MadClass::kSubnDirected, method, attribute.layout().attribute);
    return AlongRoute(smp, path)
        .Set(spec::dr_smp::kModifier, modifier)
        .Set(spec::dr_smp::kData, attribute);
  }

  // The attribute of the answer, if one comes and it reports success.
  std::optional<spec::Record> Ask(const spec::Record& smp, const spec::Layout& layout,
                                  Lid first = kPermissiveLid) {
    at_a.packets.clear();
    const Lid source = first == kPermissiveLid ? first : a.lid();
    fabric.SendSmp(a, {{.source = source, .destination = first, .vl = kManagementVl}, smp.bytes()});
    Settle();
    for (const spec::Packet& packet : at_a.packets) {
      const spec::Record answer = packet.mad();
      if (answer.Get<spec::Method>(spec::mad::kMethod) == spec::Method::kGetResp &&
          answer.Get(spec::dr_smp::kStatus) == 0) {
        return answer.Part(spec::smp::kData, layout);
      }
    }
    return std::nullopt;
  }
  std::optional<spec::Record> Get(const Path& path, const spec::Layout& layout,
                                  uint32_t modifier = 0) {
    return Ask(Smp(path, spec::Method::kGet, spec::Record(layout), modifier), layout);
  }
  bool Set(const Path& path, const spec::Record& attribute, uint32_t modifier = 0) {
    return Ask(Smp(path, spec::Method::kSet, attribute, modifier), attribute.layout()).has_value();
  }

  // The port's PortInfo, ready to be changed and set.
  static spec::Record Unchanged(const Port& port) {
    return port.info().Set(spec::port_info::kPortState, 0).Set(spec::port_info::kPhysicalState, 0);
  }

  void SetRoutes(const Path& path, const Bytes& ports) {
    Bytes block(spec::lft::kLayout.bytes, 0xFF);
    std::ranges::copy(ports, block.begin() + 1);
    ASSERT_TRUE(Set(path, spec::Record(spec::lft::kLayout, block)));
  }

  // Gives a, b, c, left and right the LIDs 1 to 5, with a as the SM's port.
  void BringUp() {
    for (NodeIndex i = 0; i < fabric.node_count(); ++i) {
      Node& node = fabric.node(i);
      node.first_end_port().Set(spec::port_info::kLid, i + 1);
      node.first_end_port().Set(spec::port_info::kMasterSmLid, 1);
      if (node.is_switch()) node.SetSwitchInfo(spec::switch_info::kLinearFdbTop, 63);
      for (unsigned number = 1; number <= node.port_count(); ++number) {
        Port& port = node.port(number);
        if (port.peer()) port.Set(spec::port_info::kPortState, spec::PortState::kActive);
      }
    }
    SetRoutes({1}, {1, 3, 2, 0, 3});
    SetRoutes({1, 3}, {3, 1, 3, 3, 0});
    at_a.packets.clear();
  }

  // Sends a datagram for an ordinary QP, from a unless `envelope` says otherwise.
  void SendData(spec::Envelope envelope, size_t size = 8) {
    if (envelope.source == 0) envelope.source = a.lid();
    if (envelope.destination_qp == 0) envelope.destination_qp = Qpn(9);
    envelope.source_qp = Qpn(8);
    fabric.Send(*fabric.PortWithLid(envelope.source), {envelope, Bytes(size)});
    Settle();
  }

  void Settle() { fabric.scheduler().RunFor(1ms); }

  Inbox at_a;
  Inbox at_b;
  Inbox at_c;
  Fabric fabric;
  Port& a = fabric.FindEndPort("a");
  Port& b = fabric.FindEndPort("b");
  Port& c = fabric.FindEndPort("c");
  Node& left = fabric.node(3);
  Node& right = fabric.node(4);
};

}  // namespace ibconform::fabric
