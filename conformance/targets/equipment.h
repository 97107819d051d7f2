// What a target keeps from one test to the next, such as a booted guest or a live subnet. The
// supervisor calls this in its own process.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

namespace ibconform::targets {

class Equipment {
 public:
  virtual ~Equipment() = default;

  // Just before the test's worker is forked, which so inherits what is set aside for it.
  virtual void LendTo(const std::string& /*test*/) {}
  // The worker has ended, in whatever way.
  virtual void TakeBackFrom(const std::string& /*test*/) {}
  // Children of the supervisor's that must outlive the workers.
  virtual std::set<pid_t> Processes() const { return {}; }
  // After the last test. Returns what could not be left as it was found, if anything.
  virtual std::optional<std::string> PutAway() { return std::nullopt; }
};

}  // namespace ibconform::targets
