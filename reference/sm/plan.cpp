#include "reference/sm/plan.h"

#include <fmt/format.h>

#include "reference/sm/port_plan.h"
#include "reference/sm/routing.h"

namespace ib::sm {
namespace {

// A port that we left in Init may have rebooted unseen, and had its LID back from a later Set.
bool IsAsWeLeftIt(const Port& port, const Port& old) {
  if (port.info.state == wire::PortState::kInit) return false;
  return old.answered && port.info.state == old.info.state && port.info.lid == old.info.lid &&
         port.info.master_sm_lid == old.info.master_sm_lid;
}

// A lost LID is the sign that a switch has rebooted, and any Set of port 0 gives the LID back. So
// if that port needs one, the switch might reboot just before it, and we would never know.
bool MayTrustSwitch(const Port& port0, const Port& old, const Subnet& subnet,
                    const Config& config) {
  return IsAsWeLeftIt(port0, old) && PlannedInfo(port0, config, subnet.self()->lid()) == port0.info;
}

void PlanPKeys(Port& port, const Subnet& subnet, const Config& config) {
  const Candidate candidate{port.guid, port.node->info.type, &port == subnet.self()};
  port.pkeys = KeysFor(candidate, config.partitions, config.both_pkeys);
  if (port.pkeys.size() <= port.pkey_table.size()) return;
  std::string left_out;
  for (const PKey key : std::span(port.pkeys).subspan(port.pkey_table.size()))
    left_out += fmt::format(" {:#06x}", Raw(key));
  config.log(fmt::format("{} has room for only {} of its {} P_Keys, and lacks{}", port.Name(),
                         port.pkey_table.size(), port.pkeys.size(), left_out));
  port.pkeys.resize(port.pkey_table.size());
}

}  // namespace

void Plan(Subnet& subnet, const Config& config, LidMemory& lids) {
  AssignLids(subnet, config, lids);
  for (Port* port : subnet.end_ports()) PlanPKeys(*port, subnet, config);
  std::vector<std::vector<uint8_t>> tables = Route(subnet, config.routing);
  for (Node* node : subnet.switches()) {
    node->as_switch->routes = std::move(tables[node->as_switch->index]);
  }
}

void Inherit(Subnet& subnet, const Subnet& before, const Config& config) {
  for (const auto& node : subnet.nodes()) {
    const Node* old_node = before.FindNode(node->info.node_guid);
    // Only what is in the same state as we left it is trusted. All else is set anew
    // [sm.refitted-nodes] [sm.settings-outlast-changes].
    if (!old_node || old_node->ports.size() != node->ports.size()) continue;
    if (node->is_switch() && !MayTrustSwitch(node->ports[0], old_node->ports[0], subnet, config))
      continue;
    for (Port& port : node->ports) {
      const Port& old = old_node->ports[port.number];
      if (!IsAsWeLeftIt(port, old)) continue;
      port.settled = old.settled;
      port.lanes = old.lanes;
      port.guid_blocks = old.guid_blocks;
    }
    if (node->is_switch() && !InheritedRoutes(*node, before).empty()) {
      node->as_switch->multicast = old_node->as_switch->multicast;
    }
  }
}

ByteView InheritedRoutes(const Node& node, const Subnet& before) {
  const Node* old = before.FindNode(node.info.node_guid);
  if (!old || !old->is_switch() || !node.ports[0].settled) return {};
  const Switch& device = *old->as_switch;
  // If one Set went unanswered, we do not know what the tables hold, and write them whole
  // [sm.mends-lost-sets].
  const bool intact = device.unconfirmed_sets == 0 &&
                      device.info.linear_fdb_top == node.as_switch->info.linear_fdb_top;
  return intact ? ByteView(device.routes) : ByteView();
}

}  // namespace ib::sm
