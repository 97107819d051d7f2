#include "conformance/targets/hosts/tap/network_namespace.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>

namespace ibconform::targets {
namespace {

Descriptor CurrentNamespace() {
  constexpr const char* kPath = "/proc/thread-self/ns/net";
  return Descriptor(OrThrow(open(kPath, O_RDONLY | O_CLOEXEC), kPath));
}

// Leads back to the namespace that it was made in.
class WayBack {
 public:
  ~WayBack() { setns(home_.get(), CLONE_NEWNET); }

 private:
  Descriptor home_ = CurrentNamespace();
};

}  // namespace

NetworkNamespace::NetworkNamespace() {
  const WayBack way_back;
  OrThrow(unshare(CLONE_NEWNET), "cannot make a network namespace");
  descriptor_ = CurrentNamespace();
}

std::string NetworkNamespace::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_.get());
}

void NetworkNamespace::Inside(const std::function<void()>& action) const {
  const WayBack way_back;
  OrThrow(setns(descriptor_.get(), CLONE_NEWNET), "cannot enter a network namespace");
  action();
}

}  // namespace ibconform::targets
