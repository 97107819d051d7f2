// The adapter for the length of one test, on the wall clock.
#pragma once

#include "conformance/agent/remote/peer.h"
#include "conformance/agent/remote/socket_link.h"
#include "conformance/targets/hosts/wire/interface.h"

namespace ibconform::wire {

class WiredAdapter : public roce::Adapter {
 public:
  // `on_idle` is called once the agent has closed all, and has nothing more to say.
  WiredAdapter(fabric::Scheduler& scheduler, const remote::Peer& peer, const Interface& interface,
               const roce::Wiring& wiring, std::function<void()> on_idle);
  ~WiredAdapter() override { link_.scheduler().Unwatch(socket_.get()); }

  const roce::Wiring& wiring() const override { return wiring_; }
  remote::AgentLink& link() override { return link_; }
  void Send(ByteView frame) override;
  // Throws std::runtime_error if the peer or the wire was lost, which says nothing of the adapter.
  std::optional<std::string> Finish() override;

 private:
  void TakeFrames();

  const roce::Wiring& wiring_;
  std::function<void()> on_idle_;
  remote::SocketLink link_;
  Descriptor socket_;
  Duration wall_clock_ahead_;
  std::string wire_trouble_;
};

}  // namespace ibconform::wire
