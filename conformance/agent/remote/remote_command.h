// A command that the agent runs.
#pragma once

#include <vector>

#include "conformance/agent/remote/agent_link.h"
#include "conformance/os/ending.h"

namespace ibconform::remote {

class RemoteCommand {
 public:
  // Gets each kOutput, and then the kExit.
  using Sink = std::function<void(const agent::Message& news)>;

  // It starts in `folder`. Destroying this kills its process group.
  RemoteCommand(AgentLink& link, const std::string& folder,
                const std::vector<std::string>& arguments, Sink sink,
                agent::Terminal terminal = {});

  // An empty text ends the input.
  void Type(ByteView input) const;
  const std::optional<os::Ending>& ending() const { return ending_; }

 private:
  void OnNews(const agent::Message& news);

  Sink sink_;
  std::optional<os::Ending> ending_;
  Session session_;
};

struct ScriptResult {
  bool succeeded = false;
  std::string output;
  std::string errors;  // Only their start, if they are many.
};

// Runs the fabric until the shell script has ended, or the time is over.
ScriptResult RunScript(AgentLink& link, const std::string& script, Duration limit = 60s);

}  // namespace ibconform::remote
