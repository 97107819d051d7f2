#include <fmt/format.h>

#include <bitset>
#include <stdexcept>

#include "conformance/fabric/topology.h"

namespace ibconform::fabric {
namespace {

// Mellanox's OUI and devices, which are what tools expect to meet.
constexpr uint32_t kMadeUpVendor = 0x0002C9;
constexpr uint64_t kMadeUpHostGuids = 0x0002C90300000000;
constexpr uint64_t kMadeUpSwitchGuids = 0x0002C90200000000;
constexpr uint16_t kMadeUpHostDevice = 0x673C;
constexpr uint16_t kMadeUpSwitchDevice = 0xBD36;

PortRef LowestFreePort(const Topology& topology, NodeIndex node, PortRef also_taken = {}) {
  std::bitset<256> taken;
  if (also_taken.node == node) taken.set(also_taken.port);
  for (const LinkPlan& link : topology.links) {
    if (link.a.node == node) taken.set(link.a.port);
    if (link.b.node == node) taken.set(link.b.port);
  }
  const NodePlan& plan = topology.nodes.at(node);
  for (unsigned port = 1; port <= plan.port_count; ++port) {
    if (!taken[port]) return {node, static_cast<uint8_t>(port)};
  }
  throw std::runtime_error(fmt::format("\"{}\" has no free port", plan.description));
}

}  // namespace

NodeIndex Topology::AddHost(std::string description, uint8_t ports) {
  const Guid guid(kMadeUpHostGuids + 0x100 * (nodes.size() + 1));
  NodePlan& node = nodes.emplace_back(NodePlan{.id = fmt::format("H-{:016x}", guid.value()),
                                               .description = std::move(description),
                                               .guid = guid,
                                               .system_image = guid,
                                               .vendor_id = kMadeUpVendor,
                                               .device_id = kMadeUpHostDevice,
                                               .port_count = ports});
  for (unsigned port = 1; port <= ports; ++port) node.end_ports.push_back({Guid(guid + port)});
  return static_cast<NodeIndex>(nodes.size() - 1);
}

NodeIndex Topology::AddSwitch(std::string description, uint8_t ports) {
  const Guid guid(kMadeUpSwitchGuids + nodes.size() + 1);
  nodes.push_back({.type = spec::NodeType::kSwitch,
                   .id = fmt::format("S-{:016x}", guid.value()),
                   .description = std::move(description),
                   .guid = guid,
                   .system_image = guid,
                   .vendor_id = kMadeUpVendor,
                   .device_id = kMadeUpSwitchDevice,
                   .port_count = ports,
                   .end_ports = {{guid}}});
  return static_cast<NodeIndex>(nodes.size() - 1);
}

void Topology::Connect(NodeIndex a, NodeIndex b, spec::LinkRate rate) {
  const PortRef first = LowestFreePort(*this, a);
  Connect(first, LowestFreePort(*this, b, first), rate);
}

void Topology::Connect(PortRef a, PortRef b, spec::LinkRate rate) { links.push_back({a, b, rate}); }

}  // namespace ibconform::fabric
