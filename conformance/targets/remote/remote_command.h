// A command that the agent runs.
#pragma once

#include <vector>

#include "conformance/targets/remote/agent_link.h"

namespace ibconform::remote {

class RemoteCommand {
 public:
  // `stream` is 1 or 2.
  using Sink = std::function<void(int stream, std::string_view text)>;

  // It starts in `folder`. Destroying this kills its process group.
  RemoteCommand(AgentLink& link, const std::string& folder,
                const std::vector<std::string>& arguments, Sink sink,
                agent::Terminal terminal = {});

  // An empty text ends the input.
  void Type(ByteView input) const;
  // As from waitpid, once it has ended.
  const std::optional<int>& status() const { return status_; }

 private:
  void OnNews(const agent::Message& news);

  Sink sink_;
  std::optional<int> status_;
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
