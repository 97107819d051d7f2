// Carries MADs between two ends, 0 and 1, in whatever way the input chooses.
#pragma once

#include <deque>
#include <functional>

#include "fuzz/input.h"
#include "reference/access/message.h"

namespace ibconform::fuzz {

class LossyLink {
 public:
  using Receiver = std::function<void(unsigned end, const ib::access::Message& mad)>;

  explicit LossyLink(Receiver receiver) : receiver_(std::move(receiver)) {}

  static ib::access::Address AddressOf(unsigned end) {
    return {.lid = ib::Lid{1} + end, .qpn = ib::kGsiQp};
  }

  void Send(unsigned from, Bytes mad);
  // Delivers, drops, repeats, delays or changes the oldest MAD.
  void Meddle(Input& input);
  // Also what the ends send in answer.
  void DeliverAll();
  // Whether each MAD that arrived was one that the other end had sent.
  bool is_honest() const { return honest_; }

 private:
  struct Flight {
    unsigned from;
    Bytes mad;
  };

  Flight TakeOldest();
  void Deliver(const Flight& flight);

  Receiver receiver_;
  std::deque<Flight> flights_;
  bool honest_ = true;
};

}  // namespace ibconform::fuzz
