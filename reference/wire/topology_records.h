// The SA's records of what the SM has found and set: each is an attribute and where it belongs.
#pragma once

#include "reference/wire/node_info.h"
#include "reference/wire/port_info.h"
#include "reference/wire/tables.h"

namespace ib::wire {

// IBA vol. 1, 15.2.5.2.
struct NodeRecord {
  static constexpr uint16_t kAttribute = 0x0011;
  static constexpr size_t kSize = 108;

  Lid lid{};
  NodeInfo info{};
  NodeDescription description{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.3.
struct PortInfoRecord {
  static constexpr uint16_t kAttribute = 0x0012;
  static constexpr size_t kSize = 68;

  Lid lid{};
  uint8_t port = 0;
  uint8_t options = 0;
  PortInfo info{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.4.
struct SlToVlMappingTableRecord {
  static constexpr uint16_t kAttribute = 0x0013;
  static constexpr size_t kSize = 16;

  Lid lid{};
  uint8_t input_port = 0;
  uint8_t output_port = 0;
  SlToVlMappingTable table{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.5.
struct SwitchInfoRecord {
  static constexpr uint16_t kAttribute = 0x0014;
  static constexpr size_t kSize = 24;

  Lid lid{};
  SwitchInfo info{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.6.
struct LftRecord {
  static constexpr uint16_t kAttribute = 0x0015;
  static constexpr size_t kSize = 72;

  Lid lid{};
  uint16_t block = 0;
  LinearForwardingTable table{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.8.
struct MftRecord {
  static constexpr uint16_t kAttribute = 0x0017;
  static constexpr size_t kSize = 72;

  Lid lid{};
  uint8_t position = 0;
  uint16_t block = 0;
  MulticastForwardingTable table{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.9.
struct VlArbitrationTableRecord {
  static constexpr uint16_t kAttribute = 0x0036;
  static constexpr size_t kSize = 72;

  Lid lid{};
  uint8_t output_port = 0;
  uint8_t block = 0;
  VlArbitrationTable table{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.10.
struct SmInfoRecord {
  static constexpr uint16_t kAttribute = 0x0018;
  static constexpr size_t kSize = 28;

  Lid lid{};
  SmInfo info{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.11.
struct PKeyTableRecord {
  static constexpr uint16_t kAttribute = 0x0033;
  static constexpr size_t kSize = 72;

  Lid lid{};
  uint16_t block = 0;
  uint8_t port = 0;
  PKeyTable table{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.13.
struct LinkRecord {
  static constexpr uint16_t kAttribute = 0x0020;
  static constexpr size_t kSize = 8;

  Lid from_lid{};
  uint8_t from_port = 0;
  uint8_t to_port = 0;
  Lid to_lid{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.18.
struct GuidInfoRecord {
  static constexpr uint16_t kAttribute = 0x0030;
  static constexpr size_t kSize = 72;

  Lid lid{};
  uint8_t block = 0;
  GuidInfo table{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
