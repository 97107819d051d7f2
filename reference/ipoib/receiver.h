// The receive buffers of an interface: those of its datagram QP, and those that its connections
// share.
#pragma once

#include "reference/ipoib/services.h"

namespace ib::ipoib {

// What a completed receive holds. It is valid until its buffer is posted again.
struct Incoming {
  std::span<uint8_t> frame;  // An Ethernet frame, whose addresses are yet to be filled in.
  std::optional<Gid> source_gid{};
  bool to_group = false;
};

class Receiver {
 public:
  static constexpr size_t kDatagramBuffers = 256;
  static constexpr size_t kSharedBuffers = 64;

  Receiver(Services& services, Qpn datagram_qp, bool connected_mode);

  // Nothing if the receive has failed, or is too short for an IPoIB header.
  std::optional<Incoming> Open(const Arrival& arrival) const;
  void Post(uint64_t id);

 private:
  void AddBuffers(size_t count, size_t size);

  Services& services_;
  Qpn datagram_qp_;
  std::vector<std::span<uint8_t>> buffers_;  // By a receive's id. The datagram QP's come first.
};

}  // namespace ib::ipoib
