#include "conformance/targets/hosts/wire/wired_adapter.h"

#include <sys/socket.h>

#include <cstring>

#include "conformance/harness/recorder.h"

namespace ibconform::wire {

WiredAdapter::WiredAdapter(fabric::Scheduler& scheduler, const remote::Peer& peer,
                           const Interface& interface, const roce::Wiring& wiring,
                           std::function<void()> on_idle)
    : wiring_(wiring),
      on_idle_(std::move(on_idle)),
      link_(scheduler, peer.Socket()),
      socket_(interface.OpenSocket()),
      wall_clock_ahead_(std::chrono::steady_clock::now() - scheduler.now()) {
  scheduler.Watch(socket_.get(), [this] { TakeFrames(); });
}

void WiredAdapter::Send(ByteView frame) {
  if (send(socket_.get(), frame.data(), frame.size(), 0) < 0) wire_trouble_ = std::strerror(errno);
}

// The fabric's clock may lag while this process waits for a processor. A frame must not seem to
// have come earlier than it did, or a timer would look too short.
void WiredAdapter::TakeFrames() {
  std::array<uint8_t, 16384> frame;
  const ssize_t size = recv(socket_.get(), frame.data(), frame.size(), MSG_DONTWAIT);
  if (size < 0 && errno != EAGAIN) wire_trouble_ = std::strerror(errno);
  if (size > 0)
    on_frame(ByteView(frame).first(size), std::chrono::steady_clock::now() - wall_clock_ahead_);
}

std::optional<std::string> WiredAdapter::Finish() {
  link_.Call({.kind = agent::Kind::kCloseAll});
  if (!link_.loss()) on_idle_();
  if (!link_.loss() && wire_trouble_.empty()) return std::nullopt;
  harness::Recorder::Current().ForgetFindings();
  throw std::runtime_error(link_.loss() ? "the peer was lost: " + *link_.loss()
                                        : "the wire was lost: " + wire_trouble_);
}

}  // namespace ibconform::wire
