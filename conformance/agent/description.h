// What the agent tells of an adapter's port, as a JSON object with these names.
#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

namespace ibconform::agent {

// An entry of the GID table that is for RoCEv2.
struct RoceAddress {
  unsigned index = 0;
  std::string ip{};
  std::string mac{};  // "02:00:00:00:00:01".
};

// What takes long to find out is told only on demand.
enum class Detail : uint8_t { kPort, kCounters, kSoftware };

// All zero for a port of another kind.
struct InfinibandPort {
  uint8_t port_count = 0;
  std::string model{};
  bool is_active = false;
  uint64_t gid_prefix = 0;
  uint64_t guid = 0;
  uint16_t lid = 0;
  uint8_t lmc = 0;
  uint16_t sm_lid = 0;
  uint8_t sm_sl = 0;
  std::vector<uint16_t> pkeys{};
};

struct Description {
  std::string device{};
  unsigned port = 1;
  uint64_t node_guid = 0;
  bool has_cm = false;
  std::vector<RoceAddress> addresses{};
  std::map<std::string, uint64_t> counters{};
  unsigned cnp_interval_us = 0;  // Zero if it is not known.
  std::map<std::string, std::string> facts{};
  InfinibandPort infiniband{};
  std::vector<std::string> libraries{};  // The files of libibverbs and of the device's provider.
};

// NOLINTBEGIN(readability-identifier-naming): the library gives these names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RoceAddress, index, ip, mac)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(InfinibandPort, port_count, model, is_active,
                                                gid_prefix, guid, lid, lmc, sm_lid, sm_sl, pkeys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Description, device, port, node_guid, has_cm,
                                                addresses, counters, cnp_interval_us, facts,
                                                infiniband, libraries)
// NOLINTEND(readability-identifier-naming)

}  // namespace ibconform::agent
