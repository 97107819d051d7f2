// The SM follows a subnet that changes.
#include "conformance/suites/sm/changes.h"

#include <map>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

void Unplug(Subnet& subnet, std::string_view node) {
  const Node& victim = subnet.port(node).node();
  for (unsigned number = 1; number <= victim.port_count(); ++number) {
    if (victim.port(number).peer()) subnet.control().LinkDown(victim.port(number));
  }
}

void Move(Subnet& subnet, std::string_view host, Port& to) {
  Unplug(subnet, host);
  subnet.control().Connect(subnet.port(host), to);
}

// Lets the SM deal with the link's loss before it comes back.
void PullAndReturn(Subnet& subnet, const std::vector<Port*>& ports) {
  for (Port* port : ports) subnet.control().LinkDown(*port);
  ExpectInOrder(subnet);
  for (Port* port : ports) subnet.control().LinkUp(*port);
}

void Flap(Subnet& subnet, Port& port) {
  subnet.control().LinkDown(port);
  subnet.control().LinkUp(port);
}

void SwapCables(Subnet& subnet, Port& a, Port& b) {
  Port& peer_of_a = *a.peer();
  Port& peer_of_b = *b.peer();
  subnet.control().LinkDown(a);
  subnet.control().LinkDown(b);
  subnet.control().Connect(a, peer_of_b);
  subnet.control().Connect(b, peer_of_a);
}

const std::vector<SubnetChange> kChanges{
    {"host_leaves", [](Subnet& s) { Unplug(s, "host2"); }},
    {"host_returns", [](Subnet& s) { PullAndReturn(s, {&s.port("host2")}); }},
    {"host_link_flaps", [](Subnet& s) { Flap(s, s.port("host2")); }},
    {"host_reboots", [](Subnet& s) { s.control().Reboot(s.port("host2").node()); }},
    {"host_arrives",
     [](Subnet& s) { s.control().Connect(s.port("newcomer"), SwitchPort(s, "leaf2", 8)); }},
    {"host_moves_on_its_switch", [](Subnet& s) { Move(s, "host2", SwitchPort(s, "leaf2", 8)); }},
    {"host_moves_to_another_switch",
     [](Subnet& s) { Move(s, "host2", SwitchPort(s, "leaf0", 8)); }},
    {"host_is_replaced",
     [](Subnet& s) { Unplug(s, "host2"), Move(s, "newcomer", SwitchPort(s, "leaf2", 3)); }},
    {"hosts_swap_places", [](Subnet& s) { SwapCables(s, s.port("host1"), s.port("host2")); }},
    {"one_of_two_ports_leaves", [](Subnet& s) { s.control().LinkDown(s.port("dual")); }},
    {"one_of_two_ports_returns", [](Subnet& s) { PullAndReturn(s, {&s.port("dual")}); }},
    {"uplink_fails", [](Subnet& s) { s.control().LinkDown(SwitchPort(s, "leaf2", 1)); }},
    {"uplink_returns", [](Subnet& s) { PullAndReturn(s, {&SwitchPort(s, "leaf0", 1)}); }},
    {"uplinks_swap",
     [](Subnet& s) { SwapCables(s, SwitchPort(s, "leaf0", 1), SwitchPort(s, "leaf0", 2)); }},
    {"link_arrives",
     [](Subnet& s) { s.control().Connect(SwitchPort(s, "leaf0", 8), SwitchPort(s, "leaf2", 8)); }},
    {"spine_fails", [](Subnet& s) { Unplug(s, "spine0"); }},
    {"spine_reboots", [](Subnet& s) { s.control().Reboot(s.port("spine0").node()); }},
    {"leaf_fails", [](Subnet& s) { Unplug(s, "leaf2"); }},
    {"leaf_returns",
     [](Subnet& s) { PullAndReturn(s, {&SwitchPort(s, "leaf2", 1), &SwitchPort(s, "leaf2", 2)}); }},
    {"leaf_reboots", [](Subnet& s) { s.control().Reboot(s.port("leaf2").node()); }},
    {"switch_arrives",
     [](Subnet& s) { s.control().Connect(SwitchPort(s, "extra", 4), SwitchPort(s, "leaf2", 8)); }},
    {"own_switch_reboots", [](Subnet& s) { s.control().Reboot(s.port("leaf0").node()); }},
    {"own_link_flaps", [](Subnet& s) { Flap(s, s.sm_port()); }},
    {"own_cable_moves", [](Subnet& s) { Move(s, "sm", SwitchPort(s, "leaf2", 8)); }},
    {"all_others_reboot",
     [](Subnet& s) {
       for (fabric::NodeIndex i = 1; i < s.truth().node_count(); ++i)
         s.control().Reboot(s.truth().node(i));
     }},
};

using LidsByGuid = std::map<uint64_t, unsigned>;

// Of the ports that are there now and have not lost their LID.
LidsByGuid LidsIn(const Subnet& subnet) {
  LidsByGuid lids;
  for (const Port* port : ManagedSubnet(subnet.sm_port()).end_ports) {
    if (port->lid() != 0) lids[port->guid()] = port->lid();
  }
  return lids;
}

void Follow(Scenario& test, void (*change)(Subnet&), const SmSettings& settings) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts(settings)});
  change(subnet);
  const LidsByGuid before = LidsIn(subnet);
  ExpectInOrder(subnet);
  LidsByGuid after = LidsIn(subnet);
  std::erase_if(after, [&](const auto& entry) { return !before.contains(entry.first); });
  ExpectThat({req::kLidsAreKept, "ports that had a LID keep it"}, after, Eq(before));
}

DERIVED_TESTS(changes) {
  for (const auto& [name, change] : kChanges) {
    DeriveTest("sm_change", name, InOrderAnd({&req::kLidsAreKept}), SmOnFabric(),
               [make = change](Scenario& test) { Follow(test, make, {}); });
  }
}

// Routes, LID ranges and keys have code of their own, which a change must reach too.
CONFORMANCE_TEST(sm_change, many_with_lmc_and_m_key, InOrderAnd(), SmOnFabric()) {
  Subnet& subnet = test.Start(
      {Redundant(), WithShortTimeouts().With(setting::kLmc, 2).With(setting::kMKey, 0x5EC2E7)});
  Move(subnet, "host2", SwitchPort(subnet, "leaf0", 8));
  Move(subnet, "newcomer", SwitchPort(subnet, "leaf1", 8));
  subnet.control().Reboot(subnet.port("spine1").node());
  ExpectInOrder(subnet);
}

CONFORMANCE_TEST(sm_change, trap_starts_a_sweep, InOrderAnd(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), SmSettings().With(setting::kSweepSeconds, 600)});
  Move(subnet, "newcomer", SwitchPort(subnet, "leaf2", 8));
  ExpectInOrder(subnet);
  Unplug(subnet, "host1");
  ExpectInOrder(subnet);
}

// Twice, because the first change must not hide the second.
CONFORMANCE_TEST(sm_change, found_without_a_trap, InOrderAnd(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [](const Port&, Packet& packet) {
    return fabric::Disposition{.drop = packet.is_smp() &&
                                       packet.mad().Get<Method>(mad::kMethod) == Method::kTrap};
  });
  Move(subnet, "newcomer", SwitchPort(subnet, "leaf2", 8));
  ExpectInOrder(subnet);
  Unplug(subnet, "host2");
  ExpectInOrder(subnet);
}

CONFORMANCE_TEST(sm_change, port_state_change_is_cleared, Verifies(req::kPortChangeIsCleared),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({.settings = WithShortTimeouts()});
  Unplug(subnet, "host1");
  const Node& changed = subnet.port("switch1").node();
  Expect("PortStateChange is cleared",
         subnet.Poll([&] { return changed.switch_info().IsZero(switch_info::kPortStateChange); }));
}

CONFORMANCE_TEST(sm_change, other_ports_stay_active, Verifies(req::kUntouchedPortsStayUp),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  const std::vector<const Port*> ports = ManagedSubnet(subnet.sm_port()).linked_ports;
  Move(subnet, "newcomer", SwitchPort(subnet, "leaf2", 8));
  const auto one_fell = [&] {
    return std::ranges::any_of(
        ports, [](const Port* port) { return port->state() != PortState::kActive; });
  };
  Given({req::kPortsAreActive, "the new port comes up"}, subnet.WaitFor([&] {
    return one_fell() || subnet.port("newcomer").state() == PortState::kActive;
  }));
  Expect("no other port leaves Active", !subnet.WaitFor(one_fell, kQuietTime));
}

// A new SM finds a subnet that runs, and has no record of it.
CONFORMANCE_TEST(sm_change, sm_restarts, InOrderAnd({&req::kLidsAreKept}),
                 Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  Subnet& subnet = test.Start({Redundant()});
  const LidsByGuid before = LidsIn(subnet);
  subnet.StopSm(subnet.sm_port());
  Port& successor = subnet.port("host3");
  subnet.control().LinkDown(SwitchPort(subnet, "leaf0", 1));
  subnet.Watch(10ms);
  subnet.StartSm(successor);
  ExpectInOrder(subnet, &successor);
  ExpectThat({req::kLidsAreKept, "ports keep their LIDs"}, LidsIn(subnet), Eq(before));
}

CONFORMANCE_TEST(sm_change, node_description_is_read_again, Verifies(req::kDescriptionIsReadAgain),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({.settings = WithShortTimeouts()});
  Port& port = subnet.host(0).port();
  subnet.control().SetDescription(port.node(), "renamed");

  Expect("the SA shows the new description", subnet.Poll([&] {
    const Reply reply =
        subnet.host(1).sa().Get(Record(node_record::kLayout).With(node_record::kLid, port.lid()));
    return reply.ok() && reply.record().GetText(node_record::kDescription) == "renamed";
  }));
}

}  // namespace

const std::vector<SubnetChange>& SubnetChanges() { return kChanges; }

}  // namespace ibconform::suites
