// What a target keeps from one test to the next because it is slow to make, such as a booted guest.
// The supervisor calls this in its own process, around each worker's life.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace ibconform::targets {

class Equipment {
 public:
  virtual ~Equipment() = default;

  // Just before the test's worker is forked, which so inherits what is set aside for it.
  virtual void LendTo(const std::string& test) = 0;
  // The worker has ended, in whatever way.
  virtual void TakeBackFrom(const std::string& test) = 0;
  // Children of the supervisor's that must outlive the workers.
  virtual std::set<pid_t> Processes() const = 0;
};

}  // namespace ibconform::targets
