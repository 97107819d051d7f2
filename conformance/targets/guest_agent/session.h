// A thing that the tester has opened: a MAD agent, a command, a user of the CM.
#pragma once

#include <poll.h>

#include <memory>
#include <vector>

#include "conformance/targets/guest_agent/protocol.h"

namespace ibconform::agent {

// Where a session's news goes.
class Outlet {
 public:
  Outlet(Stream& stream, uint32_t handle) : stream_(stream), handle_(handle) {}

  void Tell(Message message) const {
    message.handle = handle_;
    stream_.Put(message);
  }

 private:
  Stream& stream_;
  uint32_t handle_;
};

// What is refused throws std::system_error, whose code goes into the reply.
class Session {
 public:
  virtual ~Session() = default;

  // Returns the body of the reply.
  virtual Bytes Handle(const Message& request) = 0;
  virtual std::vector<pollfd> Awaited() const = 0;
  virtual void OnReady(int descriptor) = 0;
};

std::unique_ptr<Session> RunCommand(const Message& request, Outlet outlet);
std::unique_ptr<Session> OpenMads(const Message& request, Outlet outlet);
std::unique_ptr<Session> OpenConnections(Outlet outlet);
std::unique_ptr<Session> OpenInterface(const Message& request, Outlet outlet);

}  // namespace ibconform::agent
