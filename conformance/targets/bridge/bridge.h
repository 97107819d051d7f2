// Lets unmodified libibumad programs attach to a simulated fabric, with no root and no kernel
// module. A preloaded library passes their system calls here.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "conformance/targets/bridge/mad_device.h"

namespace ibconform::bridge {

// The fabric follows the wall clock once it has a bridge.
class Bridge {
 public:
  // Programs that name no host run on `default_home`.
  Bridge(targets::Stations& stations, fabric::Port& default_home);
  ~Bridge();

  // The variables that attach a program and its children to this bridge.
  std::map<std::string, std::string> Environment() const;
  // The same, for a program on this port.
  std::map<std::string, std::string> EnvironmentOn(const fabric::Port& port) const;

  // The processes that have this port's MAD device open.
  std::vector<pid_t> UsersOf(const fabric::Port& port) const;

 private:
  struct Connection {
    Descriptor socket;
    pid_t process = 0;
    targets::Station* station = nullptr;  // Once a device is open.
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

  targets::Stations& stations_;
  fabric::Scheduler& scheduler_;
  std::map<std::string, fabric::Port*> homes_;
  Descriptor listener_;
  std::string socket_name_;
  Descriptor library_;
  std::string library_path_;
  std::map<int, Connection> connections_;
};

}  // namespace ibconform::bridge
