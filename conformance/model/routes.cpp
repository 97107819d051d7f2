#include "conformance/model/routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "conformance/model/qos.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/subnet_setup.h"

namespace ibconform::model {
namespace {

bool HasHostsOrSm(const Node& node, const ManagedSubnet& managed) {
  return &node == &managed.master.node() ||
         std::ranges::any_of(managed.linked_ports, [&](const Port* port) {
           return &port->node() == &node && !port->peer()->node().is_switch();
         });
}

Claim BrokenBy(const Route& route, const Node& from, const Port& target,
               const ManagedSubnet& managed) {
  if (route.loops) return {req::kNoForwardingLoop, "no route has a loop"};
  if (target.node().is_switch() && &target != &managed.master && !HasHostsOrSm(from, managed)) {
    return {req::kSwitchesReachEachOther, "each switch has a route to each other"};
  }
  return {req::kAllPairsReachable, "each switch has a route to each LID"};
}

// A link's VL, each of which has credits of its own.
using Lane = std::pair<const Port*, uint8_t>;

std::vector<Lane> LanesOf(const Route& route, uint8_t sl) {
  std::vector<Lane> lanes;
  for (const Port* exit : route.exits) {
    const Port& input = lanes.empty() ? *exit : *lanes.back().first->peer();
    lanes.emplace_back(exit, VlFor(sl, input, *exit));
  }
  return lanes;
}

}  // namespace

Route TraceRoute(const Port& from, Lid lid) {
  Route route;
  const Port* here = &from;
  while (!route.loops) {
    const Node& node = here->node();
    const Port* exit = here;
    if (node.is_switch()) {
      const std::optional<uint8_t> number = node.RouteOf(lid);
      if (!number || *number > node.port_count()) break;
      exit = &node.port(*number);
    }
    if (node.is_switch() ? exit->number() == 0 : here != &from || from.Owns(lid)) {
      route.end = exit;
      break;
    }
    if (!exit->peer() || exit->state() == PortState::kDown) break;
    route.loops = std::ranges::count(route.exits, exit) > 0;
    route.exits.push_back(exit);
    here = exit->peer();
  }
  return route;
}

std::optional<Bottleneck> BottleneckOf(const Port& from, Lid to) {
  Bottleneck least{Mtu::k4096, ~0U};
  if (from.Owns(to)) return least;
  const Route route = TraceRoute(from, to);
  if (!route.end || !route.end->Owns(to)) return std::nullopt;
  for (const Port* exit : route.exits) {
    least.mtu = std::min(least.mtu, exit->info().Get<Mtu>(port_info::kNeighborMtu));
    least.megabits = std::min(least.megabits, MegabitsOf(exit->rate()));
  }
  return least;
}

void AuditRoutes(const ManagedSubnet& managed, Flaws& flaws) {
  for (const Node* node : managed.switches) {
    for (const Port* target : managed.end_ports) {
      for (unsigned offset = 0; target->lid() != 0 && offset < LidCount(*target); ++offset) {
        const Route route = TraceRoute(node->port(0), Lid(target->lid() + offset));
        if (route.end == target) continue;

        flaws.push_back({BrokenBy(route, *node, *target, managed),
                         fmt::format("from {} to LID {:#x} of {}", node->description(),
                                     target->lid() + offset, target->Name())});
      }
    }
  }
}

void AuditLanesOfPaths(const SlOfPairs& sls, Flaws& flaws) {
  for (const auto& [ends, sl] : sls) {
    const auto& [from, to] = ends;
    for (const auto& [exit, vl] : LanesOf(TraceRoute(*from, to->lid()), sl)) {
      if (vl < exit->operational_vls()) continue;
      flaws.push_back({{req::kPathHasLane, "each path's SL has a VL on each link"},
                       fmt::format("from {} to {}, SL {} maps to VL {} at {}", from->Name(),
                                   to->Name(), sl, vl, exit->Name())});
    }
  }
}

// A lane waits for another if some route takes that one next. Lanes that wait for none can drain,
// and then so can those that waited only for them.
void AuditCreditLoops(const ManagedSubnet& managed, const SlOfPairs& sls, Flaws& flaws) {
  std::map<Lane, std::set<Lane>> waits_for;
  for (const Port* from : HostsIn(managed)) {
    for (const Port* to : HostsIn(managed)) {
      const auto sl = sls.find({from, to});
      for (unsigned offset = 0; offset < 1U << to->lmc(); ++offset) {
        const Route route = TraceRoute(*from, Lid(to->lid() + offset));
        if (route.end != to)
          flaws.push_back({{req::kAllPairsReachable, "each host reaches each other"},
                           from->Name() + " to " + to->Name()});
        const std::vector<Lane> lanes = LanesOf(route, sl == sls.end() ? 0 : sl->second);
        for (size_t i = 1; i < lanes.size(); ++i) waits_for[lanes[i - 1]].insert(lanes[i]);
      }
    }
  }
  const auto can_drain = [&](const auto& lane) {
    return std::ranges::none_of(lane.second,
                                [&](const Lane& next) { return waits_for.contains(next); });
  };
  while (std::erase_if(waits_for, can_drain) > 0) {
  }
  if (!waits_for.empty())
    flaws.push_back({{req::kNoCreditLoop, "no links wait for each other in a circle"},
                     fmt::format("{} lanes can be stuck", waits_for.size())});
}

}  // namespace ibconform::model
