// QP0 or QP1 of a port, with its buffers. The driver writes the headers of their packets itself.
#pragma once

#include "reference/mthca/port.h"
#include "reference/mthca/queue_pair.h"

namespace ib::mthca {

class SpecialQp {
 public:
  static constexpr uint32_t kSends = 64;
  static constexpr uint32_t kReceives = 512;

  // Brings the QP to RTS, with all its receives posted.
  SpecialQp(Adapter& adapter, const Port& port, Qpn queue, CompletionQueue& cq);

  Qpn queue() const { return queue_; }
  bool Owns(const Completion& completion) const { return completion.qp == qp_.number(); }

  // Returns false if the port has no such P_Key or GID, or if too many MADs are waiting.
  bool Send(const access::Message& mad);
  // Returns the MAD, if one was received.
  std::optional<access::Message> OnCompletion(const Completion& completion);

 private:
  MadPacketHeaders HeadersTo(const access::Address& to);
  void SendWaiting();
  void PostReceive(uint64_t slot);
  access::Message MessageOf(const Completion& completion) const;

  const Port& port_;
  Qpn queue_;
  Buffer slots_;  // The receives' come first.
  QueuePair qp_;
  std::deque<std::pair<MadPacketHeaders, Bytes>> waiting_;
  uint32_t packets_ = 0;
  uint32_t sends_posted_ = 0;
};

}  // namespace ib::mthca
