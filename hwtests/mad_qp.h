// A UD QP with the Q_Key of QP1, from which the tester sends MADs and at which it gets them.
//
// The port's own QP1 would not do for a scripted peer. Its MAD layer changes the TID of a request,
// answers what no agent takes, and drops a response that it does not expect.
#pragma once

#include <infiniband/verbs.h>

#include <map>
#include <memory>

#include "conformance/spec/packet.h"
#include "hwtests/local_port.h"

namespace ibconform::hardware {

class MadQp {
 public:
  // In the default partition, of which the port must be a full member. Throws std::system_error.
  explicit MadQp(const LocalPort& port);

  Qpn number() const { return Qpn(qp_->qp_num); }
  // It turns readable when there is something to take.
  int descriptor() const { return channel_->fd; }

  // To QP1. Of the envelope, only the LIDs and the SL count.
  void Send(const spec::Envelope& envelope, ByteView mad);
  // Each with the headers that it must have had, but for any GRH.
  std::vector<spec::Packet> TakeArrivals();

 private:
  template <class Thing>
  using Owner = std::unique_ptr<Thing, int (*)(Thing*)>;

  void Start();
  ibv_sge PlaceOf(uint64_t slot);
  void PostReceive(uint64_t slot);
  void AwaitFreeSlot();
  ibv_ah* HandleFor(const spec::Envelope& envelope);

  const LocalPort& port_;
  Bytes memory_;
  Owner<ibv_context> context_;
  Owner<ibv_pd> pd_;
  Owner<ibv_mr> region_;
  Owner<ibv_comp_channel> channel_;
  Owner<ibv_cq> sends_;
  Owner<ibv_cq> receives_;
  std::map<std::array<unsigned, 3>, Owner<ibv_ah>> handles_;
  Owner<ibv_qp> qp_;
  uint64_t posted_ = 0;
  uint64_t completed_ = 0;
};

}  // namespace ibconform::hardware
