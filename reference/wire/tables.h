// The tables of ports and switches. Each travels in blocks, which the attribute modifier names.
#pragma once

#include "reference/wire/codec.h"

namespace ib::wire {

// Entry 0 of block 0 is the port's own GUID; the rest are aliases (IBA vol. 1, 14.2.5.5).
struct GuidInfo {
  static constexpr uint16_t kAttribute = 0x0014;
  static constexpr size_t kSize = 64;
  static constexpr unsigned kEntries = 8;

  std::array<Guid, kEntries> entries{};

  friend bool operator==(const GuidInfo&, const GuidInfo&) = default;
  void Transfer(Codec& codec);
};

// The modifier has a switch's port above the 16-bit block number (IBA vol. 1, 14.2.5.7).
struct PKeyTable {
  static constexpr uint16_t kAttribute = 0x0016;
  static constexpr size_t kSize = 64;
  static constexpr unsigned kEntries = 32;

  std::array<PKey, kEntries> entries{};

  friend bool operator==(const PKeyTable&, const PKeyTable&) = default;
  void Transfer(Codec& codec);
};

// The VL of each SL. On a switch, the modifier has the input port above the 8-bit output port
// (IBA vol. 1, 14.2.5.8).
struct SlToVlMappingTable {
  static constexpr uint16_t kAttribute = 0x0017;
  static constexpr size_t kSize = 8;
  static constexpr unsigned kEntries = 16;

  std::array<uint8_t, kEntries> entries{};

  friend bool operator==(const SlToVlMappingTable&, const SlToVlMappingTable&) = default;
  void Transfer(Codec& codec);
};

// Each entry is a VL above an 8-bit weight. The modifier has the block above a switch's 16-bit
// port number. Blocks 1 and 2 are of low priority, 3 and 4 of high (IBA vol. 1, 14.2.5.9).
struct VlArbitrationTable {
  static constexpr uint16_t kAttribute = 0x0018;
  static constexpr size_t kSize = 64;
  static constexpr unsigned kEntries = 32;

  std::array<uint16_t, kEntries> entries{};

  friend bool operator==(const VlArbitrationTable&, const VlArbitrationTable&) = default;
  void Transfer(Codec& codec);
};

inline constexpr uint8_t kNoRoute = 0xFF;

// The output port of each unicast LID (IBA vol. 1, 14.2.5.10).
struct LinearForwardingTable {
  static constexpr uint16_t kAttribute = 0x0019;
  static constexpr size_t kSize = 64;
  static constexpr unsigned kEntries = 64;

  std::array<uint8_t, kEntries> entries{};

  friend bool operator==(const LinearForwardingTable&, const LinearForwardingTable&) = default;
  void Transfer(Codec& codec);
};

inline constexpr unsigned kPortsPerMask = 16;

// For each multicast LID, a mask of 16 ports. The modifier's top four bits, the position, say
// which 16 (IBA vol. 1, 14.2.5.12).
struct MulticastForwardingTable {
  static constexpr uint16_t kAttribute = 0x001B;
  static constexpr size_t kSize = 64;
  static constexpr unsigned kEntries = 32;

  std::array<uint16_t, kEntries> entries{};

  friend bool operator==(const MulticastForwardingTable&,
                         const MulticastForwardingTable&) = default;
  void Transfer(Codec& codec);
};

}  // namespace ib::wire
