#include "conformance/harness/scenario.h"

#include "conformance/harness/checks.h"
#include "conformance/harness/target.h"
#include "conformance/harness/traffic_watch.h"

namespace ibconform::harness {
namespace {

// Each test gets data of its own from the run's seed.
std::mt19937_64 GeneratorFor(const std::string& id, uint64_t seed) {
  std::vector<uint32_t> words(id.begin(), id.end());
  words.insert(words.end(), {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)});
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

}  // namespace

Scenario::Scenario(const TestCase& test, const Environment& environment)
    : test_(test), environment_(environment), random_(GeneratorFor(test.id, environment.seed)) {}

Subnet& Scenario::subnet() { return subnet_ ? *subnet_ : Start({}); }

Subnet& Scenario::Start(SubnetPlan plan) {
  if (subnet_) throw std::logic_error("a test has one subnet");
  if (const fabric::Topology* live = environment_.target.LiveTopology()) {
    if (!plan.topology.nodes.empty() || plan.prepare) NotApplicable("it needs a subnet of its own");
    plan.topology = *live;
  }
  if (plan.topology.nodes.empty()) plan.topology = TwoSwitches(test_.needs.hosts);
  subnet_ = std::make_unique<Subnet>(test_, environment_, plan);
  WatchTraffic(*subnet_, test_, environment_.target);
  if (plan.prepare) plan.prepare(subnet_->control());
  if (plan.start_sm) {
    subnet_->StartSm(subnet_->sm_port(), plan.settings);
    subnet_->AwaitUp();
  }
  return *subnet_;
}

void Scenario::Require(Ability ability) const {
  if (!environment_.target.Has(ability))
    NotApplicable("the target does not offer " + std::string(NameOf(ability)));
}

// The standard distributions differ between libraries, and a seed must not.
uint64_t Scenario::Random(uint64_t low, uint64_t high) {
  const uint64_t count = high - low + 1;
  return count == 0 ? random_() : low + random_() % count;
}

}  // namespace ibconform::harness
