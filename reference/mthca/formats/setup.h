// The mailboxes that start the adapter and its ports.
#pragma once

#include "reference/mthca/formats/gap.h"

namespace ib::mthca {

// From QUERY_DDR: the adapter's own memory, where it keeps its tables.
struct AttachedMemory {
  static constexpr size_t kSize = 0x10;

  uint64_t start = 0;
  uint64_t end = 0;

  void Transfer(Codec& codec);
};

// From QUERY_ADAPTER.
struct AdapterInfo {
  static constexpr size_t kSize = 0x11;

  uint8_t interrupt_pin = 0;

  void Transfer(Codec& codec);
};

// From QUERY_DEV_LIM. The firmware keeps the first entries of each table for itself.
struct DeviceLimits {
  static constexpr size_t kSize = 0x90;
  static constexpr uint32_t kWindows = 1U << 16;
  static constexpr uint32_t kPathMigration = 1U << 17;
  static constexpr uint32_t kAtomics = 1U << 18;

  uint8_t log_srq_depth = 0;
  uint8_t log_queue_depth = 0;
  uint8_t log_reserved_qps = 0;
  uint8_t log_reserved_srqs = 0;
  uint8_t log_cq_entries = 0;
  uint8_t log_reserved_cqs = 0;
  uint8_t log_reserved_eqs = 0;
  uint8_t log_reserved_segments = 0;
  uint8_t log_reserved_regions = 0;
  uint8_t log_initiator_depth = 0;
  uint8_t log_responder_resources = 0;
  uint8_t mtu = 0;
  uint8_t port_width = 0;
  uint8_t vls = 0;
  uint8_t ports = 0;
  uint8_t log_gids = 0;
  uint16_t static_rates = 0;  // A bit for each code that it has.
  uint8_t log_pkeys = 0;
  uint32_t flags = 0;
  uint8_t reserved_uars = 0;
  uint8_t sges = 0;
  uint16_t wqe_size = 0;
  uint8_t reserved_pds = 0;
  // The sizes of table entries.
  uint16_t qp_entry = 0;
  uint16_t extended_qp_entry = 0;
  uint16_t eq_entry = 0;
  uint16_t cq_entry = 0;
  uint16_t srq_entry = 0;
  uint16_t uar_entry = 0;

  void Transfer(Codec& codec);
};

// For INIT_HCA: where in the attached memory each table lies.
struct TableLayout {
  static constexpr size_t kSize = 0x200;

  struct Table {
    uint64_t base = 0;
    uint8_t log_entries = 0;
  };

  bool check_datagram_port = true;  // Whether an address vector's port must be its QP's.
  Table qps;
  Table srqs;
  Table cqs;
  Table extended_qps;
  Table eqs;
  Table responder_slots;  // Remember the reads and atomics that QPs are answering.
  Table groups;
  uint16_t log_group_size = 0;
  uint16_t group_buckets = 0;
  Table regions;   // The MPT.
  Table segments;  // The MTT.
  Table uar_scratch;

  void Transfer(Codec& codec);
};

// For INIT_IB.
struct PortSetup {
  static constexpr size_t kSize = 0x38;

  uint8_t mtu = 0;
  uint8_t width = 0;
  uint8_t vls = 0;
  uint16_t gids = 0;
  uint16_t pkeys = 0;

  void Transfer(Codec& codec);
};

// For SET_IB.
struct PortChange {
  static constexpr size_t kSize = 0x40;

  uint32_t capability_mask = 0;

  void Transfer(Codec& codec);
};

}  // namespace ib::mthca
