#include "reference/sm/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "reference/sm/number.h"

namespace ib::sm {
namespace {

constexpr uint64_t kAnyKey = std::numeric_limits<uint64_t>::max();
constexpr uint64_t kDayInSeconds = 24 * 60 * 60;

template <auto kMember, uint64_t kLeast, uint64_t kMost>
void SetNumber(Config& config, std::string_view value) {
  using Type = std::remove_reference_t<decltype(config.*kMember)>;
  config.*kMember = static_cast<Type>(ParseNumber(value, kLeast, kMost));
}

void SetRouting(Config& config, std::string_view value) {
  if (value != "minhop" && value != "updn") {
    throw std::invalid_argument(fmt::format("'{}' is neither minhop nor updn", value));
  }
  config.routing = value == "updn" ? Routing::kUpDown : Routing::kMinHop;
}

void SetPartitions(Config& config, std::string_view value) {
  config.partitions = ParsePartitions(value);
}

void SetSlToVl(Config& config, std::string_view value) {
  if (std::ranges::count(value, ',') != 15) {
    throw std::invalid_argument(fmt::format("'{}' is not 16 VLs with commas between", value));
  }
  for (uint8_t& vl : config.sl_to_vl) {
    const size_t comma = value.find(',');
    vl = ParseNumber(value.substr(0, comma), 0, kDroppingVl);
    if (comma != std::string_view::npos) value.remove_prefix(comma + 1);
  }
}

constexpr auto kSettings = std::to_array<Setting>({
    {"sa_key", "The SM_Key that makes an SA request trusted (1)",
     SetNumber<&Config::sa_key, 0, kAnyKey>},
    {"sm_key", "The SM_Key that SMs of one subnet share (1)",
     SetNumber<&Config::sm_key, 0, kAnyKey>},
    {"m_key", "The M_Key to give all ports (0)", SetNumber<&Config::m_key, 0, kAnyKey>},
    {"m_key_protection", "The protection level, 0 to 3 (0)",
     SetNumber<&Config::m_key_protect_bits, 0, 3>},
    {"m_key_lease", "The M_Key lease in seconds; 0 never ends (0)",
     SetNumber<&Config::m_key_lease_period, 0, 0xFFFF>},
    {"priority", "The SM's priority, 0 to 15 (0)", SetNumber<&Config::priority, 0, 15>},
    {"lmc", "Each host port gets 2^lmc LIDs (0)", SetNumber<&Config::lmc, 0, 7>},
    {"subnet_prefix", "The upper half of each GID (0xfe80000000000000)",
     SetNumber<&Config::subnet_prefix, 0, kAnyKey>},
    {"sm_sl", "The SL on which ports reach the SM (0)", SetNumber<&Config::sm_sl, 0, 15>},
    {"subnet_timeout", "SubnetTimeOut, and the lifetime of packets on each path (18)",
     SetNumber<&Config::subnet_timeout, 0, 31>},
    {"partitions", "Partitions, in the syntax of OpenSM's partitions.conf", SetPartitions},
    {"both_pkeys", "1 lets a port hold a partition's full and limited key (0)",
     SetNumber<&Config::both_pkeys, 0, 1>},
    {"routing", "minhop, or updn for routes with no credit loop (minhop)", SetRouting},
    {"qos", "1 programs the SL-to-VL and arbitration tables (0)", SetNumber<&Config::qos, 0, 1>},
    {"sl_to_vl", "With qos, the VL of each SL; 15 drops it (0,1,...,14,7)", SetSlToVl},
    {"routed_prefix", "A GID prefix whose paths lead to the subnet's first router (none)",
     SetNumber<&Config::routed_prefix, 0, kAnyKey>},
    {"sweep_seconds", "The time between periodic sweeps; 0 for none (10)",
     SetNumber<&Config::sweep_interval, 0, kDayInSeconds>},
    {"timeout_ms", "How long to wait for a response (200)", SetNumber<&Config::timeout, 1, 60'000>},
    {"retries", "How often to repeat a request (3)", SetNumber<&Config::retries, 0, 100>},
    {"smp_window", "How many SMPs may await an answer (4)",
     SetNumber<&Config::smp_window, 1, 0xFFFF>},
    {"poll_ms", "The time between a standby's polls of the master (10000)",
     SetNumber<&Config::poll_interval, 1, kDayInSeconds * 1000>},
    {"poll_retries", "Lost polls after which a standby takes over (4)",
     SetNumber<&Config::poll_retries, 0, 1000>},
    {"switch_lifetime", "The LifeTimeValue to give switches (18)",
     SetNumber<&Config::switch_lifetime, 0, 31>},
    {"hoq_life", "The HOQLife of ports between switches (18)", SetNumber<&Config::hoq_life, 0, 31>},
    {"edge_hoq_life", "The HOQLife of switch ports that face a host or a router (16)",
     SetNumber<&Config::edge_hoq_life, 0, 31>},
    {"vl_stall_count", "The VLStallCount of ports between switches (7)",
     SetNumber<&Config::vl_stall_count, 1, 7>},
    {"edge_vl_stall_count", "The VLStallCount of switch ports that face a host or a router (7)",
     SetNumber<&Config::edge_vl_stall_count, 1, 7>},
    {"phy_error_threshold", "The LocalPhyErrors to give ports (8)",
     SetNumber<&Config::phy_error_threshold, 0, 15>},
    {"overrun_threshold", "The OverrunErrors to give ports (8)",
     SetNumber<&Config::overrun_threshold, 0, 15>},
});

}  // namespace

std::span<const Setting> AllSettings() { return kSettings; }

void Config::Set(std::string_view name, std::string_view value) {
  const auto* setting = std::ranges::find(kSettings, name, &Setting::name);
  if (setting == kSettings.end()) {
    throw std::invalid_argument(fmt::format("the subnet manager has no setting '{}'", name));
  }
  try {
    setting->parse(*this, value);
  } catch (const std::invalid_argument& error) {
    // A key with a typing mistake is still nearly the key, so it is not quoted.
    const char* cause = name.ends_with("_key")
                            ? "it is not a 64-bit number in decimal, or in hexadecimal after 0x"
                            : error.what();
    throw std::invalid_argument(fmt::format("{}: {}", name, cause));
  }
}

}  // namespace ib::sm
