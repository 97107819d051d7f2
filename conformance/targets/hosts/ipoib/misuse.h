#pragma once

#include <stdexcept>

namespace ibconform::targets::ipoib {

// A plug-in has asked for what would corrupt memory or stop a real device.
class Misuse : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ibconform::targets::ipoib
