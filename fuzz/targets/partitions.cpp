// Partition files, and the SM's other settings.
#include <algorithm>
#include <set>

#include "fuzz/files.h"
#include "fuzz/target.h"
#include "reference/sm/config.h"

namespace ibconform::fuzz {
namespace {

std::vector<ib::PKey> KeysOfAHost(const ib::sm::Partitions& partitions) {
  return KeysFor({ib::Guid{1}, ib::wire::NodeType::kChannelAdapter}, partitions, true);
}

std::vector<Bytes> GroupsOf(const ib::sm::Partitions& partitions) {
  std::vector<Bytes> groups;
  for (const ib::sm::Partition& partition : partitions) {
    for (const ib::wire::McMemberRecord& group : partition.groups) groups.push_back(Encode(group));
  }
  return groups;
}

void ReadPartitions(ByteView bytes) {
  const std::string text = TextOf(bytes);
  ib::sm::Config config;
  const std::span<const ib::sm::Setting> settings = ib::sm::AllSettings();
  Accepts([&] { config.Set(settings[text.size() % settings.size()].name, text); });
  if (!Accepts([&] { config.Set("partitions", text); })) return;

  std::set<ib::PKey> keys;
  for (const ib::sm::Partition& partition : config.partitions)
    Require(IsValid(partition.key) && keys.insert(partition.key).second,
            "each has a key of its own");
  const std::vector<ib::PKey> wanted = KeysOfAHost(config.partitions);
  Require(std::ranges::is_permutation(
              ib::sm::PlaceKeys(wanted, std::vector(wanted.rbegin(), wanted.rend())), wanted),
          "a table with room for all keys gets them all");

  ib::sm::Partitions again;
  Require(Accepts([&] { again = ib::sm::ParsePartitions(Describe(config.partitions)); }),
          "what --check prints is a partition file");
  Require(KeysOfAHost(again) == wanted && GroupsOf(again) == GroupsOf(config.partitions),
          "what --check prints means the same");
}

const Target kPartitions("partitions", ReadPartitions);

}  // namespace
}  // namespace ibconform::fuzz
