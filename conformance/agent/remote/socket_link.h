// An agent at the other end of a stream socket.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/os/descriptor.h"

namespace ibconform::remote {

// It makes the fabric follow the wall clock.
class SocketLink : public AgentLink {
 public:
  SocketLink(fabric::Scheduler& scheduler, Descriptor socket);
  ~SocketLink() override { scheduler().Unwatch(socket_.get()); }

 private:
  void OnPosted() override { Watch(); }
  void Watch();
  void Exchange();

  Descriptor socket_;
};

}  // namespace ibconform::remote
