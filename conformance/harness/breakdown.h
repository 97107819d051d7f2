// Tells an exception that has left an implementation from one of the tester's own.
#pragma once

#include <stdexcept>

namespace ibconform::harness {

// Where the implementation runs in the test's process, this is its failure, as a crash is.
struct Breakdown : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Makes a call into the implementation.
template <class Call>
auto IntoImplementation(Call call) {
  try {
    return call();
  } catch (const std::exception& error) {
    throw Breakdown(error.what());
  }
}

}  // namespace ibconform::harness
