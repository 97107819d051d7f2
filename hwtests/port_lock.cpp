#include "hwtests/port_lock.h"

#include <fcntl.h>

#include <fstream>

namespace ibconform::hardware {
namespace {

namespace fs = std::filesystem;

// A port's MAD layer gives each method of a vendor's class to one agent only. This OUI is locally
// administered, so no vendor has it.
constexpr uint32_t kOuiOfLock = 0x021BC0;

Descriptor OpenVerbsDevice(const std::string& device) {
  std::error_code no_module;
  for (const fs::path& entry : fs::directory_iterator("/sys/class/infiniband_verbs", no_module)) {
    std::string name;
    std::ifstream(entry / "ibdev") >> name;
    const fs::path node = "/dev/infiniband" / entry.filename();
    if (name == device)
      return Descriptor(OrThrow(open(node.c_str(), O_RDWR | O_CLOEXEC), node.c_str()));
  }
  throw std::runtime_error(device + " has no verbs device; load the module ib_uverbs");
}

}  // namespace

std::optional<PortLock> PortLock::Take(const LocalPort& port, const Lab& lab) {
  PortLock lock;
  if (port.is_infiniband) {
    lock.link_ = std::make_unique<UmadLink>(port, lab);
    if (!lock.link_->ListenAsVendor(kOuiOfLock)) return std::nullopt;
    return lock;
  }
  // RoCE and iWARP need no MAD device. One byte of the verbs device stands for each port.
  lock.verbs_device_ = OpenVerbsDevice(port.device);
  const struct flock byte{.l_type = F_WRLCK, .l_start = port.number, .l_len = 1};
  if (fcntl(lock.verbs_device_.get(), F_OFD_SETLK, &byte) < 0) return std::nullopt;
  return lock;
}

}  // namespace ibconform::hardware
