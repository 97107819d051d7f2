// The tester's part in `ibconform-on`: it runs a command in one guest for a program in another.
#pragma once

#include <list>

#include "conformance/agent/remote/remote_command.h"

namespace ibconform::remote {

class Relay {
 public:
  // Throws std::runtime_error if the node has no guest.
  using Directory = std::function<AgentLink&(const std::string& node)>;

  // Serves the programs in the guest at the end of `link`.
  Relay(AgentLink& link, Directory directory);

  // To start a command runs the fabric, so the fabric's own events cannot do the work.
  bool has_work() const { return !arrived_.empty(); }
  void Work();

 private:
  struct Caller {
    agent::Stream inbox;
    std::unique_ptr<RemoteCommand> command;
  };

  void Perform(int32_t number, Caller& caller, const agent::Message& request);
  void Tell(int32_t caller, const agent::Message& news) const;
  void HangUp(int32_t caller);

  Directory directory_;
  std::list<agent::Message> arrived_;
  Session session_;
  std::map<int32_t, Caller> callers_;
};

}  // namespace ibconform::remote
