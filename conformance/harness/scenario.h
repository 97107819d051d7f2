// What the body of a test sees as `test`.
#pragma once

#include <memory>
#include <random>

#include "conformance/harness/subnet.h"

namespace ibconform::harness {

class Scenario {
 public:
  Scenario(const TestCase& test, const Environment& environment);

  // The test's subnet. Unless Start was called, the first use brings up the default one.
  Subnet& subnet();
  Host& host(size_t index) { return subnet().host(index); }

  // Builds the subnet to a plan. A test has one subnet.
  Subnet& Start(SubnetPlan plan);

  // For a need that only a rig knows of. Without it, the test ends as not applicable.
  void Require(Ability ability) const;

  // Test data that the seed fixes, from `low` to `high` inclusive.
  uint64_t Random(uint64_t low, uint64_t high);

  // For the runner. Null if the test has made no subnet.
  Subnet* started() { return subnet_.get(); }

 private:
  const TestCase& test_;
  const Environment& environment_;
  std::mt19937_64 random_;
  std::unique_ptr<Subnet> subnet_;
};

}  // namespace ibconform::harness
