// Services that ports advertise through the SA.
#pragma once

#include "reference/wire/codec.h"

namespace ib::wire {

inline constexpr uint32_t kIndefiniteLease = 0xFFFF'FFFF;

using ServiceKey = std::array<uint8_t, 16>;

// IBA vol. 1, 15.2.5.14.
struct ServiceRecord {
  static constexpr uint16_t kAttribute = 0x0031;
  static constexpr size_t kSize = 176;

  uint64_t id = 0;
  Gid gid{};
  PKey pkey{};
  uint32_t lease = 0;  // In seconds.
  ServiceKey key{};
  std::array<uint8_t, 64> name{};
  std::array<uint8_t, 16> data8{};
  std::array<uint16_t, 8> data16{};
  std::array<uint32_t, 4> data32{};
  std::array<uint64_t, 2> data64{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
