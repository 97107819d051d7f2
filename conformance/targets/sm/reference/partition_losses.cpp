#include "conformance/targets/sm/reference/partition_losses.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reference/sm/config.h"

namespace ibconform::targets {
namespace {

constexpr size_t kMostPortsNamed = 5;

std::optional<ib::sm::Config> PartitionSettingsIn(const harness::SmSettings& settings) try {
  ib::sm::Config config;
  for (const auto& [name, value] : settings.values()) {
    if (name == harness::setting::kPartitions.name || name == harness::setting::kBothPKeys.name)
      config.Set(name, value);
  }
  return config;
} catch (const std::invalid_argument&) {
  return std::nullopt;
}

// None unless the table is too small.
std::vector<uint16_t> KeysWithoutRoom(const fabric::Port& port, bool is_sm,
                                      const ib::sm::Config& config) {
  const ib::sm::Candidate candidate{ib::Guid{port.guid().value()},
                                    static_cast<ib::wire::NodeType>(port.node().type()), is_sm};
  const std::vector<ib::PKey> wanted = KeysFor(candidate, config.partitions, config.both_pkeys);
  if (wanted.size() <= port.pkey_capacity()) return {};
  std::vector<uint16_t> keys;
  for (const ib::PKey key : wanted) keys.push_back(ib::Raw(key));
  for (unsigned index = 0; index < port.pkey_capacity(); ++index)
    std::erase(keys, port.pkey(index).value());
  return keys;
}

}  // namespace

std::vector<std::string> PartitionLosses(const fabric::Fabric& fabric, const fabric::Port& sm,
                                         const harness::SmSettings& settings) {
  const std::optional<ib::sm::Config> config = PartitionSettingsIn(settings);
  if (!config) return {};
  std::vector<std::string> losses;
  for (const ib::sm::Partition& partition : config->partitions)
    std::ranges::copy(partition.omissions, std::back_inserter(losses));
  size_t ports = 0;
  for (const fabric::Port* port : fabric.EndPorts()) {
    const std::vector<uint16_t> keys = KeysWithoutRoom(*port, port == &sm, *config);
    if (keys.empty() || ++ports > kMostPortsNamed) continue;
    losses.push_back(fmt::format("{} has room for {} P_Keys, and so lacks {} partitions: {:#06x}",
                                 port->Name(), port->pkey_capacity(), keys.size(),
                                 fmt::join(keys, " ")));
  }
  if (ports > kMostPortsNamed)
    losses.push_back(fmt::format("{} more ports lack partitions", ports - kMostPortsNamed));
  return losses;
}

}  // namespace ibconform::targets
