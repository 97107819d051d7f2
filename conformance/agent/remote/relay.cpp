#include "conformance/agent/remote/relay.h"

#include <sys/wait.h>

namespace ibconform::remote {

Relay::Relay(AgentLink& link, Directory directory)
    : directory_(std::move(directory)),
      session_(link, [this](const agent::Message& news) { arrived_.push_back(news); }) {
  session_.Post({.kind = agent::Kind::kOpenRelay});
}

void Relay::Work() {
  for (; !arrived_.empty(); arrived_.pop_front()) {
    const int32_t number = arrived_.front().value;
    Caller& caller = callers_[number];
    caller.inbox.Append(arrived_.front().body);
    try {
      while (const auto request = caller.inbox.Take()) Perform(number, caller, *request);
    } catch (const std::exception& error) {
      const std::string line = std::string("ibconform-on: ") + error.what() + "\n";
      Tell(number, {.kind = agent::Kind::kOutput, .value = 2, .body = {line.begin(), line.end()}});
      Tell(number, {.kind = agent::Kind::kExit, .value = W_EXITCODE(2, 0)});
    }
    if (arrived_.front().body.empty()) HangUp(number);
  }
}

// The words of a kRun start with the node.
void Relay::Perform(int32_t number, Caller& caller, const agent::Message& request) {
  if (request.kind != agent::Kind::kRun) {
    if (caller.command) caller.command->Type(request.body);
    return;
  }
  const std::vector<std::string> words = agent::WordsIn(request.After<agent::Terminal>());
  if (words.size() < 3) throw agent::ProtocolError("there is no command");
  caller.command = std::make_unique<RemoteCommand>(directory_(words[0]), words[1],
                                                   std::vector(words.begin() + 2, words.end()),
                                                   std::bind_front(&Relay::Tell, this, number));
}

void Relay::Tell(int32_t caller, const agent::Message& news) const {
  agent::Stream stream;
  stream.Put(news);
  session_.Post(
      agent::Message{.kind = agent::Kind::kRelay, .value = caller}.AddBytes(stream.bytes()));
}

// A caller that is killed takes its command with it. What a command that has ended by itself has
// left in the background, such as a server, runs on.
void Relay::HangUp(int32_t caller) {
  const std::unique_ptr<RemoteCommand>& command = callers_.at(caller).command;
  if (!command || !command->ending()) callers_.erase(caller);
}

}  // namespace ibconform::remote
