#include "conformance/fabric/tables.h"

#include <algorithm>

#include "conformance/fabric/hardware.h"
#include "conformance/spec/layouts/tables.h"

namespace ibconform::fabric {
namespace {

namespace port_info = spec::port_info;
namespace switch_info = spec::switch_info;
using spec::Status;

// The entries of a block that lie within the table. There are none if the modifier is wrong.
struct Block {
  Port* port = nullptr;
  unsigned first = 0;
  unsigned count = 0;

  Status status() const { return count ? Status::kOk : Status::kInvalidField; }
};

Block BlockOf(Port* port, uint64_t number, const spec::Field& entries, uint64_t capacity) {
  const uint64_t first = number * entries.entries;
  if (first >= capacity) return {};
  return {port, static_cast<unsigned>(first),
          static_cast<unsigned>(std::min<uint64_t>(entries.entries, capacity - first))};
}

// Only a switch reads a port number from the modifier. Elsewhere it is the port of arrival.
Port* TablePort(const Access& access, unsigned number) {
  if (!access.node().is_switch()) return &access.arrival;
  return number <= access.node().port_count() ? &access.node().port(number) : nullptr;
}

Block GuidBlock(const Access& access) {
  Port& port = access.arrival.end_port();
  return BlockOf(&port, access.modifier, spec::guid_info::kGuids, port.Get(port_info::kGuidCap));
}

Block PKeyBlock(const Access& access) {
  Port* port = TablePort(access, access.modifier >> 16);
  if (!port) return {};
  return BlockOf(port, access.modifier & 0xFFFF, spec::pkey_table::kKeys, port->pkey_capacity());
}

// Blocks 1 and 2 are the table of low priority, and 3 and 4 that of high priority.
Block ArbitrationBlock(const Access& access) {
  Port* port = TablePort(access, access.modifier & 0xFFFF);
  const unsigned number = (access.modifier >> 16) - 1;
  if (!port || number > 3) return {};
  Block block = BlockOf(
      port, number % 2, spec::vl_arbitration::kEntries,
      port->Get(number < 2 ? port_info::kVlArbitrationLowCap : port_info::kVlArbitrationHighCap));
  block.first = number * spec::vl_arbitration::kEntries.entries;
  return block;
}

Block UnicastBlock(const Access& access) {
  return BlockOf(nullptr, access.modifier, spec::lft::kPorts,
                 access.node().hardware().Get(switch_info::kLinearFdbCap));
}

// Which 16 ports a block of the multicast table is about.
unsigned MaskPosition(const Access& access) { return access.modifier >> 28; }

Block MulticastBlock(const Access& access) {
  const NodeHardware& hardware = access.node().hardware();
  if (MaskPosition(access) >= hardware.masks_per_mlid()) return {};
  return BlockOf(nullptr, access.modifier & 0x1FF, spec::mft::kPortMasks,
                 hardware.Get(switch_info::kMulticastFdbCap));
}

template <class Entry>
void GrowTo(std::vector<Entry>& table, size_t size, Entry filler = {}) {
  if (table.size() < size) table.resize(size, filler);
}

}  // namespace

Status GetGuids(const Access& access, SmpData data) {
  const Block block = GuidBlock(access);
  for (unsigned i = 0; i < block.count; ++i) {
    spec::Write(data, spec::guid_info::kGuids[i], block.port->guid(block.first + i));
  }
  return block.status();
}

Status SetGuids(const Access& access, ByteView data) {
  const Block block = GuidBlock(access);
  for (unsigned i = 0; i < block.count; ++i) {
    std::vector<Guid>& guids = block.port->hardware().EditTables().guids;
    GrowTo(guids, block.first + block.count);
    guids[block.first + i] = Guid(spec::Read(data, spec::guid_info::kGuids[i]));
  }
  return block.status();
}

Status GetPKeys(const Access& access, SmpData data) {
  const Block block = PKeyBlock(access);
  if (!block.count) return block.status();
  const std::vector<PKey>& keys = block.port->hardware().ReadTables().pkeys;
  for (unsigned i = 0; i < block.count && block.first + i < keys.size(); ++i) {
    spec::Write(data, spec::pkey_table::kKeys[i], keys[block.first + i]);
  }
  return Status::kOk;
}

Status SetPKeys(const Access& access, ByteView data) {
  const Block block = PKeyBlock(access);
  for (unsigned i = 0; i < block.count; ++i) {
    block.port->SetPKey(block.first + i, PKey(spec::Read(data, spec::pkey_table::kKeys[i])));
  }
  return block.status();
}

Status GetSlToVl(const Access& access, SmpData data) {
  const Port* input = TablePort(access, access.modifier >> 8 & 0xFF);
  const Port* output = TablePort(access, access.modifier & 0xFF);
  if (!input || !output) return Status::kInvalidField;
  for (uint8_t sl = 0; sl < 16; ++sl) {
    spec::Write(data, spec::sl_to_vl::kVls[sl],
                output->VlOf(sl, access.node().is_switch() ? input->number() : 0));
  }
  return Status::kOk;
}

Status SetSlToVl(const Access& access, ByteView data) {
  const Port* input = TablePort(access, access.modifier >> 8 & 0xFF);
  const Port* output = TablePort(access, access.modifier & 0xFF);
  if (!input || !output) return Status::kInvalidField;
  NodeHardware& node = access.node().hardware();
  const bool optimized = node.Get(switch_info::kOptimizedSlToVl) & 1;
  const bool all_outputs = optimized && (access.modifier >> 16 & 1);
  const bool all_inputs = optimized && (access.modifier >> 17 & 1);
  const uint64_t vls = spec::Read(data, spec::sl_to_vl::kVls);
  for (const Port& port : node.ports) {
    if (&port != output && !all_outputs) continue;
    auto& tables = port.hardware().EditTables().sl_to_vl;
    GrowTo(tables, node.ports.size());
    if (all_inputs) std::ranges::fill(tables, vls);
    tables[access.node().is_switch() ? input->number() : 0] = vls;
  }
  return Status::kOk;
}

Status GetVlArbitration(const Access& access, SmpData data) {
  const Block block = ArbitrationBlock(access);
  if (!block.count) return block.status();
  const Bytes& table = block.port->hardware().ReadTables().vl_arbitration;
  if (!table.empty()) std::copy_n(&table[2 * block.first], 2 * block.count, data.begin());
  return Status::kOk;
}

Status SetVlArbitration(const Access& access, ByteView data) {
  const Block block = ArbitrationBlock(access);
  for (unsigned i = 0; i < block.count; ++i) {
    Bytes& table = block.port->hardware().EditTables().vl_arbitration;
    GrowTo(table, 4 * kSmpDataSize);
    table[2 * (block.first + i)] = data[2 * i] & 0x0F;  // The VL, after four reserved bits.
    table[2 * (block.first + i) + 1] = data[2 * i + 1];
  }
  return block.status();
}

Status GetUnicastRoutes(const Access& access, SmpData data) {
  const Block block = UnicastBlock(access);
  if (!block.count) return block.status();
  const Bytes& routes = access.node().hardware().unicast_routes;
  std::ranges::fill(data, kNoPort);
  if (block.first + block.count <= routes.size()) {
    std::copy_n(&routes[block.first], block.count, data.begin());
  }
  return Status::kOk;
}

Status SetUnicastRoutes(const Access& access, ByteView data) {
  const Block block = UnicastBlock(access);
  if (!block.count) return block.status();
  NodeHardware& node = access.node().hardware();
  // An SM mostly sets the top first. Growing to it at once avoids a vector's spare capacity.
  const size_t up_to_top = (node.Get(switch_info::kLinearFdbTop) | (kSmpDataSize - 1)) + 1;
  GrowTo(node.unicast_routes, std::max<size_t>(block.first + block.count, up_to_top), kNoPort);
  std::copy_n(data.begin(), block.count, &node.unicast_routes[block.first]);
  return Status::kOk;
}

Status GetMulticastRoutes(const Access& access, SmpData data) {
  const Block block = MulticastBlock(access);
  const NodeHardware& node = access.node().hardware();
  for (unsigned i = 0; i < block.count; ++i) {
    const size_t slot = (block.first + i) * node.masks_per_mlid() + MaskPosition(access);
    if (slot >= node.multicast_masks.size()) break;
    spec::Write(data, spec::mft::kPortMasks[i], node.multicast_masks[slot]);
  }
  return block.status();
}

Status SetMulticastRoutes(const Access& access, ByteView data) {
  const Block block = MulticastBlock(access);
  if (!block.count) return block.status();
  NodeHardware& node = access.node().hardware();
  GrowTo(node.multicast_masks, (block.first + block.count) * node.masks_per_mlid());
  const unsigned ports_here = std::min(node.plan.port_count + 1 - 16 * MaskPosition(access), 16U);
  for (unsigned i = 0; i < block.count; ++i) {
    node.multicast_masks[(block.first + i) * node.masks_per_mlid() + MaskPosition(access)] =
        spec::Read(data, spec::mft::kPortMasks[i]) & (spec::Mask(ports_here) - 1);
  }
  return Status::kOk;
}

}  // namespace ibconform::fabric
