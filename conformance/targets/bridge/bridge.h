// Lets unmodified libibumad programs attach to a simulated fabric, with no root and no kernel
// module. A preloaded library passes their system calls here.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "conformance/targets/bridge/attachment.h"
#include "conformance/targets/bridge/mad_device.h"
#include "conformance/targets/bridge/sysfs_mirror.h"

namespace ibconform::bridge {

// The fabric follows the wall clock once it has a bridge.
class Bridge {
 public:
  // Programs that name no host run on `default_home`. The bridge may write into `scratch`.
  Bridge(targets::PortStacks& stacks, fabric::Port& default_home, std::filesystem::path scratch);
  ~Bridge();

  // By which another process can attach its programs.
  const std::string& name() const { return socket_name_; }

  // Returns the command for a program on this port. Its children may choose other hosts. `folder`
  // is a temporary one for this program alone.
  os::Command Attach(os::Command command, fabric::Port& port, const std::filesystem::path& folder);

  // The process that has set IsSM on this port.
  std::optional<pid_t> SmOn(const fabric::Port& port) const;
  // The processes that have this port's MAD device open.
  std::vector<pid_t> UsersOf(const fabric::Port& port) const;

 private:
  struct Connection {
    Descriptor socket;
    pid_t process = 0;
    targets::PortStack* stack = nullptr;  // Once a device is open.
    std::unique_ptr<MadDevice> mads{};
    bool holds_sm_role = false;
  };

  void Accept();
  void Watch(int socket, bool also_writable);
  void Serve(int socket);
  // Returns whether the connection stays.
  bool Open(Connection& connection, const OpenRequest& request);
  bool GrantSmRole(Connection& connection);
  void Close(int socket);
  fabric::Port& HomeOf(const std::string& host);
  const std::filesystem::path& MirrorOf(fabric::Port& home);

  targets::PortStacks& stacks_;
  fabric::Scheduler& scheduler_;
  std::map<std::string, fabric::Port*> homes_;
  Descriptor listener_;
  std::string socket_name_;
  std::filesystem::path scratch_;
  Attacher attacher_;
  std::map<std::string, SysfsMirror> mirrors_;  // By the port's GUID.
  std::map<int, Connection> connections_;
};

}  // namespace ibconform::bridge
