// One open /dev/infiniband/umadN: what Linux's ib_umad does, on the reference access layer.
#pragma once

#include <deque>
#include <map>

#include "conformance/os/descriptor.h"
#include "conformance/targets/bridge/protocol.h"
#include "conformance/targets/stack/port_stack.h"

namespace ibconform::bridge {

class MadDevice : private ib::access::Agent {
 public:
  // Calls `on_backlog` with whether messages wait for room in the socket, when that changes.
  MadDevice(targets::PortStack& stack, int socket, std::function<void(bool)> on_backlog);
  ~MadDevice() override;

  // For a program on the virtual clock, which must get its messages only as a turn begins. From now
  // on they wait for Deliver, and `on_held` is called while any do.
  void HoldBack(std::function<void()> on_held) { on_held_ = std::move(on_held); }
  void Deliver();

  // Does what the socket is ready for. Returns false once the program has closed it.
  bool Serve();

 private:
  struct Queued {
    Frame frame;
    Bytes body;
    Descriptor attached;
  };

  void Handle(const Frame& frame, ByteView body, const Descriptor& attached);
  int32_t Register(ByteView request);
  int32_t Unregister(uint32_t number);
  void Send(const ib_user_mad_hdr& header, Bytes bytes);

  void OnMessage(ib::access::AgentId id, const ib::access::Message& message, Instant now) override;
  void OnNoResponse(ib::access::AgentId id, const ib::access::Message& request,
                    Instant now) override;
  void PassUp(ib::access::AgentId id, const ib::access::Message& message, uint32_t status);
  void Flush();

  targets::PortStack& stack_;
  int socket_;
  std::function<void(bool)> on_backlog_;
  std::function<void()> on_held_;
  std::map<uint32_t, ib::access::AgentId> agents_;  // By the number that the program knows.
  std::deque<Queued> backlog_;
  bool blocked_ = false;
};

}  // namespace ibconform::bridge
