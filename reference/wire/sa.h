// What all MADs of subnet administration share.
#pragma once

#include "reference/wire/rmpp.h"

namespace ib::wire {

inline constexpr uint8_t kSaClassVersion = 2;

// IBA vol. 1, 15.2.1.1.
struct SaHeader {
  static constexpr size_t kSize = 56;

  RmppHeader rmpp{};
  uint64_t sm_key = 0;
  uint16_t attribute_offset = 0;  // From one record to the next, in 8-byte words.
  uint64_t component_mask = 0;

  void Transfer(Codec& codec);
};

// IBA vol. 1, 13.4.8.1.
struct ClassPortInfo {
  static constexpr uint16_t kAttribute = 0x0001;
  static constexpr size_t kSize = 72;

  uint8_t base_version = kBaseVersion;
  uint8_t class_version = 0;
  uint16_t capability_mask = 0;
  uint32_t capability_mask2 = 0;
  uint8_t resp_time_value = 0;
  Gid redirect_gid{};
  uint8_t redirect_traffic_class = 0;
  uint8_t redirect_sl = 0;
  uint32_t redirect_flow_label = 0;
  Lid redirect_lid{};
  PKey redirect_pkey{};
  Qpn redirect_qp{};
  QKey redirect_qkey{};
  Gid trap_gid{};
  uint8_t trap_traffic_class = 0;
  uint8_t trap_sl = 0;
  uint32_t trap_flow_label = 0;
  Lid trap_lid{};
  PKey trap_pkey{};
  uint8_t trap_hop_limit = 0;
  Qpn trap_qp{};
  QKey trap_qkey{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
