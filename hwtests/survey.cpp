#include "hwtests/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <set>

#include "conformance/fabric/snapshot.h"
#include "conformance/harness/reply.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/tables.h"

namespace ibconform::hardware {
namespace {

namespace node_info = spec::node_info;
namespace port_info = spec::port_info;
namespace switch_info = spec::switch_info;
using fabric::PortRef;
using spec::Record;
using Route = std::vector<uint8_t>;

constexpr size_t kMostHops = 63;

fabric::NodePlan PlanOf(const Record& info) {
  const auto type = info.Get<spec::NodeType>(node_info::kNodeType);
  const bool is_switch = type == spec::NodeType::kSwitch;
  const auto ports = info.Get<uint8_t>(node_info::kNumPorts);
  return {.type = type,
          .id = fmt::format("{}-{:016x}", is_switch ? 'S' : 'H', info.Get(node_info::kNodeGuid)),
          .guid = info.Get<Guid>(node_info::kNodeGuid),
          .system_image = info.Get<Guid>(node_info::kSystemImageGuid),
          .vendor_id = info.Get<uint32_t>(node_info::kVendorId),
          .device_id = info.Get<uint16_t>(node_info::kDeviceId),
          .port_count = ports,
          .pkey_capacity = info.Get<uint16_t>(node_info::kPartitionCap),
          .revision = info.Get<uint32_t>(node_info::kRevision),
          .end_ports = std::vector<fabric::PortPlan>(is_switch ? 1 : ports)};
}

class Walk {
 public:
  Walk(UmadLink& link, Survey::Depth depth) : link_(link), depth_(depth) {}

  Survey Run() {
    const std::optional<PortRef> origin = Visit({});
    if (!origin) {
      throw std::runtime_error(link_.port().Name() + " does not answer SMPs; if the subnet uses " +
                               "M_Keys, give m_key in a lab profile");
    }
    for (exits_.push_front({*origin, {}}); !exits_.empty(); exits_.pop_front())
      Follow(exits_.front().first, exits_.front().second);
    return std::move(survey_);
  }

 private:
  void Follow(PortRef exit, Route route) {
    if (cabled_.contains({exit.node, exit.port})) return;
    route.push_back(exit.port);
    const std::optional<PortRef> entry = Visit(route);
    if (!entry) return;
    cabled_.insert({exit.node, exit.port});
    if (cabled_.insert({entry->node, entry->port}).second) {
      survey_.topology.links.push_back({exit, *entry});
    } else {
      NoteGap("a second node with a known GUID", route);
    }
  }

  // Returns the port by which the route enters its last node.
  std::optional<PortRef> Visit(const Route& route) {
    const std::optional<Record> info = Get(route, node_info::kLayout);
    if (!info) return std::nullopt;
    const auto [known, is_new] =
        nodes_.try_emplace(info->Get(node_info::kNodeGuid), survey_.topology.nodes.size());
    const PortRef entry{known->second, info->Get<uint8_t>(node_info::kLocalPortNum)};
    const fabric::NodePlan plan = is_new ? PlanOf(*info) : survey_.topology.nodes[entry.node];
    if (entry.port == 0 || entry.port > plan.port_count || plan.port_count == 0xFF) {
      if (is_new) nodes_.erase(known);
      NoteGap("an impossible NodeInfo", route);
      return std::nullopt;
    }
    if (is_new) AddNode(plan, route);
    const bool is_switch = plan.type == spec::NodeType::kSwitch;
    if (is_switch && !is_new) return entry;

    survey_.topology.nodes[entry.node].end_ports[is_switch ? 0 : entry.port - 1].guid =
        info->Get<Guid>(node_info::kPortGuid);
    const PortRef end_port{entry.node, is_switch ? uint8_t{0} : entry.port};
    Keep(end_port, route, port_info::kLayout, end_port.port);
    if (is_switch) ReadSwitch(entry.node, route);
    KeepTable(end_port, route, spec::pkey_table::kLayout, (plan.pkey_capacity + 31) / 32);
    return entry;
  }

  void AddNode(fabric::NodePlan plan, const Route& route) {
    if (const auto text = Get(route, spec::node_description::kLayout))
      plan.description = text->GetText(text->layout().fields.front());
    survey_.topology.nodes.push_back(std::move(plan));
  }

  void ReadSwitch(fabric::NodeIndex node, const Route& route) {
    if (const auto info = Keep({node, 0}, route, switch_info::kLayout, 0)) {
      if (info->Get(switch_info::kLinearFdbCap) > 0)
        KeepTable({node, 0}, route, spec::lft::kLayout,
                  info->Get(switch_info::kLinearFdbTop) / 64 + 1);
    }
    for (uint8_t number = 1; number <= survey_.topology.nodes[node].port_count; ++number) {
      const std::optional<Record> port = Keep({node, number}, route, port_info::kLayout, number);
      const bool is_up =
          port && port->Get<spec::PortState>(port_info::kPortState) != spec::PortState::kDown;
      if (is_up && route.size() < kMostHops) exits_.push_back({{node, number}, route});
    }
  }

  void KeepTable(PortRef port, const Route& route, const spec::Layout& layout, uint64_t blocks) {
    for (uint32_t block = 0; depth_ == Survey::Depth::kPortsAndTables && block < blocks; ++block) {
      if (!Keep(port, route, layout, block)) return;
    }
  }

  std::optional<Record> Keep(PortRef port, const Route& route, const spec::Layout& layout,
                             uint32_t modifier) {
    std::optional<Record> attribute = Get(route, layout, modifier);
    if (attribute) survey_.readings.push_back({port, *attribute, modifier});
    return attribute;
  }

  std::optional<Record> Get(const Route& route, const spec::Layout& layout, uint32_t modifier = 0) {
    std::optional<Record> attribute = GetAttribute(link_, route, layout, modifier);
    if (!attribute) NoteGap(fmt::format("no {}", layout.name), route);
    return attribute;
  }

  void NoteGap(const std::string& what, const Route& route) {
    survey_.gaps.push_back(
        fmt::format("{} at the directed route 0,{}", what, fmt::join(route, ",")));
  }

  UmadLink& link_;
  Survey::Depth depth_;
  Survey survey_;
  std::map<uint64_t, fabric::NodeIndex> nodes_;  // By GUID.
  std::set<std::pair<fabric::NodeIndex, uint8_t>> cabled_;
  std::deque<std::pair<PortRef, Route>> exits_;  // With the route to the port's own node.
};

std::vector<std::array<uint64_t, 5>> ShapeOf(const Survey& survey) {
  std::vector<std::array<uint64_t, 5>> shape;
  for (const auto& [port, attribute, modifier] : survey.readings) {
    if (&attribute.layout() != &port_info::kLayout) continue;
    shape.push_back({survey.topology.nodes[port.node].guid, port.port,
                     attribute.Get(port_info::kLid), attribute.Get(port_info::kMasterSmLid),
                     attribute.Get(port_info::kPortState)});
  }
  return shape;
}

}  // namespace

std::optional<Record> GetAttribute(UmadLink& link, const Route& route, const spec::Layout& layout,
                                   uint32_t modifier, uint64_t m_key) {
  const Record request = DirectedRequest(route, spec::Method::kGet, Record(layout), modifier);
  const std::optional<Arrival> answer =
      link.Call(kByDirectedRoute, request.With(spec::smp::kMKey, m_key));
  if (!answer) return std::nullopt;
  const harness::Reply reply(*answer, layout, spec::smp::kData);
  return reply.ok() ? std::optional(reply.record()) : std::nullopt;
}

Survey Survey::Take(UmadLink& link, Depth depth) { return Walk(link, depth).Run(); }

void Survey::Paint(fabric::Fabric& snapshot) const {
  for (const auto& [port, attribute, modifier] : readings)
    fabric::Depict(snapshot.node(port.node).port(port.port), attribute, modifier);
}

bool Survey::SameShape(const Survey& other) const { return ShapeOf(*this) == ShapeOf(other); }

}  // namespace ibconform::hardware
