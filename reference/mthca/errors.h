// The two ways in which a verb fails.
#pragma once

#include <stdexcept>

namespace ib::mthca {

// The consumer has asked for something that is wrong, or too much. Nothing has changed.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The adapter has not done what the driver asked.
class DeviceFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void Require(bool condition, const char* otherwise) {
  if (!condition) throw Refusal(otherwise);
}

}  // namespace ib::mthca
