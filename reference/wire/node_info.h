// The attributes that describe a node, and an SM that runs on it.
#pragma once

#include "reference/wire/codec.h"

namespace ib::wire {

enum class NodeType : uint8_t { kChannelAdapter = 1, kSwitch = 2, kRouter = 3 };

// IBA vol. 1, 14.2.5.2.
struct NodeDescription {
  static constexpr uint16_t kAttribute = 0x0010;
  static constexpr size_t kSize = 64;

  std::array<uint8_t, 64> text{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 14.2.5.3.
struct NodeInfo {
  static constexpr uint16_t kAttribute = 0x0011;
  static constexpr size_t kSize = 40;

  uint8_t base_version = 0;
  uint8_t class_version = 0;
  NodeType type{};
  uint8_t num_ports = 0;
  Guid system_image_guid{};
  Guid node_guid{};
  Guid port_guid{};
  uint16_t partition_cap = 0;  // The size of each end port's P_Key table.
  uint16_t device_id = 0;
  uint32_t revision = 0;
  uint8_t local_port_num = 0;  // The port that the SMP came in by.
  uint32_t vendor_id = 0;

  void Transfer(Codec& codec);
};

// IBA vol. 1, 14.2.5.4.
struct SwitchInfo {
  static constexpr uint16_t kAttribute = 0x0012;
  static constexpr size_t kSize = 20;

  uint16_t linear_fdb_cap = 0;
  uint16_t random_fdb_cap = 0;
  uint16_t multicast_fdb_cap = 0;
  Lid linear_fdb_top{};
  uint8_t default_port = 0;
  uint8_t default_multicast_primary_port = 0;
  uint8_t default_multicast_not_primary_port = 0;
  uint8_t life_time_value = 0;
  bool port_state_change = false;  // Writing 1 clears it, and writing 0 leaves it.
  uint8_t optimized_sl_to_vl = 0;
  uint16_t lids_per_port = 0;
  uint16_t partition_enforcement_cap = 0;  // The size of each external port's P_Key table.
  bool inbound_enforcement_cap = false;
  bool outbound_enforcement_cap = false;
  bool filter_raw_inbound_cap = false;
  bool filter_raw_outbound_cap = false;
  bool enhanced_port0 = false;
  Lid multicast_fdb_top{};

  friend bool operator==(const SwitchInfo&, const SwitchInfo&) = default;
  void Transfer(Codec& codec);
};

enum class SmState : uint8_t { kNotActive = 0, kDiscovering = 1, kStandby = 2, kMaster = 3 };

// The attribute modifier of a Set(SMInfo).
enum class SmCommand : uint32_t {
  kHandover = 1,
  kAcknowledge = 2,
  kDisable = 3,
  kStandby = 4,
  kDiscover = 5,
};

// IBA vol. 1, 14.2.5.13.
struct SmInfo {
  static constexpr uint16_t kAttribute = 0x0020;
  static constexpr size_t kSize = 24;

  Guid guid{};
  uint64_t sm_key = 0;
  uint32_t act_count = 0;
  uint8_t priority = 0;
  SmState state{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
