// Puts the reports of shards together.
#pragma once

#include "conformance/report/report.h"

namespace ibconform::runner {

struct WholeRun {
  report::Report report;
  std::vector<std::filesystem::path> folders{};  // Of its shards.
};

// The runs that the reports in these folders make up, in the order of their first folders. Throws
// std::runtime_error unless each has all of its shards, and each of its tests once.
std::vector<WholeRun> JoinShards(const std::vector<std::string>& folders);

}  // namespace ibconform::runner
