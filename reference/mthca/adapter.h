// A started InfiniHost: its firmware, its doorbells, and the tables that all its objects live in.
#pragma once

#include "reference/mthca/errors.h"
#include "reference/mthca/firmware.h"
#include "reference/mthca/formats/qp_context.h"
#include "reference/mthca/formats/setup.h"
#include "reference/mthca/number_pool.h"

namespace ib::mthca {

enum class Doorbell : uint32_t { kSend = 0x10, kReceive = 0x18, kCq = 0x20, kEq = 0x28 };

// What a consumer may ask for.
struct Limits {
  uint8_t ports = 0;
  uint32_t gids = 0;
  uint32_t pkeys = 0;
  uint32_t queue_depth = 0;
  uint32_t sges = 0;
  uint32_t wqe_size = 0;
  uint32_t cq_entries = 0;
  uint32_t srq_depth = 0;
  uint32_t srq_sges = 0;
  uint32_t initiator_depth = 0;
  uint32_t responder_resources = 0;
  bool atomics = false;
  bool path_migration = false;
  bool windows = false;
};

class Adapter {
 public:
  static constexpr size_t kPagesPerSegment = 8;

  // Throws DeviceFailure if the bus has no InfiniHost, or it does not start.
  explicit Adapter(Bus& bus);
  ~Adapter();

  // Stops it at once, and it forgets all. Commands and doorbells do nothing until Restart.
  void Reset();
  // Only when all its objects have been destroyed. Throws DeviceFailure.
  void Restart();

  void Ring(Doorbell doorbell, uint32_t first_word, uint32_t second_word);
  // Throws Refusal unless the adapter can send to this address.
  void Check(const AddressVector& address) const;
  // The address, with a static rate that the adapter has.
  AddressVector WithOwnRate(AddressVector address) const;

  uint32_t uar() const { return offered.reserved_uars + 1; }
  uint32_t event_queue() const { return 1U << offered.log_reserved_eqs; }
  // QP0 and QP1 of both ports are four ordinary entries of the QP table.
  Qpn SpecialQp(Qpn queue, uint8_t port) const;
  uint64_t AddressOfSegment(uint32_t segment) const;
  uint32_t ResponderSlotsOf(Qpn qp) const;
  // A region's key is its index under a byte that changes, so that a stale key opens nothing.
  MemoryKey NewKey(uint32_t index);

  Bus& bus;
  Firmware firmware;
  const DeviceLimits offered;
  const Limits limits;
  const TableLayout tables;
  NumberPool pds;
  NumberPool regions;
  NumberPool segments;
  NumberPool cqs;
  NumberPool srqs;
  NumberPool qps;
  const Pdn own_pd{pds.Take()};  // For the driver's rings.

 private:
  void OpenTables();

  uint32_t keys_made_ = 0;
};

}  // namespace ib::mthca
