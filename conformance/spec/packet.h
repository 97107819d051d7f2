// InfiniBand's framing of a transport packet: an LRH and perhaps a GRH before it, and the ICRC and
// the VCRC after it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "conformance/spec/record.h"
#include "conformance/spec/routing_headers.h"
#include "conformance/spec/transport_packet.h"

namespace ibconform::spec {

// The header fields that address a packet, of both layers.
struct Envelope {
  Lid source{};
  Lid destination{};
  uint8_t vl = 0;
  uint8_t sl = 0;
  std::optional<GlobalRoute> global{};
  uint8_t opcode = kUdSendOnly;
  PKey pkey = kDefaultPKey;
  Qpn destination_qp{};
  Psn psn{};
  Qpn source_qp{};    // Of a datagram.
  uint32_t qkey = 0;  // Of a datagram.
};

// The envelope of an answer: the same route and keys, the other way.
Envelope Reversed(const Envelope& request);

class Packet {
 public:
  static constexpr size_t kIcrcSize = 4;
  static constexpr size_t kVcrcSize = 2;

  Packet(const RoutingHeaders& routing, const TransportFields& transport);
  // Builds a correct packet. A DETH is added for the UD opcodes. `more_headers` follow it.
  Packet(const Envelope& envelope, ByteView payload, ByteView more_headers = {});
  // Takes bytes as they stand, right or wrong, CRCs included.
  explicit Packet(Bytes bytes) : bytes_(std::move(bytes)), crcs_(Crcs::kAsGiven) {}

  // Whether the packet has a BTH, and is long enough for its headers, padding and CRCs. All
  // accessors of headers and payload require this.
  bool HasHeaders() const;
  // Whether the lengths in the LRH and GRH are the true ones.
  bool LengthsAgree() const;

  size_t size() const { return bytes_.size(); }
  bool is_global() const { return Read(bytes_, lrh::kLnh) == 3; }
  bool is_datagram() const { return transport().is_datagram(); }
  bool is_smp() const { return is_mad() && destination_qp() == kSmiQp; }
  bool is_mad() const { return transport().is_mad(); }

  Lid source() const { return Lid(Read(bytes_, lrh::kSlid)); }
  Lid destination() const { return Lid(Read(bytes_, lrh::kDlid)); }
  uint8_t vl() const { return static_cast<uint8_t>(Read(bytes_, lrh::kVl)); }
  uint8_t sl() const { return static_cast<uint8_t>(Read(bytes_, lrh::kSl)); }
  uint8_t opcode() const { return transport().opcode(); }
  PKey pkey() const { return transport().pkey(); }
  Qpn destination_qp() const { return transport().destination_qp(); }
  Envelope envelope() const;

  TransportPacket transport() const {
    return TransportPacket(View(BthOffset(), size() - BthOffset() - kCrcsSize));
  }
  ByteView lrh() const { return View(0, lrh::kLayout.bytes); }
  ByteView grh() const { return View(lrh::kLayout.bytes, grh::kLayout.bytes); }
  ByteView bth() const { return View(BthOffset(), bth::kLayout.bytes); }
  ByteView deth() const { return View(BthOffset() + bth::kLayout.bytes, deth::kLayout.bytes); }
  // What follows the BTH and any DETH, without padding and CRCs.
  ByteView payload() const { return transport().payload(); }
  // The payload as a record, in the MAD format of its class.
  Record mad() const;

  // Changes as a sender or a switch makes them: the CRCs follow.
  void SetInLrh(const Field& field, uint64_t value) {
    Write(bytes_, field, value);
    crcs_ = Crcs::kPending;
  }
  void SetInBth(const Field& field, uint64_t value);
  std::span<uint8_t> EditPayload();
  // Changes as a bad cable makes them: the CRCs stay as they were.
  void FlipBit(size_t bit);

  // The bytes on the wire. A switch changes a directed-route SMP at every hop and few packets are
  // ever captured, so CRCs are computed only when somebody looks.
  ByteView bytes() const;
  bool IcrcIsRight() const;
  bool VcrcIsRight() const;

 private:
  static constexpr size_t kCrcsSize = kIcrcSize + kVcrcSize;
  enum class Crcs : uint8_t { kPending, kRight, kAsGiven };

  ByteView View(size_t offset, size_t size) const { return ByteView(bytes_).subspan(offset, size); }
  size_t BthOffset() const { return lrh::kLayout.bytes + (is_global() ? grh::kLayout.bytes : 0); }

  mutable Bytes bytes_;
  mutable Crcs crcs_ = Crcs::kPending;
};

}  // namespace ibconform::spec
