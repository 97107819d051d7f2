// MTUs, VLs, widths and speeds of links whose ends differ, and the QoS tables on them.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kEndlessHighLimit = 255;

// A port comes up using all that it can.
void Limit(Port& port, const Field& capability, const Field& setting, uint64_t value) {
  port.Set(capability, value);
  port.Set(setting, value);
}

// Each code on a host, on the switch port that faces a host, and between switches.
Subnet& StartUneven(Scenario& test, const Field& capability, const Field& setting, uint64_t code,
                    const SmSettings& settings = {}) {
  return test.Start({.topology = Redundant(), .settings = settings, .prepare = [&](Fabric& fabric) {
                       Limit(fabric.FindEndPort("host0"), capability, setting, code);
                       Limit(*fabric.FindEndPort("host1").peer(), capability, setting, code);
                       Limit(fabric.FindEndPort("leaf2").node().port(1), capability, setting, code);
                     }});
}

void ExpectLargestMtus(const Subnet& subnet) {
  for (const Port* port : Reach(subnet.sm_port()).linked_ports) {
    ExpectEqual({req::kLinksAreUsedFully, "a link has the largest MTU of its ends"},
                port->Get(port_info::kNeighborMtu),
                std::min(port->Get(port_info::kMtuCap), port->peer()->Get(port_info::kMtuCap)));
  }
}

unsigned WeightOf(const Port& port, uint8_t vl, unsigned block) {
  const std::optional<Record> table =
      port.node().Attribute(port, vl_arbitration::kLayout, block << 16 | port.number());
  unsigned weight = 0;
  for (unsigned i = 0; table && i < vl_arbitration::kEntries.entries; ++i) {
    const uint64_t entry = table->Get(vl_arbitration::kEntries[i]);
    if ((entry >> 8 & 0xF) == vl) weight += entry & 0xFF;
  }
  return weight;
}

// Whether packets go from one to the other. A host's port has one table, for its own packets.
bool Feeds(const Port& input, const Port& exit) {
  return exit.node().is_switch() ? &input.node() == &exit.node() && &input != &exit
                                 : &input == &exit;
}

uint8_t VlFor(uint8_t sl, const Port& input, const Port& exit) {
  return exit.VlOf(sl, exit.node().is_switch() ? input.number() : 0);
}

Verifies QosRules() {
  return Verifies(req::kSlToVlIsUsable, req::kOtherSlsAreUsable, req::kHighLimitFits);
}

void AuditQos(const Reach& reach, Flaws& flaws) {
  constexpr unsigned kLowBlock = 1;
  constexpr unsigned kHighBlock = 3;
  for (const Port* port : reach.linked_ports) {
    for (const Port* input : reach.linked_ports) {
      if (!Feeds(*input, *port)) continue;
      for (uint8_t sl = 0; sl < 16; ++sl) {
        const uint8_t vl = VlFor(sl, *input, *port);
        if (vl < port->operational_vls() || (sl != 0 && vl == kManagementVl)) continue;
        flaws.push_back({{sl == 0 ? req::kSlToVlIsUsable : req::kOtherSlsAreUsable,
                          "SLs map to operational VLs"},
                         fmt::format("{} has {} VLs and maps SL {} to VL {}", port->Name(),
                                     port->operational_vls(), sl, vl)});
      }
    }
    const uint8_t vl = port->VlOf(0);
    if (port->operational_vls() == 1 || WeightOf(*port, vl, kHighBlock) > 0) continue;
    if (WeightOf(*port, vl, kLowBlock) == 0)
      flaws.push_back({"arbitration serves the VL of SL 0", port->Name()});
    if (port->Get(port_info::kVlHighLimit) == kEndlessHighLimit)
      flaws.push_back({{req::kHighLimitFits, "SL 0 cannot be starved"}, port->Name()});
  }
}

DERIVED_TESTS(uneven_links) {
  for (uint64_t code = 1; code <= 4; ++code) {
    DeriveTest("sm_links", fmt::format("mtu_{}", BytesOf(static_cast<Mtu>(code))),
               InOrderAnd({&req::kLinksAreUsedFully}), SmOnFabric(), [code](Scenario& test) {
                 Subnet& subnet =
                     StartUneven(test, port_info::kMtuCap, port_info::kNeighborMtu, code);
                 ExpectInOrder(subnet);
                 ExpectLargestMtus(subnet);
               });
  }
  for (const auto& [vls, code] :
       {std::pair(1, 1), std::pair(2, 2), std::pair(4, 3), std::pair(15, 5)}) {
    DeriveTest(
        "sm_links", fmt::format("vls_{}", vls), InOrderAnd(), SmOnFabric(),
        [cap = code](Scenario& test) {
          ExpectInOrder(StartUneven(test, port_info::kVlCap, port_info::kOperationalVls, cap));
        });
    DeriveTest("sm_qos", fmt::format("vls_{}", vls), QosRules(), SmOnFabric(),
               [cap = code](Scenario& test) {
                 ExpectEventually(StartUneven(test, port_info::kVlCap, port_info::kOperationalVls,
                                              cap, SmSettings().With(setting::kQos, 1)),
                                  AuditQos);
               });
  }
}

CONFORMANCE_TEST(sm_qos, tables_return_after_a_reboot, QosRules(), SmOnFabric()) {
  Subnet& subnet = StartUneven(test, port_info::kVlCap, port_info::kOperationalVls, 2,
                               SmSettings().With(setting::kQos, 1));
  for (const char* node : {"leaf2", "host1"}) subnet.control().Reboot(subnet.port(node).node());
  Given("the subnet comes up again",
        subnet.Poll([&] { return subnet.truth().IsUpAround(subnet.sm_port()); }));
  ExpectEventually(subnet, AuditQos);
}

void ExpectQosForNewcomer(Subnet& subnet) {
  Port& newcomer = subnet.port("newcomer");
  Limit(newcomer, port_info::kVlCap, port_info::kOperationalVls, 2);
  subnet.control().Connect(newcomer, SwitchPort(subnet, "leaf2", 8));
  subnet.AwaitUp();
  ExpectEventually(subnet, AuditQos);
}

// The switch's port has more VLs than it may use on this link.
CONFORMANCE_TEST(sm_qos, newcomer_with_fewer_vls, QosRules(), SmOnFabric()) {
  ExpectQosForNewcomer(test.Start({Redundant(), Hasty().With(setting::kQos, 1)}));
}

CONFORMANCE_TEST(sm_qos, set_is_lost, QosRules(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), Hasty().With(setting::kQos, 1)});
  Limit(SwitchPort(subnet, "leaf2", 8), port_info::kVlCap, port_info::kOperationalVls, 2);
  LoseNextSet(subnet, subnet.port("newcomer").node(), sl_to_vl::kLayout);
  ExpectQosForNewcomer(subnet);
}

// A switch has a table for each pair of ports, and one that reboots has forgotten them all.
CONFORMANCE_TEST(sm_qos, map_reaches_every_table, Verifies(req::kSettingsReachPorts),
                 SmOnFabric()) {
  static constexpr std::array<unsigned, 16> kVls{0, 3, 2, 1, 7, 6, 5, 4, 1, 1, 2, 2, 3, 3, 0, 7};
  Subnet& subnet = test.Start(
      {Redundant(), SmSettings()
                        .With(setting::kQos, 1)
                        .With(setting::kSlToVl, fmt::format("{}", fmt::join(kVls, ",")))});
  const Audit has_the_map = [](const Reach& reach, Flaws& flaws) {
    for (const Port* exit : reach.linked_ports) {
      for (const Port* input : reach.linked_ports) {
        if (!Feeds(*input, *exit)) continue;
        std::array<unsigned, 16> vls{};
        for (uint8_t sl = 0; sl < 16; ++sl) vls[sl] = VlFor(sl, *input, *exit);
        if (vls != kVls)
          flaws.push_back({"each SL has its configured VL",
                           fmt::format("{}, from port {}", exit->Name(), input->number())});
      }
    }
  };
  ExpectEventually(subnet, has_the_map);
  for (const char* node : {"leaf2", "host1"}) subnet.control().Reboot(subnet.port(node).node());
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf0", 8));
  ExpectEventually(subnet, has_the_map);
}

// The switch's port still has the MTU of the host that was there before.
CONFORMANCE_TEST(sm_links, mtu_follows_a_new_peer, InOrderAnd({&req::kLinksAreUsedFully}),
                 SmOnFabric()) {
  Subnet& subnet = StartUneven(test, port_info::kMtuCap, port_info::kNeighborMtu, 2);
  Port& socket = *subnet.port("host0").peer();
  subnet.control().LinkDown(socket);
  subnet.control().Connect(subnet.port("newcomer"), socket);
  ExpectInOrder(subnet);
  ExpectLargestMtus(subnet);
}

// What an SM has enabled takes effect only when the link trains again.
void ExpectRateSurvives(Scenario& test, LinkRate rate) {
  Subnet& subnet = test.Start({Star(4, {1, 2}, rate)});
  Port& port = subnet.port("host0");
  subnet.control().LinkDown(port);
  subnet.control().LinkUp(port);
  ExpectInOrder(subnet);
  ExpectEqual("the link trains to its old rate", MegabitsOf(port.rate()), MegabitsOf(rate));
}

DERIVED_TESTS(link_rates) {
  for (const auto& [name, rate] : std::initializer_list<std::pair<const char*, LinkRate>>{
           {"1x_sdr", {Width::k1x, Speed::kSdr}},
           {"8x_ddr", {Width::k8x, Speed::kDdr}},
           {"12x_qdr", {Width::k12x, Speed::kQdr}},
           {"4x_fdr", {Width::k4x, Speed::kFdr}},
           {"4x_edr", {Width::k4x, Speed::kEdr}},
           {"2x_hdr", {Width::k2x, Speed::kHdr}},
           {"4x_ndr", {Width::k4x, Speed::kNdr}}}) {
    DeriveTest("sm_links", fmt::format("rate_{}", name), InOrderAnd({&req::kLinksAreUsedFully}),
               SmOnFabric(), [link = rate](Scenario& test) { ExpectRateSurvives(test, link); });
  }
}

// Some devices hide their extended speeds from an SM that does not say that it knows of them.
CONFORMANCE_TEST(sm_links, extended_speeds_are_asked_for, Verifies(req::kLinksAreUsedFully),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({Star(4, {1, 2}, {Width::k4x, Speed::kEdr})});
  const auto asks_host = [&](const Frame& frame) {
    return frame.port == &subnet.port("host0") && frame.Is(Method::kGet, port_info::kLayout) &&
           frame.packet.mad().Get(mad::kModifier) >> 31;
  };
  Expect("PortInfo is read with bit 31 of the modifier",
         std::ranges::any_of(subnet.wire().arrived(), asks_host));
}

// Such a device also hides them in its answer to a Set, which must not make the SM forget them.
CONFORMANCE_TEST(sm_links, extended_speeds_shown_on_request, Verifies(req::kLinksAreUsedFully),
                 SmOnFabric()) {
  const LinkRate rate{Width::k4x, Speed::kEdr};
  Subnet& subnet = test.Start({.topology = Star(4, {1, 2, 3}, rate), .start_sm = false});
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [](const Port&, Packet& packet) {
    const Record smp = packet.mad();
    if (!packet.is_smp() || smp.Get(mad::kAttribute) != port_info::kLayout.attribute ||
        smp.Get<Method>(mad::kMethod) != Method::kGetResp || smp.Get(mad::kModifier) >> 31)
      return fabric::Fate{};
    for (const Field& field : {port_info::kLinkSpeedExtActive, port_info::kLinkSpeedExtSupported,
                               port_info::kLinkSpeedExtEnabled}) {
      Write(Slice(packet.EditPayload(), smp::kData), field, 0);
    }
    return fabric::Fate{};
  });
  subnet.StartSm(subnet.sm_port());
  subnet.AwaitUp();
  for (Port* port : {&subnet.host(0).port(), subnet.host(0).port().peer()}) {
    const Reply reply = Given("the SA has the port",
                              subnet.host(1).sa().Get(Record(port_record::kLayout)
                                                          .With(port_record::kLid, port->lid())
                                                          .With(port_record::kPort, port->number())
                                                          .With(port_record::kOptions, 0x80)));
    ExpectFields(port->node().is_switch() ? "the SM knows a switch port's true speed"
                                          : "the SM knows a host's true speed",
                 reply.record().Part(port_record::kInfo), port->info(),
                 {port_info::kLinkSpeedExtActive});
  }
}

}  // namespace
}  // namespace ibconform::suites
