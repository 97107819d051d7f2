#include "conformance/fabric/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "conformance/fabric/attributes.h"
#include "conformance/fabric/hardware.h"
#include "conformance/fabric/link_rate.h"
#include "conformance/spec/layouts/tables.h"

namespace ibconform::fabric {

namespace node_info = spec::node_info;
namespace port_info = spec::port_info;
namespace switch_info = spec::switch_info;

namespace {

[[noreturn, gnu::noinline]] void ThrowNoSuchPort(const Node& node, unsigned number) {
  throw std::runtime_error(fmt::format("\"{}\" has no port {}", node.description(), number));
}

}  // namespace

bool Port::is_end_port() const { return number_ == 0 || !node_->is_switch(); }
Port& Port::end_port() const { return node_->port(node_->is_switch() ? 0 : number_); }
Port& Port::first_plane() const {
  for (unsigned number = 1; is_end_port() && guid() != 0 && number < number_; ++number) {
    if (node_->port(number).guid() == guid()) return node_->port(number);
  }
  return node_->port(number_);
}
std::string Port::Name() const {
  return fmt::format("\"{}\" port {}", node_->description(), number_);
}

Guid Port::guid() const {
  return node_->hardware().plan.end_ports[node_->is_switch() ? 0 : number_ - 1].guid;
}
Gid Port::gid() const { return {end_port().Get(port_info::kGidPrefix), guid()}; }
Lid Port::lid() const { return Lid(end_port().Get(port_info::kLid)); }
uint8_t Port::lmc() const { return static_cast<uint8_t>(end_port().Get(port_info::kLmc)); }

bool Port::Owns(Lid lid) const {
  const Lid base = this->lid();
  return base != 0 && lid != 0 && (base ^ lid) >> lmc() == 0;
}

spec::PortState Port::state() const {
  return static_cast<spec::PortState>(Get(port_info::kPortState));
}
spec::LinkRate Port::rate() const { return ActiveRate(*this); }

PKey Port::pkey(unsigned index) const {
  const std::vector<PKey>& keys = hardware_->ReadTables().pkeys;
  return index < keys.size() && index < pkey_capacity() ? keys[index] : PKey();
}

unsigned Port::pkey_capacity() const {
  const NodeHardware& node = node_->hardware();
  return is_end_port() ? node.plan.pkey_capacity : node.Get(switch_info::kPartitionEnforcementCap);
}

bool Port::Admits(PKey key) const {
  const std::vector<PKey>& keys = hardware_->ReadTables().pkeys;
  if (is_end_port()) return std::ranges::any_of(keys, [&](PKey k) { return PKeysMatch(k, key); });
  if (!Get(port_info::kPartitionEnforcementInbound)) return true;
  // The table stands for the sender here, which may claim no more membership than it was given.
  return IsValid(key) &&
         std::ranges::any_of(keys, [&](PKey k) { return k == key || k == Full(key); });
}

void Port::SetPKey(unsigned index, PKey key) {
  if (index >= pkey_capacity() || pkey(index) == key) return;
  std::vector<PKey>& keys = hardware_->EditTables().pkeys;
  if (keys.size() <= index) keys.resize(index + 1);
  keys[index] = key;
}

Guid Port::guid(unsigned index) const {
  // Whatever an SM has written there, the first entry is the port's own [verbs.first-gid-is-fixed].
  if (index == 0) return guid();
  const std::vector<Guid>& guids = end_port().hardware().ReadTables().guids;
  return index < guids.size() ? guids[index] : Guid();
}

uint8_t Port::VlOf(uint8_t sl, uint8_t input_port) const {
  if (hardware_->tables) {
    const auto& tables = hardware_->tables->sl_to_vl;
    if (input_port < tables.size() && tables[input_port]) {
      return *tables[input_port] >> (60 - 4 * sl) & 0xF;
    }
  }
  // A table that no SM has written spreads the SLs over the VLs that are in use.
  return sl % operational_vls();
}

unsigned Port::operational_vls() const {
  const uint64_t code = std::min(Get(port_info::kOperationalVls), Get(port_info::kVlCap));
  return std::min(1U << (std::max<uint64_t>(code, 1) - 1), 15U);
}

bool Port::Can(uint32_t capabilities) const {
  return (end_port().Get(port_info::kCapabilityMask) & capabilities) == capabilities;
}

bool Port::has_smi() const { return hardware_->has_smi; }
bool Port::needs_grh() const { return hardware_->needs_grh; }

uint64_t Port::counter(Counter counter) const {
  return hardware_->counters[static_cast<size_t>(counter)];
}
void Port::SetCounter(Counter counter, uint64_t value) {
  hardware_->counters[static_cast<size_t>(counter)] = value;
}

void Port::Index() {
  if (is_end_port()) node_->hardware().lids.Claim(*this);
}

Node::Node(NodeIndex index, const NodePlan& plan, LidIndex& lids)
    : hardware_(std::make_unique<NodeHardware>(NodeHardware{index, plan, lids})) {
  if (plan.port_count == 0 || plan.port_count == kNoPort ||
      plan.end_ports.size() != (is_switch() ? 1U : plan.port_count)) {
    throw std::runtime_error(fmt::format("the plan of \"{}\" has a wrong number of ports", id()));
  }
  const unsigned first = is_switch() ? 0 : 1;
  hardware_->ports.resize(plan.port_count + 1 - first);
  hardware_->port_hardware.resize(hardware_->ports.size());
  for (unsigned i = 0; i < hardware_->ports.size(); ++i) {
    Port& port = hardware_->ports[i];
    port.node_ = this;
    port.number_ = static_cast<uint8_t>(first + i);
    port.hardware_ = &hardware_->port_hardware[i];
  }
  Manufacture(*this);
  for (unsigned i = 0; i < plan.end_ports.size(); ++i) {
    Port& port = hardware_->ports[i];
    lids.Add(port);
    port.Set(port_info::kLmc, plan.end_ports[i].lmc);
    port.Set(port_info::kLid, plan.end_ports[i].lid);
  }
}

Node::~Node() = default;

NodeIndex Node::index() const { return hardware_->index; }
spec::NodeType Node::type() const { return hardware_->plan.type; }
bool Node::is_aggregation_node() const {
  return type() == spec::NodeType::kHost && hardware_->plan.device_id == kAggregationNodeDevice;
}
const std::string& Node::id() const { return hardware_->plan.id; }
const std::string& Node::description() const { return hardware_->plan.description; }
Guid Node::guid() const { return hardware_->plan.guid; }
uint8_t Node::port_count() const { return hardware_->plan.port_count; }

Port& Node::port(unsigned number) const {
  const unsigned slot = is_switch() ? number : number - 1;
  if (slot >= hardware_->ports.size()) ThrowNoSuchPort(*this, number);
  return hardware_->ports[slot];
}

Port& Node::first_end_port() const {
  if (is_switch()) return port(0);
  const auto cabled = std::ranges::find_if(hardware_->ports, &Port::peer);
  return cabled == hardware_->ports.end() ? port(1) : *cabled;
}

spec::Record Node::InfoAt(const Port& port) const {
  const NodePlan& plan = hardware_->plan;
  spec::Record info(node_info::kLayout);
  info.Set(node_info::kBaseVersion, 1)
      .Set(node_info::kClassVersion, 1)
      .Set(node_info::kNodeType, plan.type)
      .Set(node_info::kNumPorts, plan.port_count)
      .Set(node_info::kSystemImageGuid, plan.system_image)
      .Set(node_info::kNodeGuid, plan.guid)
      .Set(node_info::kPortGuid, port.guid())
      .Set(node_info::kPartitionCap, plan.pkey_capacity)
      .Set(node_info::kDeviceId, plan.device_id)
      .Set(node_info::kRevision, plan.revision)
      .Set(node_info::kLocalPortNum, port.number())
      .Set(node_info::kVendorId, plan.vendor_id);
  return info;
}

spec::Record Node::switch_info() const { return {switch_info::kLayout, hardware_->switch_info}; }

void Node::SetSwitchInfo(const spec::Field& field, uint64_t value) {
  spec::Write(hardware_->switch_info, field, value);
}

void Node::SetPKeyCapacity(uint16_t capacity) { hardware_->plan.pkey_capacity = capacity; }

std::optional<spec::Record> Node::Attribute(const Port& port, const spec::Layout& layout,
                                            uint32_t modifier) const {
  if (hardware_->reader) return hardware_->reader(port, layout, modifier);
  std::array<uint8_t, kSmpDataSize> data{};
  const Access access{this->port(port.number()), layout.attribute, modifier};
  if (GetAttribute(access, data) != spec::Status::kOk) return std::nullopt;
  return spec::Record(layout, data);
}

std::optional<uint8_t> Node::RouteOf(Lid lid) const {
  const Bytes& routes = hardware_->unicast_routes;
  if (lid == 0 || lid >= routes.size() || lid > hardware_->Get(switch_info::kLinearFdbTop) ||
      routes[lid] > port_count()) {
    return std::nullopt;
  }
  return routes[lid];
}

std::vector<uint8_t> Node::MulticastPortsOf(Lid mlid) const {
  std::vector<uint8_t> ports;
  const uint64_t top = hardware_->Get(switch_info::kMulticastFdbTop);
  if (!IsMulticast(mlid) || (top != 0 && mlid > top)) return ports;
  const size_t first = size_t{hardware_->masks_per_mlid()} * (mlid - kFirstMulticastLid);
  if (first >= hardware_->multicast_masks.size()) return ports;
  for (unsigned number = 0; number <= port_count(); ++number) {
    if (hardware_->multicast_masks[first + number / 16] >> number % 16 & 1) {
      ports.push_back(static_cast<uint8_t>(number));
    }
  }
  return ports;
}

}  // namespace ibconform::fabric
