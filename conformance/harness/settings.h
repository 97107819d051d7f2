// What a test can ask of the subnet manager under test. A profile says how an SM takes each one.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

namespace ibconform::harness {

struct Setting {
  std::string_view name;
  std::string_view meaning;
};

namespace setting {
inline constexpr Setting kSaKey{"sa_key", "The SM_Key that makes an SA request trusted"};
inline constexpr Setting kSmKey{"sm_key", "The SM_Key in SMInfo"};
inline constexpr Setting kMKey{"m_key", "The M_Key to give all ports"};
inline constexpr Setting kMKeyProtection{"m_key_protection", "The protection level, 0 to 3"};
inline constexpr Setting kMKeyLease{"m_key_lease", "The M_Key lease period, in seconds"};
inline constexpr Setting kPriority{"priority", "The SM's priority, 0 to 15"};
inline constexpr Setting kLmc{"lmc", "The LMC of host ports"};
inline constexpr Setting kSubnetPrefix{"subnet_prefix", "The upper half of each GID"};
inline constexpr Setting kSmSl{"sm_sl", "The MasterSMSL to give all ports"};
inline constexpr Setting kSubnetTimeout{"subnet_timeout", "The SubnetTimeOut to give all ports"};
inline constexpr Setting kPartitions{"partitions", "Partitions, as the text of a partitions.conf"};
inline constexpr Setting kBothPKeys{"both_pkeys",
                                    "1 lets a port hold a partition's full and limited key"};
inline constexpr Setting kRouting{"routing", "`minhop`, or `updn` for routes with no credit loop"};
inline constexpr Setting kQos{"qos", "1 makes the SM program SL-to-VL and arbitration tables"};
inline constexpr Setting kSweepSeconds{"sweep_seconds", "The time between periodic sweeps"};
inline constexpr Setting kTimeoutMs{"timeout_ms", "How long the SM waits for a response"};
inline constexpr Setting kRetries{"retries", "How often the SM repeats a request"};
inline constexpr Setting kSmpWindow{"smp_window", "How many SMPs may await an answer"};
inline constexpr Setting kPollMs{"poll_ms", "The time between a standby's polls of the master"};
inline constexpr Setting kPollRetries{"poll_retries",
                                      "Lost polls after which a standby takes over"};

inline constexpr Setting kSlToVl{"sl_to_vl",
                                 "With `qos`, the VLs of the 16 SLs, separated by commas"};
inline constexpr Setting kRoutedPrefix{"routed_prefix",
                                       "A prefix in hex whose paths lead to a router"};
inline constexpr Setting kKeepState{
    "keep_state", "1 makes the SA keep what clients registered, for the next SM of the test"};

inline constexpr Setting kEngine{"engine", "One of OpenSM's routing engines, with no fallback"};
inline constexpr Setting kEngineLayers{"engine_layers", "How many VLs the `nue` engine may use"};
inline constexpr Setting kTorus{"torus", "The text of a torus-2QoS.conf"};
inline constexpr Setting kQosPolicy{"qos_policy", "With `qos`, the text of a qos-policy.conf"};
inline constexpr Setting kOldRatesOnly{"old_rates_only",
                                       "1 keeps rate codes above 18 out of paths"};
inline constexpr Setting kLinkWidths{"link_widths", "The LinkWidthEnabled to give switch ports"};
inline constexpr Setting kLinkSpeeds{"link_speeds", "The LinkSpeedEnabled to give switch ports"};
inline constexpr Setting kExtendedSpeeds{"extended_speeds",
                                         "The LinkSpeedExtEnabled to give ports"};
inline constexpr Setting kMostVls{"most_vls", "The highest OperationalVLs to give a link"};

inline constexpr std::array kAll{
    kSlToVl,         kRoutedPrefix, kKeepState, kSaKey,        kSmKey,        kMKey,
    kMKeyProtection, kMKeyLease,    kPriority,  kLmc,          kSubnetPrefix, kSmSl,
    kSubnetTimeout,  kPartitions,   kBothPKeys, kRouting,      kQos,          kSweepSeconds,
    kTimeoutMs,      kRetries,      kSmpWindow, kPollMs,       kPollRetries,  kEngine,
    kEngineLayers,   kTorus,        kQosPolicy, kOldRatesOnly, kLinkWidths,   kLinkSpeeds,
    kExtendedSpeeds, kMostVls};
}  // namespace setting

// A test is `not_applicable` if the target cannot take a setting that it asks for.
class SmSettings {
 public:
  [[nodiscard]] SmSettings With(const Setting& setting, std::string text) const {
    SmSettings copy = *this;
    copy.values_[std::string(setting.name)] = std::move(text);
    return copy;
  }
  [[nodiscard]] SmSettings With(const Setting& setting, uint64_t number) const {
    return With(setting, std::to_string(number));
  }

  // By name. Numbers are in decimal.
  const std::map<std::string, std::string>& values() const { return values_; }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace ibconform::harness
