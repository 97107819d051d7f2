// What can happen to the cables and nodes of the redundant subnet.
#pragma once

#include <vector>

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

struct SubnetChange {
  std::string_view name;
  void (*make)(Subnet&);
};

const std::vector<SubnetChange>& SubnetChanges();

}  // namespace ibconform::suites
