// Describes an adapter's port from sysfs.
#include "conformance/agent/description.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "conformance/agent/server/session.h"
#include "conformance/agent/verb_calls.h"

namespace ibconform::agent {
namespace {

namespace fs = std::filesystem;

// An address vector has a byte for the index. Adapters fill their tables from the start.
constexpr unsigned kGidsRead = 256;
constexpr unsigned kLongestGapInGids = 8;

// Empty if it cannot be read, as the attributes of an unused GID cannot.
std::string LineOf(const fs::path& file) {
  std::string line;
  std::ifstream in(file);
  std::getline(in, line);
  return line;
}

uint64_t NumberIn(const fs::path& file, int base = 10) {
  return std::strtoull(LineOf(file).c_str(), nullptr, base);
}

// One of the groups of 64 bits in a text such as "fe80:0000:0000:0000:0002:c903:0000:0101".
uint64_t GuidIn(const fs::path& file, size_t group = 0) {
  std::string digits = LineOf(file);
  std::erase(digits, ':');
  digits.resize(32);
  return std::strtoull(digits.substr(16 * group, 16).c_str(), nullptr, 16);
}

bool IsActive(const fs::path& port) { return LineOf(port / "state").ends_with(" ACTIVE"); }

// The first that is Active, or else the first.
std::string UsualPortOf(const fs::path& device) {
  for (unsigned number = 1; exists(device / "ports" / std::to_string(number)); ++number) {
    if (IsActive(device / "ports" / std::to_string(number))) return std::to_string(number);
  }
  return "1";
}

InfinibandPort InfinibandPortAt(const fs::path& port) {
  if (LineOf(port / "link_layer") != "InfiniBand") return {};
  const fs::path ports = port.parent_path();
  InfinibandPort state{.model = LineOf(ports.parent_path() / "hca_type"),
                       .is_active = IsActive(port),
                       .gid_prefix = GuidIn(port / "gids/0"),
                       .guid = GuidIn(port / "gids/0", 1),
                       .lid = static_cast<uint16_t>(NumberIn(port / "lid", 16)),
                       .lmc = static_cast<uint8_t>(NumberIn(port / "lid_mask_count")),
                       .sm_lid = static_cast<uint16_t>(NumberIn(port / "sm_lid", 16)),
                       .sm_sl = static_cast<uint8_t>(NumberIn(port / "sm_sl"))};
  while (exists(ports / std::to_string(state.port_count + 1))) ++state.port_count;
  for (fs::path key; exists(key = port / "pkeys" / std::to_string(state.pkeys.size()));)
    state.pkeys.push_back(NumberIn(key, 16));
  return state;
}

void AddAddresses(Description& description, const fs::path& port) {
  for (unsigned index = 0, gap = 0; index < kGidsRead && gap < kLongestGapInGids; ++index) {
    const std::string entry = std::to_string(index);
    const std::string type = LineOf(port / "gid_attrs/types" / entry);
    gap = type.empty() ? gap + 1 : 0;
    if (type != "RoCE v2") continue;
    const fs::path interface =
        fs::path("/sys/class/net") / LineOf(port / "gid_attrs/ndevs" / entry);
    description.addresses.push_back(
        {index, LineOf(port / "gids" / entry), LineOf(interface / "address")});
  }
}

class Describer : public Session {
 public:
  Describer(const std::string& name, std::function<void(Description&)> add_software)
      : add_software_(std::move(add_software)) {
    const size_t colon = name.find(':');
    known_.device = name.substr(0, colon);
    const fs::path device = fs::path("/sys/class/infiniband") / known_.device;
    const std::string port =
        colon == std::string::npos ? UsualPortOf(device) : name.substr(colon + 1);
    port_ = device / "ports" / port;
    if (name.empty()) throw Refused(ENODEV, "the agent was given no device's name");
    if (!exists(port_)) throw Refused(ENODEV, "its machine has no RDMA device or port " + name);
    known_.port = std::stoi(port);

    known_.node_guid = GuidIn(device / "node_guid");
    known_.has_cm = access("/dev/infiniband/rdma_cm", R_OK | W_OK) == 0;
    known_.cnp_interval_us = NumberIn(fs::path("/sys/kernel/debug/mlx5") /
                                      weakly_canonical(device / "device").filename() /
                                      "cc_params/np_min_time_between_cnps");
    utsname names{};
    uname(&names);
    known_.facts = {{"kernel", std::string(names.sysname) + " " + names.release},
                    {"firmware", LineOf(device / "fw_ver")}};
  }

  Bytes Handle(const Message& request) override {
    Description description = known_;
    AddAddresses(description, port_);
    description.infiniband = InfinibandPortAt(port_);
    const auto detail = static_cast<Detail>(request.value);
    if (detail == Detail::kSoftware) add_software_(description);
    std::error_code none;
    if (detail == Detail::kCounters) {
      for (const fs::path& file : fs::directory_iterator(port_ / "hw_counters", none))
        description.counters[file.filename()] = NumberIn(file);
    }
    return Encode(description);
  }

 private:
  std::function<void(Description&)> add_software_;
  Description known_;
  fs::path port_;
};

}  // namespace

std::unique_ptr<Session> OpenDescription(const std::string& name,
                                         std::function<void(Description&)> add_software) {
  return std::make_unique<Describer>(name, std::move(add_software));
}

}  // namespace ibconform::agent
