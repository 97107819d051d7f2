// What the access layer and its users hand to each other.
#pragma once

#include <bitset>
#include <optional>

#include "reference/wire/mad.h"

namespace ib::access {

struct GlobalRoute {
  Gid gid{};  // The peer's.
  uint8_t local_gid_index = 0;
  uint8_t traffic_class = 0;
  uint32_t flow_label = 0;
  uint8_t hop_limit = 0;

  friend auto operator<=>(const GlobalRoute&, const GlobalRoute&) = default;
};

// The other end of a MAD. The address that a request came from is the one to answer it at.
struct Address {
  Lid lid{};
  Qpn qpn{};
  QKey qkey = kGsiQKey;
  uint8_t sl = 0;
  uint8_t path_bits = 0;  // Which of the local port's LIDs.
  uint16_t pkey_index = 0;
  std::optional<GlobalRoute> global{};
  uint8_t switch_port = 0;  // On a switch, the port that a directed-route SMP crosses.

  friend auto operator<=>(const Address&, const Address&) = default;
};

// One MAD, or a whole RMPP transfer: its headers once, with RMPP's Active flag set, then the data.
struct Message {
  Address peer;
  Bytes bytes;

  wire::MadHeader header() const { return wire::Decode<wire::MadHeader>(bytes); }
};

struct RetryPolicy {
  Duration timeout{};  // Zero if no response is expected.
  unsigned retries = 0;

  bool expects_response() const { return timeout > Duration::zero(); }
};

// What an agent sends, and which requests it takes.
struct Registration {
  wire::MgmtClass mgmt_class{};
  uint8_t class_version = 1;
  std::bitset<128> methods{};  // None for an agent that only asks.
  uint32_t oui = 0;
  bool rmpp = false;      // Whether the access layer segments and reassembles for it.
  bool own_tids = false;  // For an agent whose answers are Sends, which must keep their TID.
};

}  // namespace ib::access
