// Paths: all that one port needs to know to send to another.
#pragma once

#include "reference/wire/codec.h"
#include "reference/wire/rate.h"

namespace ib::wire {

// The components that PathRecord and MultiPathRecord share.
struct PathTraits {
  static constexpr size_t kSize = 13;

  bool raw_traffic = false;
  uint32_t flow_label = 0;
  uint8_t hop_limit = 0;
  uint8_t traffic_class = 0;
  bool reversible = false;
  uint8_t numb_path = 0;  // In a query, how many paths are wanted at most.
  PKey pkey{};
  uint16_t qos_class = 0;
  uint8_t sl = 0;
  Selector mtu_selector = Selector::kExactly;
  Mtu mtu{};
  Selector rate_selector = Selector::kExactly;
  Rate rate{};
  Selector packet_life_time_selector = Selector::kExactly;
  uint8_t packet_life_time = 0;

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.16.
struct PathRecord {
  static constexpr uint16_t kAttribute = 0x0035;
  static constexpr size_t kSize = 64;

  uint8_t service_id_high = 0;  // One number, with two mask bits.
  uint64_t service_id_low = 0;
  Gid dgid{};
  Gid sgid{};
  Lid dlid{};
  Lid slid{};
  PathTraits traits{};
  uint8_t preference = 0;  // Lower is better.

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.20. The source GIDs follow it, and then the destination GIDs.
struct MultiPathRecord {
  static constexpr uint16_t kAttribute = 0x003A;
  static constexpr size_t kSize = 24;

  PathTraits traits{};
  uint8_t service_id_high = 0;
  uint8_t independence_selector = 0;
  uint8_t sgid_count = 0;
  uint8_t dgid_count = 0;
  uint64_t service_id_low = 0;

  void Transfer(Codec& codec);
};

// A GID on its own, such as each of those that follow a MultiPathRecord.
struct BareGid {
  static constexpr size_t kSize = 16;

  Gid gid{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
