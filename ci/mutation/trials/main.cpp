// Runs one test at a time as `ibconform run` does, without the cost of starting that each time.
//
//   trials CHANNEL SM MUTANTS CPU_SECONDS
//
// Each line of input is a mutant's number and a test's id. Each line of output is the verdict. For
// the number -1 nothing is changed, and NUMBER:COUNT follows for each mutant that had a chance.
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "ci/mutation/trials/switches.h"
#include "conformance/cli/target_choice.h"
#include "conformance/runner/supervisor.h"

namespace ibconform {
namespace {

// Workers write to it, and we read.
std::span<uint32_t> SharedCounters(size_t count) {
  void* memory = mmap(nullptr, count * sizeof(uint32_t), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<uint32_t*>(memory), count};
}

class Trials {
 public:
  Trials(const cli::RunOptions& options, size_t mutants, rlim_t cpu_seconds)
      : target_(ChooseTarget(options)),
        supervisor_(*target_, options.seed, /*capturing=*/false),
        chances_(SharedCounters(mutants)),
        cpu_limit_{cpu_seconds, cpu_seconds} {
    for (const harness::TestCase* test : harness::AllTests()) tests_[test->id] = test;
  }

  void Try(long number, const std::string& id) {
    const harness::TestCase test = WithMutant(*tests_.at(id), number);
    supervisor_.Run({&test}, 1, [](const report::TestResult& result, const auto&) {
      fmt::print("{}", NameOf(result.outcome.verdict));
      return true;
    });
    for (size_t i = 0; i < chances_.size(); ++i) {
      if (chances_[i] > 0) fmt::print(" {}:{}", i, std::exchange(chances_[i], 0));
    }
    fmt::print("\n");
    fflush(stdout);
  }

 private:
  harness::TestCase WithMutant(harness::TestCase test, long number) const {
    test.body = [this, number, body = test.body](harness::Scenario& scenario) {
      setrlimit(RLIMIT_CPU, &cpu_limit_);  // A mutant may loop for ever.
      setenv(mutant::kVariable, std::to_string(number).c_str(), 1);
      mutant::chosen = number;
      if (number == mutant::kNone) mutant::chances = chances_;
      body(scenario);
    };
    return test;
  }

  std::unique_ptr<harness::Target> target_;
  runner::Supervisor supervisor_;
  std::span<uint32_t> chances_;
  rlimit cpu_limit_;
  std::map<std::string, const harness::TestCase*> tests_;
};

}  // namespace
}  // namespace ibconform

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  ibconform::Trials trials({.sm = {.program = arguments.at(1)}, .channel = arguments.at(0)},
                           std::stoul(arguments.at(2)), std::stoul(arguments.at(3)));
  long number = 0;
  for (std::string id; std::cin >> number >> id;) trials.Try(number, id);
} catch (const std::exception& error) {
  std::cerr << "trials: " << error.what() << '\n';
  return 2;
}
