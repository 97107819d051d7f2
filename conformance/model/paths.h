// Holds a PathRecord against the route that its packets really take.
#pragma once

#include <vector>

#include "conformance/model/flaw.h"
#include "conformance/model/vocabulary.h"

namespace ibconform::model {

struct Judgement {
  Claim claim;
  bool holds;
};

// By req::kPathHolds, and unless the query has `lowered` its values, by req::kPathIsBest.
std::vector<Judgement> JudgePath(const fabric::Fabric& truth, const Record& path, bool lowered);

}  // namespace ibconform::model
