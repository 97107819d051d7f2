// One open rdma_cm device of the agent's kernel.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/harness/rdma_cm.h"

namespace ibconform::remote {

// `pointer_at` is where the command has its one pointer: to `data`, or to room for the response.
template <class Command>
agent::Message CmRequest(uint32_t code, const Command& command, uint16_t response_size = 0,
                         uint32_t pointer_at = 0, ByteView data = {}) {
  const agent::CmCall call{{code, sizeof command, response_size}, pointer_at};
  return agent::Message{.kind = agent::Kind::kCm}.Add(call).Add(command).AddBytes(data);
}

// Returns its size.
uint16_t CopyAddress(const Bytes& address, __kernel_sockaddr_storage& into);

class RdmaCmChannel : public rdma::Channel {
 public:
  using Watcher = std::function<void(const rdma_ucm_event_resp& event)>;

  RdmaCmChannel(AgentLink& link, Watcher watcher);

  // For commands that the interface lacks. Must makes it a precondition that one is taken.
  bool Try(const agent::Message& request) const { return session_.Call(request).value == 0; }
  agent::Message Must(const agent::Message& request) const;
  void Post(const agent::Message& request) const { session_.Post(request); }
  // `qp_type` is of enum ib_qp_type, and counts only in RDMA_PS_IB.
  rdma::Id Create(uint16_t space, uint8_t qp_type);
  // Takes a REP or a SIDR_REP, or else sends the RTU.
  bool Accept(rdma::Id id, const rdma_ucm_conn_param& parameters, const rdma::Ece& ece);

  rdma::Id Create(rdma::PortSpace space) override;
  void Destroy(rdma::Id id) override;
  bool Set(rdma::Id id, rdma::Option option, uint8_t value) override;
  bool Bind(rdma::Id id, const rdma::Endpoint& own) override;
  bool Listen(rdma::Id id) override;
  bool ResolveAddress(rdma::Id id, const rdma::Endpoint& peer, Duration timeout) override;
  bool ResolveRoute(rdma::Id id, Duration timeout) override;
  bool Connect(rdma::Id id, const rdma::Offer& offer) override;
  bool Accept(rdma::Id id, const rdma::Offer& offer) override;
  bool Establish(rdma::Id id) override;
  bool NotifyOfTraffic(rdma::Id id) override;
  std::optional<rdma::Membership> Join(rdma::Id id, const Gid& group_ip, bool only_sends) override;
  void Leave(rdma::Membership membership) override;
  rdma::Route RouteOf(rdma::Id id) override;
  std::optional<verbs::QpAttributes> AttributesFor(rdma::Id id, verbs::QpState state) override;
  const std::deque<rdma::Event>& events() override { return events_; }

 private:
  // The kernel gives each event the number that we have chosen for its owner.
  struct Owner {
    rdma::Id id = 0;
    bool has_datagrams = false;
  };

  uint64_t Enter(const Owner& owner);
  agent::Message Query(rdma::Id id, uint32_t option, uint16_t size) const;
  void OnNews(const agent::Message& news);

  Watcher watcher_;
  std::map<uint64_t, Owner> owners_;
  std::deque<rdma::Event> events_;
  Session session_;
};

}  // namespace ibconform::remote
