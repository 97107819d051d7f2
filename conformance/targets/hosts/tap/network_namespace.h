// A network namespace that has no name. The kernel removes it with its last descriptor and its
// last process, so none is left behind, however we end.
#pragma once

#include <functional>
#include <string>

#include "conformance/os/descriptor.h"

namespace ibconform::targets {

class NetworkNamespace {
 public:
  // Throws std::system_error if we may not make one.
  NetworkNamespace();

  // For nsenter.
  std::string path() const;
  // What `action` opens or starts belongs to the namespace.
  void Inside(const std::function<void()>& action) const;

 private:
  Descriptor descriptor_;
};

}  // namespace ibconform::targets
