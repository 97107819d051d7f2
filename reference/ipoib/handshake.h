// What IPoIB puts into the messages of the CM (RFC 4755, 3.5 and 6).
#pragma once

#include "reference/ipoib/frames/addresses.h"
#include "reference/wire/cm.h"
#include "reference/wire/path_record.h"

namespace ib::ipoib {

// The first byte of a service id. Linux has the RFC's bit in another place, and knows only its own
// [ipoib.service-id-block].
enum class Dialect : uint8_t { kRfc = 0x01, kLinux = 0x10 };

// The datagram QP tells the interfaces of one port apart [ipoib.service-id].
constexpr wire::ServiceId ServiceIdOf(Dialect dialect, Qpn datagram_qp) {
  return wire::ServiceId{uint64_t{Raw(dialect)} << 56 | Raw(datagram_qp)};
}
constexpr Dialect DialectOf(wire::ServiceId service) {
  return static_cast<Dialect>(Raw(service) >> 56);
}

constexpr bool LeavesSubnet(const wire::PathTraits& path) { return path.hop_limit > 1; }

// The private data of each message that sets a connection up or refuses it.
struct PrivateData {
  static constexpr size_t kSize = 8;

  Qpn datagram_qp{};
  uint32_t receive_mtu = 0;  // It counts the IPoIB header.

  void Transfer(wire::Codec& codec);
};

template <class Message>
Message With(const PrivateData& private_data, Message message) {
  wire::EncodeInto(message.private_data, private_data);
  return message;
}

// These lack the private data.
wire::Req ReqFor(const wire::PathRecord& path, wire::ServiceId service,
                 wire::TransportServiceType transport, Qpn qp, Psn psn);
wire::Rep RepFor(const wire::Req& request, Qpn qp);

}  // namespace ib::ipoib
