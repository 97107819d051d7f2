// The agent's end of the protocol: it keeps the sessions, and answers each request.
#pragma once

#include <functional>
#include <map>

#include "conformance/agent/server/session.h"

namespace ibconform::agent {

class Agent {
 public:
  // Gets each request whose handle has no session. It returns the session that the request opens,
  // or null if it has done all there is to do.
  using Opener = std::function<std::unique_ptr<Session>(const Message& request, Outlet outlet)>;

  explicit Agent(Opener open) : open_(std::move(open)) {}

  // Throws ProtocolError if the inbox has no messages of our version.
  void HandleRequests();
  // Serves the sessions that become ready in this time. Returns whether `also` is readable.
  bool Wait(Duration limit, int also = -1);
  // Does both until the stream ends, or has been silent for longer than the peer has said it would.
  // Throws as HandleRequests does, once the peer has been told.
  void Serve(int input, int output);

  Stream inbox;
  Stream outbox;

 private:
  Bytes Handle(const Message& request);
  void Flush(int output);

  Opener open_;
  std::optional<Duration> longest_silence_;
  std::map<uint32_t, std::unique_ptr<Session>> sessions_;
};

}  // namespace ibconform::agent
