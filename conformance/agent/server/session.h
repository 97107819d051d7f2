// A thing that the tester has opened: a MAD agent, a command, a user of the CM.
#pragma once

#include <poll.h>

#include <functional>
#include <memory>
#include <vector>

#include "conformance/agent/stream.h"

namespace ibconform::verbs {
class Device;
}

namespace ibconform::agent {

struct Description;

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

// Its errno and its text become the reply, as those of a std::system_error do.
struct Refused : std::runtime_error {
  Refused(int its_error, const std::string& cause) : std::runtime_error(cause), error(its_error) {}
  int error;
};

// A request that cannot be performed throws.
class Session {
 public:
  virtual ~Session() = default;

  // Returns the body of the reply.
  virtual Bytes Handle(const Message& request) = 0;
  virtual std::vector<pollfd> Awaited() const { return {}; }
  virtual void OnReady(int /*descriptor*/) {}
};

std::unique_ptr<Session> RunCommand(const Message& request, Outlet outlet);
std::unique_ptr<Session> OpenRelay(Outlet outlet);
std::unique_ptr<Session> ServeVerbs(std::shared_ptr<verbs::Device> device);
// With no device's name, it is the machine's first.
std::unique_ptr<Session> OpenMads(const std::string& device, const Message& request, Outlet outlet);
std::unique_ptr<Session> OpenConnections(Outlet outlet);
std::unique_ptr<Session> OpenInterface(const Message& request, Outlet outlet);
std::unique_ptr<Session> OpenNic(const Message& request, Outlet outlet);
std::unique_ptr<Session> OpenDescription(const std::string& name,
                                         std::function<void(Description&)> add_software);

}  // namespace ibconform::agent
