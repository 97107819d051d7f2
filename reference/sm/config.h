// What an operator can decide. The defaults are those that users of OpenSM know.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "reference/access/message.h"
#include "reference/sm/partitions.h"

namespace ib::sm {

// A data packet whose SL maps to the management VL is dropped.
inline constexpr uint8_t kDroppingVl = 15;

enum class Routing : uint8_t { kMinHop, kUpDown };

struct Config {
  uint64_t sa_key = 1;
  uint64_t sm_key = 1;
  uint64_t m_key = 0;
  uint8_t m_key_protect_bits = 0;
  uint16_t m_key_lease_period = 0;
  uint8_t priority = 0;
  uint8_t lmc = 0;
  uint64_t subnet_prefix = kLinkLocalPrefix;
  uint8_t sm_sl = 0;
  uint8_t subnet_timeout = 18;
  Partitions partitions = DefaultPartitions();
  bool both_pkeys = false;
  Routing routing = Routing::kMinHop;
  bool qos = false;
  // With `qos`, the VL of each SL. A link with fewer VLs folds them.
  std::array<uint8_t, 16> sl_to_vl{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7};
  std::optional<uint64_t> routed_prefix{};
  std::chrono::seconds sweep_interval{10};  // Zero for no periodic sweeps.
  std::chrono::milliseconds timeout{200};
  unsigned retries = 3;
  unsigned smp_window = 4;
  std::chrono::milliseconds poll_interval{10'000};
  unsigned poll_retries = 4;

  // A packet is dropped when it has been in a switch, or stuck at the head of a queue, for 4.096 us
  // times 2 to these powers. That breaks a credit loop, and keeps a host that has hung from
  // blocking the fabric. An edge port faces a host or a router.
  uint8_t switch_lifetime = 18;
  uint8_t hoq_life = 18;
  uint8_t edge_hoq_life = 16;
  // After so many such drops in a row, a VL counts as stalled and drops all that it gets.
  uint8_t vl_stall_count = 7;
  uint8_t edge_vl_stall_count = 7;
  // A port raises trap 129 or 130 when its errors pass these.
  uint8_t phy_error_threshold = 8;
  uint8_t overrun_threshold = 8;

  // Takes one line of news for the operator. Protocol code does no I/O of its own.
  std::function<void(std::string_view)> log = [](std::string_view) {};

  // Changes one of AllSettings(). Throws std::invalid_argument if the name or the value is wrong.
  void Set(std::string_view name, std::string_view value);

  access::RetryPolicy retry() const { return {timeout, retries}; }
};

struct Setting {
  std::string_view name;
  std::string_view meaning;
  void (*parse)(Config&, std::string_view value);
};

std::span<const Setting> AllSettings();

}  // namespace ib::sm
