// The user's command that starts an agent on another machine, and carries its bytes.
#pragma once

#include <sys/types.h>

#include <string>

#include "conformance/os/descriptor.h"

namespace ibconform::remote {

// Unlike the programs under test it is not isolated, since it needs the user's keys, the network,
// and perhaps an adapter of this machine. Its standard error is ours.
class Peer {
 public:
  explicit Peer(const std::string& command);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  // Ends its input, upon which the agent frees all that it has made. Then it is killed.
  ~Peer();

  pid_t id() const { return id_; }
  Descriptor Socket() const;

 private:
  Descriptor socket_;
  Descriptor handle_;
  pid_t id_;
};

}  // namespace ibconform::remote
