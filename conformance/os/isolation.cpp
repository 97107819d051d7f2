#include "conformance/os/isolation.h"

#include <fmt/format.h>
#include <linux/netlink.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>

#include "conformance/os/descriptor.h"
#include "conformance/os/landlock.h"
#include "conformance/os/private_tree.h"

namespace ibconform::os {
namespace {

// Only a try can tell: a container may refuse the namespace, and AppArmor the first mount in it.
bool CanMakePrivateTree() {
  const pid_t child = OrThrow(fork(), "fork");
  if (child == 0) {
    try {
      EnterPrivateTree(HostPaths({}), {});
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status == 0;
}

// Netlink lists adapters and changes them with no file at all. Without it, libibverbs reads sysfs.
void DenyRdmaNetlink() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  const std::array<scmp_arg_cmp, 2> is_rdma{
      {{0, SCMP_CMP_EQ, AF_NETLINK, 0}, {2, SCMP_CMP_EQ, NETLINK_RDMA, 0}}};
  seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
  seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket),
                         is_rdma.size(), is_rdma.data());
  if (const int error = seccomp_load(filter.get()))
    throw std::system_error(-error, std::generic_category(), "seccomp");
}

}  // namespace

Isolation AvailableIsolation() {
  static const Isolation kAvailable = [] {
    if (CanMakePrivateTree()) return Isolation::kPrivateTree;
    return HasLandlock() ? Isolation::kLandlock : Isolation::kNone;
  }();
  return kAvailable;
}

void RequireIsolation() {
  if (AvailableIsolation() != Isolation::kNone) return;
  const Paths things = ThingsToHarm();
  if (things.empty()) return;
  throw std::runtime_error(fmt::format(
      "a simulated program could reach {}, since this machine allows neither user namespaces nor "
      "Landlock; enable one, or use a container without such files",
      things.front().string()));
}

void Isolate(const View& view) {
  const HostPaths host(view);
  if (AvailableIsolation() == Isolation::kPrivateTree) {
    EnterPrivateTree(host, view.device_classes);
  } else {
    // Landlock would cost the program new files in / and /etc, and gain nothing.
    if (ThingsToHarm().empty()) return;
    DenyWithLandlock(host);
  }
  if (!host.devices.empty()) DenyRdmaNetlink();
}

}  // namespace ibconform::os
