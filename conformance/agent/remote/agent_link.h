// The tester's end of its talk with `ibconform-agent`.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "conformance/agent/stream.h"
#include "conformance/fabric/scheduler.h"

namespace ibconform::remote {

class AgentLink {
 public:
  virtual ~AgentLink() = default;

  fabric::Scheduler& scheduler() const { return scheduler_; }

  // Runs the fabric until the reply comes. If the agent is gone, its value is ENOTCONN.
  agent::Message Call(const agent::Message& request);
  // Does not wait, so the fabric's own events may use it.
  void Post(const agent::Message& request);

  // Why the agent is gone, if it should not be.
  const std::optional<std::string>& loss() const { return loss_; }

 protected:
  explicit AgentLink(fabric::Scheduler& scheduler) : scheduler_(scheduler) {}

  agent::Stream& outbox() { return outbox_; }
  agent::Stream& inbox() { return inbox_; }
  bool has_unsent_requests() const { return !outbox_.bytes().empty(); }
  // There is something new in the outbox.
  virtual void OnPosted() {}
  // Hands out what is in the inbox. An agent that breaks the protocol is lost.
  void Deliver();
  // Only the first reason is kept.
  void Lose(const std::string& reason);
  // The agent is no longer ours. Sessions may still end, but it is not told.
  void Retire() { retired_ = true; }

 private:
  friend class Session;

  fabric::Scheduler& scheduler_;
  agent::Stream outbox_;
  agent::Stream inbox_;
  uint64_t requests_ = 0;
  uint64_t replies_ = 0;
  uint64_t awaited_ = 0;
  agent::Message reply_;
  uint32_t last_handle_ = 0;
  std::map<uint32_t, std::function<void(const agent::Message&)>> listeners_;
  std::optional<std::string> loss_;
  bool retired_ = false;
};

// A handle, with which the first request opens something in the agent. That ends when this does.
class Session {
 public:
  Session(AgentLink& link, std::function<void(const agent::Message& news)> listener);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  agent::Message Call(agent::Message request) const;
  void Post(agent::Message request) const;

 private:
  AgentLink& link_;
  uint32_t handle_;
};

}  // namespace ibconform::remote
