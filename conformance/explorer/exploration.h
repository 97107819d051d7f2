// What a search has found, as it is left in the folder of --out, and how `merge` joins several.
#pragma once

#include "conformance/explorer/search.h"

namespace ibconform::explorer {

inline constexpr const char* kExplorationFile = "exploration.json";

struct SavedCase {
  std::string symptom;
  std::string cause;
  std::string file;  // Its name in the folder.
  size_t actions = 0;
};

// One process's part in it.
struct Part {
  uint64_t seed = 1;
  unsigned shard = 1;
  unsigned shards = 1;
  friend auto operator<=>(const Part&, const Part&) = default;
};

struct Exploration {
  std::string target;
  std::vector<Part> parts{};
  std::string stopped{};  // Why it did not come to a good end, if it did not.
  Effort effort{};
  std::vector<SavedCase> findings{};
};

std::string ToJson(const Exploration& exploration);
// These throw std::runtime_error, naming the file and the cause.
Exploration ReadExploration(const std::filesystem::path& file);

// Each finding's `file` is then a path. Many histories lead to one defect, so of those that fail
// one check in one way only the shortest is kept, apart from any that are `known`. Throws unless
// the folders are of one target, and each seed has each of its shards once.
Exploration JoinExplorations(const std::vector<std::string>& folders,
                             const std::function<bool(const SavedCase&)>& known);

}  // namespace ibconform::explorer
