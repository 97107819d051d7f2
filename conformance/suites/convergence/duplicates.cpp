// A new node claims what is not its to have. Whatever the SM makes of it, the rest stays in order.
#include <fmt/format.h>

#include "conformance/spec/requirements/convergence.h"
#include "conformance/suites/convergence/site.h"

namespace ibconform::suites {
namespace {

using fabric::NodePlan;

struct Impostor {
  const char* name;
  bool is_switch;
  void (*edit)(NodePlan& impostor, const NodePlan& host, const NodePlan& a_switch);
};

void TakeAllGuids(NodePlan& impostor, const NodePlan& owner) {
  impostor.guid = owner.guid;
  impostor.end_ports[0].guid = owner.end_ports[0].guid;
}

const std::array<Impostor, 8> kImpostors{{
    {"host_with_the_guids_of_a_host", false,
     [](auto& it, auto& host, auto&) { TakeAllGuids(it, host); }},
    {"host_with_the_port_guid_of_a_host", false,
     [](auto& it, auto& host, auto&) { it.end_ports[0].guid = host.end_ports[0].guid; }},
    {"host_with_the_guids_of_a_switch", false,
     [](auto& it, auto&, auto& other) { TakeAllGuids(it, other); }},
    {"host_with_node_guid_zero", false, [](auto& it, auto&, auto&) { it.guid = Guid(0); }},
    {"host_with_port_guid_zero", false,
     [](auto& it, auto&, auto&) { it.end_ports[0].guid = Guid(0); }},
    {"switch_with_the_guids_of_a_switch", true,
     [](auto& it, auto&, auto& other) { TakeAllGuids(it, other); }},
    {"switch_with_the_guids_of_a_host", true,
     [](auto& it, auto& host, auto&) { TakeAllGuids(it, host); }},
    {"switch_with_guid_zero", true,
     [](auto& it, auto&, auto&) { it.guid = it.end_ports[0].guid = Guid(0); }},
}};

// The GUIDs are those of host1 or switch1. The impostor is plugged into switch1, so that it is
// never found before their owner. An SM may sweep again and again meanwhile, which is costly to
// watch.
void MeetImpostor(Scenario& test, const Impostor& row) {
  constexpr size_t kPacketsOfManySweeps = 1500;
  fabric::Topology topology = TwoSwitches(3);
  const fabric::NodeIndex index =
      row.is_switch ? topology.AddSwitch("impostor") : topology.AddHost("impostor");
  row.edit(topology.nodes[index], topology.nodes[2], topology.nodes[index - 1]);
  Subnet& subnet = test.Start({topology, WithShortTimeouts()});
  const std::array bystanders{&subnet.port("host0"), &subnet.port("host2")};
  const std::array lids{bystanders[0]->lid(), bystanders[1]->lid()};

  Port& plug = subnet.truth().node(index).port(1);
  subnet.control().Connect(plug, subnet.port("switch1").node().port(8));
  const size_t enough = subnet.wire().sent().size() + kPacketsOfManySweeps;
  subnet.WaitFor([&] { return subnet.wire().sent().size() > enough; }, 2s);
  for (size_t i = 0; i < bystanders.size(); ++i) {
    Expect({req::kFaultSparesBystanders, "each bystander keeps its LID and its routes"},
           bystanders[i]->lid() == lids[i] &&
               Arrives(subnet, *bystanders[1 - i], *bystanders[i], kDefaultPKey, 8));
  }
  subnet.control().LinkDown(plug);
  ExpectConverged(req::kFaultSparesBystanders, subnet.host(0));
}

DERIVED_TESTS(impostors) {
  for (const Impostor& row : kImpostors) {
    DeriveTest("sm_fault", row.name, Verifies(req::kFaultSparesBystanders), SiteNeeds(),
               [&row](Scenario& test) { MeetImpostor(test, row); });
  }
}

}  // namespace
}  // namespace ibconform::suites
