// What the two halves of a queue pair share.
#pragma once

#include "conformance/fabric/scheduler.h"
#include "conformance/transport/headers.h"

namespace ibconform::transport {

struct Context {
  fabric::Scheduler& scheduler;
  Link& link;
  ChannelAdapter& device;
  Attributes attributes{};
  State state = State::kReset;

  bool is_reliable() const { return attributes.service == Service::kRc; }
  bool is_connected() const { return is_reliable() || attributes.service == Service::kUc; }

  void SendToPeer(const Headers& headers) const {
    SendTo(attributes.path, attributes.remote_qp, 0, headers);
  }
  void SendTo(const Path& path, Qpn remote_qp, uint32_t qkey, const Headers& headers) const;

  // Whether all of the buffer may be used in this way.
  bool Allows(const Buffer& buffer, Access access) const;
  // These move bytes that lie within the buffer. False if its keys do not allow it.
  bool Gather(const Buffer& buffer, uint64_t offset, std::span<uint8_t> into) const;
  bool Scatter(const Buffer& buffer, uint64_t offset, ByteView from) const;

  // A completion queue that cannot take an entry puts the queue pair in error.
  void Complete(const SendRequest& request, Status status);
  void Complete(const Arrival& arrival);

 private:
  void LoseCompletion();
};

// Atomics work on memory in the byte order of the host, which is little-endian.
std::array<uint8_t, 8> InHostOrder(uint64_t value);
uint64_t FromHostOrder(const std::array<uint8_t, 8>& bytes);

}  // namespace ibconform::transport
