// The transport layer's part of a packet: from the BTH to the end of the padding. It is the same
// in any framing, which adds routing headers before it and CRCs after it.
#pragma once

#include <span>

#include "conformance/spec/codes.h"
#include "conformance/spec/layouts/packet.h"

namespace ibconform::spec {

inline constexpr uint8_t kUdSendOnly = 0x64;

constexpr bool HasDeth(uint8_t opcode) { return (opcode & 0xE0) == (kUdSendOnly & 0xE0); }

constexpr size_t HeaderSizeOf(uint8_t opcode) {
  return bth::kLayout.bytes + (HasDeth(opcode) ? deth::kLayout.bytes : 0);
}

// One that is yet to be written. A framing writes it straight into its frame, so that the payload
// is copied once.
struct TransportFields {
  uint8_t opcode = kUdSendOnly;
  bool solicited = false;
  bool migrated = false;
  bool ack_request = false;
  PKey pkey = kDefaultPKey;
  Qpn destination_qp{};
  Psn psn{};
  Qpn source_qp{};          // Of a datagram.
  uint32_t qkey = 0;        // Of a datagram.
  ByteView more_headers{};  // They follow the BTH and any DETH.
  ByteView payload{};

  size_t size() const;
  void AppendTo(Bytes& frame) const;
};

// One that lies in a frame, which must outlive it.
class TransportPacket {
 public:
  explicit TransportPacket(ByteView bytes) : bytes_(bytes) {}

  // Whether it is long enough for its headers and padding. All accessors require this.
  bool HasHeaders() const;

  bool is_datagram() const { return HasDeth(opcode()); }
  // A 256-byte datagram from or to QP0 or QP1.
  bool is_mad() const;

  uint8_t opcode() const { return static_cast<uint8_t>(Read(bytes_, bth::kOpcode)); }
  PKey pkey() const { return PKey(Read(bytes_, bth::kPKey)); }
  Qpn destination_qp() const { return Qpn(Read(bytes_, bth::kDestinationQp)); }
  Psn psn() const { return Psn(Read(bytes_, bth::kPsn)); }

  ByteView bth() const { return bytes_.first(bth::kLayout.bytes); }
  ByteView deth() const { return bytes_.subspan(bth::kLayout.bytes, deth::kLayout.bytes); }
  // What follows the BTH and any DETH, without padding.
  ByteView payload() const {
    const size_t offset = HeaderSizeOf(opcode());
    return bytes_.subspan(offset, bytes_.size() - offset - Read(bytes_, bth::kPadCount));
  }

 private:
  ByteView bytes_;
};

}  // namespace ibconform::spec
