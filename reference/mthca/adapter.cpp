#include "reference/mthca/adapter.h"

#include <algorithm>
#include <array>
#include <bit>

#include "reference/mthca/formats/wqe.h"

namespace ib::mthca {
namespace {

constexpr unsigned kPciIdentity = 0x00;
constexpr unsigned kPciCommand = 0x04;
constexpr uint32_t kMt23108 = 0x5A44'15B3;
constexpr uint16_t kMemoryAndBusMaster = 0x0006;
constexpr uint32_t kResetRegister = 0xF0010;
// The driver has no clock. A read across PCI takes about a microsecond, so this is some seconds.
constexpr unsigned kPollsAfterReset = 10'000'000;

// How large this driver makes the tables, as powers of two.
constexpr uint8_t kLogQps = 10;
constexpr uint8_t kLogSrqs = 8;
constexpr uint8_t kLogCqs = 10;
constexpr uint8_t kLogEqs = 5;
constexpr uint8_t kLogUars = 11;
constexpr uint8_t kLogPds = 12;
constexpr uint8_t kLogRegions = 13;
constexpr uint8_t kLogSegments = 16;
constexpr uint8_t kLogGroups = 8;
constexpr uint8_t kLogSlotsPerQp = 4;

constexpr size_t kResponderSlotSize = 32;
constexpr size_t kSegmentSize = Adapter::kPagesPerSegment * sizeof(uint64_t);
constexpr uint32_t kLargestWqe = 63 * kWqeUnit;  // A link has six bits for the size.

DeviceLimits Enable(Bus& bus, Firmware& firmware) {
  if (bus.ReadConfig(kPciIdentity) != kMt23108) throw DeviceFailure("the device is no InfiniHost");
  bus.WriteConfig(kPciCommand, kMemoryAndBusMaster);
  firmware.Run({.op = Op::kSysEn});
  return firmware.Query<DeviceLimits>({.op = Op::kQueryDevLim});
}

Limits LimitsFrom(const DeviceLimits& offered) {
  const uint32_t wqe_size = std::min<uint32_t>(offered.wqe_size, kLargestWqe);
  const auto sges_beside = [&](size_t other_segments, uint32_t size) {
    return std::min<uint32_t>(offered.sges, (size - other_segments) / DataSegment::kSize);
  };
  return {.ports = offered.ports,
          .gids = 1U << offered.log_gids,
          .pkeys = 1U << offered.log_pkeys,
          .queue_depth = (1U << offered.log_queue_depth) - 1,
          .sges = sges_beside(kWqeUnit + DatagramSegment::kSize, wqe_size),
          .wqe_size = wqe_size,
          .cq_entries = (1U << offered.log_cq_entries) - 1,
          .srq_depth = (1U << offered.log_srq_depth) - 1,
          .srq_sges = sges_beside(kWqeUnit, std::bit_floor(wqe_size)),
          .initiator_depth = 1U << offered.log_initiator_depth,
          .responder_resources = 1U << std::min(offered.log_responder_resources, kLogSlotsPerQp),
          .atomics = (offered.flags & DeviceLimits::kAtomics) != 0,
          .path_migration = (offered.flags & DeviceLimits::kPathMigration) != 0,
          .windows = (offered.flags & DeviceLimits::kWindows) != 0};
}

// Lays the tables out one after another, each aligned to its own size
// [mthca.tables-fit-the-memory].
TableLayout PlanTables(const DeviceLimits& offered, const AttachedMemory& memory) {
  uint64_t next = memory.start;
  const auto place = [&](uint8_t log_entries, uint64_t entry_size) {
    const uint64_t size = std::bit_ceil(entry_size) << log_entries;
    const uint64_t base = (next + size - 1) / size * size;
    next = base + size;
    return TableLayout::Table{base, log_entries};
  };
  return {.qps = place(kLogQps, offered.qp_entry),
          .srqs = place(kLogSrqs, offered.srq_entry),
          .cqs = place(kLogCqs, offered.cq_entry),
          .extended_qps = place(kLogQps, offered.extended_qp_entry),
          .eqs = place(kLogEqs, offered.eq_entry),
          .responder_slots = place(kLogQps + kLogSlotsPerQp, kResponderSlotSize),
          .groups = place(kLogGroups, MgmEntry::kSize),
          .log_group_size = std::countr_zero(MgmEntry::kSize),
          .group_buckets = 1U << (kLogGroups - 1),  // The other half is for their chains.
          .regions = place(kLogRegions, MptEntry::kSize),
          .segments = place(kLogSegments, kSegmentSize),
          .uar_scratch = place(kLogUars, offered.uar_entry)};
}

}  // namespace

Adapter::Adapter(Bus& its_bus)
    : bus(its_bus),
      firmware(bus),
      offered(Enable(bus, firmware)),
      limits(LimitsFrom(offered)),
      tables(PlanTables(offered, firmware.Query<AttachedMemory>({.op = Op::kQueryDdr}))),
      pds(offered.reserved_pds + 1, 1U << kLogPds),
      regions(1U << offered.log_reserved_regions, 1U << kLogRegions),
      segments(1U << offered.log_reserved_segments, 1U << kLogSegments),
      cqs(1U << offered.log_reserved_cqs, 1U << kLogCqs),
      srqs(1U << offered.log_reserved_srqs, 1U << kLogSrqs),
      qps(Raw(SpecialQp(kGsiQp, 2)) + 1, 1U << kLogQps) {
  OpenTables();
}

void Adapter::OpenTables() {
  firmware.Run({.op = Op::kInitHca, .mailbox = wire::Encode(tables)});
  firmware.Run({.op = Op::kConfSpecialQp, .subject = Raw(SpecialQp(kSmiQp, 1)), .variant = 0});
  firmware.Run({.op = Op::kConfSpecialQp, .subject = Raw(SpecialQp(kGsiQp, 1)), .variant = 1});
}

Adapter::~Adapter() {
  firmware.Try({.op = Op::kCloseHca});
  firmware.Try({.op = Op::kSysDis});
}

// A reset also clears the PCI header, in which the machine has given the adapter its addresses.
void Adapter::Reset() {
  std::array<uint32_t, 16> header{};
  for (unsigned i = 0; i < header.size(); ++i) header[i] = bus.ReadConfig(4 * i);
  firmware.SetRunning(false);
  bus.Write(Bar::kRegisters, kResetRegister, 1);
  for (unsigned polls = 0; polls < kPollsAfterReset; ++polls) {
    if (bus.ReadConfig(kPciIdentity) == kMt23108) break;
  }
  // The first two words are its identity, and the command register that Enable sets.
  for (unsigned i = 2; i < header.size(); ++i) {
    bus.WriteConfig(4 * i, static_cast<uint16_t>(header[i]));
    bus.WriteConfig(4 * i + 2, static_cast<uint16_t>(header[i] >> 16));
  }
}

void Adapter::Restart() {
  firmware.SetRunning(true);
  Enable(bus, firmware);
  OpenTables();
}

// A doorbell is a write to a page of the adapter's. It is all that tells the adapter of new work,
// and needs no command to the firmware.
void Adapter::Ring(Doorbell doorbell, uint32_t first_word, uint32_t second_word) {
  if (!firmware.is_running()) return;
  const uint32_t offset = uar() * kPageSize + Raw(doorbell);
  bus.Write(Bar::kDoorbells, offset, first_word);
  bus.Write(Bar::kDoorbells, offset + 4, second_word);
}

// The port and the GID index pick entries of the adapter's tables, so they must exist
// [verbs.address-is-checked].
void Adapter::Check(const AddressVector& address) const {
  Require(address.port >= 1 && address.port <= limits.ports, "there is no such port");
  Require(address.sl < 16 && address.path_bits < 128, "the SL or the path bits are too large");
  if (!address.global) return;
  Require(address.global->local_gid_index < limits.gids, "there is no such GID index");
  Require(address.global->flow_label < 1U << 20, "the flow label is too large");
}

// A path may have a slower link than ours, whose buffers we would fill until others' packets wait
// too. Too slow only costs this sender time, so the rate is rounded down [verbs.static-rate].
AddressVector Adapter::WithOwnRate(AddressVector address) const {
  constexpr unsigned kFullRate = 20'000;  // 4x DDR, in Mb/s.
  const unsigned most = MegabitsOf(address.static_rate);
  if (address.static_rate == wire::Rate{} || most >= kFullRate) {
    address.static_rate = {};
    return address;
  }
  address.static_rate = wire::Rate::k2500Mb;  // Every firmware has this one.
  for (size_t code = 0; code < kStaticRates.size(); ++code) {
    const unsigned rate = MegabitsOf(kStaticRates[code]);
    const bool is_offered = (offered.static_rates >> code & 1) != 0;
    if (is_offered && rate <= most && rate > MegabitsOf(address.static_rate))
      address.static_rate = kStaticRates[code];
  }
  return address;
}

Qpn Adapter::SpecialQp(Qpn queue, uint8_t port) const {
  const uint32_t first = std::max(2U, 1U << offered.log_reserved_qps);
  return Qpn{first + 2 * Raw(queue) + port - 1};
}

uint64_t Adapter::AddressOfSegment(uint32_t segment) const {
  return tables.segments.base + segment * kSegmentSize;
}

uint32_t Adapter::ResponderSlotsOf(Qpn qp) const {
  return tables.responder_slots.base + (Raw(qp) << kLogSlotsPerQp) * kResponderSlotSize;
}

// The byte is never zero, so no key is DataSegment::kEndOfList.
MemoryKey Adapter::NewKey(uint32_t index) {
  return MemoryKey{(keys_made_++ % 255 + 1) << 24 | index};
}

}  // namespace ib::mthca
