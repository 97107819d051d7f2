#include "conformance/agent/remote/remote_command.h"

namespace ibconform::remote {
namespace {

constexpr size_t kErrorsKept = size_t{16} * 1024;

}  // namespace

RemoteCommand::RemoteCommand(AgentLink& link, const std::string& folder,
                             const std::vector<std::string>& arguments, Sink sink,
                             agent::Terminal terminal)
    : sink_(std::move(sink)), session_(link, std::bind_front(&RemoteCommand::OnNews, this)) {
  agent::Message request{.kind = agent::Kind::kRun};
  request.Add(terminal).AddWord(folder);
  for (const std::string& argument : arguments) request.AddWord(argument);
  const int error = session_.Call(request).value;
  if (error && !link.loss())
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments.at(0));
}

void RemoteCommand::Type(ByteView input) const {
  session_.Post(agent::Message{.kind = agent::Kind::kInput}.AddBytes(input));
}

void RemoteCommand::OnNews(const agent::Message& news) {
  if (news.kind == agent::Kind::kExit) ending_.emplace(news.value);
  sink_(news);
}

ScriptResult RunScript(AgentLink& link, const std::string& script, Duration limit) {
  ScriptResult result;
  const RemoteCommand shell(link, "/", {"busybox", "sh", "-ec", script},
                            [&](const agent::Message& news) {
                              (news.value == 1 ? result.output : result.errors)
                                  .append(news.body.begin(), news.body.end());
                              result.errors.resize(std::min(result.errors.size(), kErrorsKept));
                            });
  shell.Type({});
  link.scheduler().RunUntil([&] { return shell.ending() || link.loss(); }, limit);
  result.succeeded = shell.ending() && shell.ending()->is_success();
  return result;
}

}  // namespace ibconform::remote
