#include "conformance/agent/remote/agent_link.h"

namespace ibconform::remote {
namespace {

// Closing a device may wait for the timeouts of all that is under way on it.
constexpr Duration kLongestRequest = 600s;

}  // namespace

void AgentLink::Post(const agent::Message& request) {
  if (loss_ || retired_) return;
  outbox_.Put(request);
  ++requests_;
  OnPosted();
}

agent::Message AgentLink::Call(const agent::Message& request) {
  Post(request);
  awaited_ = requests_;
  if (!scheduler_.RunUntil([&] { return loss_ || replies_ >= awaited_; }, kLongestRequest))
    Lose("the agent does not answer");
  return loss_ || retired_ ? agent::Message{.value = ENOTCONN} : std::move(reply_);
}

void AgentLink::Deliver() try {
  while (std::optional<agent::Message> message = loss_ ? std::nullopt : inbox_.Take()) {
    if (message->kind == agent::Kind::kReply) {
      if (++replies_ > requests_)
        throw agent::ProtocolError("the agent answers what nobody has asked");
      if (replies_ == awaited_) reply_ = std::move(*message);
    } else if (const auto found = listeners_.find(message->handle); found != listeners_.end()) {
      if (!found->second)
        throw agent::ProtocolError("the agent has news of a session that has none");
      found->second(*message);
    }
  }
} catch (const agent::ProtocolError& error) {
  Lose(error.what());
}

void AgentLink::Lose(const std::string& reason) {
  if (!loss_) loss_ = reason;
}

Session::Session(AgentLink& link, std::function<void(const agent::Message&)> listener)
    : link_(link), handle_(++link.last_handle_) {
  link.listeners_.emplace(handle_, std::move(listener));
}

// It does not wait: the handlers of a test that is ending may refer to what is gone already.
Session::~Session() {
  link_.listeners_.erase(handle_);
  Post({.kind = agent::Kind::kClose});
}

agent::Message Session::Call(agent::Message request) const {
  request.handle = handle_;
  return link_.Call(request);
}

void Session::Post(agent::Message request) const {
  request.handle = handle_;
  link_.Post(request);
}

}  // namespace ibconform::remote
