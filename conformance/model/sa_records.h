// The records that an SA should have of a subnet, made from the subnet's true state.
#pragma once

#include <vector>

#include "conformance/model/vocabulary.h"

namespace ibconform::model {

struct Fact {
  Record record;
  bool required = true;          // An SA may leave out what is not in use.
  std::vector<Field> unknown{};  // Fields that have no one right value.
};

// Adds the records of this kind that bear the end port's LID. SMInfoRecords are not among the
// kinds, since only an SM knows its SMInfo.
void AddFacts(const Layout& layout, const Port& end_port, std::vector<Fact>& facts);

}  // namespace ibconform::model
