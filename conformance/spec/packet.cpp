#include "conformance/spec/packet.h"

#include <algorithm>

#include "conformance/spec/classes.h"
#include "conformance/spec/crc.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::spec {
namespace {

constexpr uint8_t kIbaTransport = 0x1B;

uint32_t LoadLowByteFirst(ByteView bytes) {
  uint32_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | bytes[i];
  return value;
}

void StoreLowByteFirst(std::span<uint8_t> bytes, uint32_t value) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(value >> (8 * i));
}

// Fills in a GRH at the start of `rest`, which reaches to the end of the packet.
void WriteGrh(std::span<uint8_t> rest, const GlobalRoute& route) {
  // The other two versions, in the LRH and the BTH, stay zero [transport.header-versions].
  Write(rest, grh::kIpVersion, 6);
  Write(rest, grh::kTrafficClass, route.traffic_class);
  Write(rest, grh::kFlowLabel, route.flow_label);
  Write(rest, grh::kPayloadLength, rest.size() - grh::kLayout.bytes - Packet::kVcrcSize);
  Write(rest, grh::kNextHeader, kIbaTransport);
  Write(rest, grh::kHopLimit, route.hop_limit);
  Write(rest, grh::kSgid, route.source);
  Write(rest, grh::kDgid, route.destination);
}

}  // namespace

Envelope Reversed(const Envelope& request) {
  Envelope answer = request;
  std::swap(answer.source, answer.destination);
  std::swap(answer.source_qp, answer.destination_qp);
  if (answer.global) std::swap(answer.global->source, answer.global->destination);
  return answer;
}

Packet::Packet(const RoutingHeaders& routing, const TransportFields& transport) {
  const size_t bth_offset = lrh::kLayout.bytes + (routing.global ? grh::kLayout.bytes : 0);
  const size_t size = bth_offset + transport.size() + kCrcsSize;
  bytes_.reserve(size);
  bytes_.resize(bth_offset);
  transport.AppendTo(bytes_);
  bytes_.resize(size);

  // The length counts words, without the VCRC [transport.lengths]. What is not written here stays
  // zero [transport.other-reserved-bits].
  Write(bytes_, lrh::kVl, routing.vl);
  Write(bytes_, lrh::kSl, routing.sl);
  Write(bytes_, lrh::kLnh, routing.global ? 3 : 2);
  Write(bytes_, lrh::kDlid, routing.destination);
  Write(bytes_, lrh::kPacketLength, (size - kVcrcSize) / 4);
  Write(bytes_, lrh::kSlid, routing.source);
  if (routing.global) WriteGrh(std::span(bytes_).subspan(lrh::kLayout.bytes), *routing.global);
}

Packet::Packet(const Envelope& envelope, ByteView payload, ByteView more_headers)
    : Packet(RoutingHeaders{envelope.source, envelope.destination, envelope.vl, envelope.sl,
                            envelope.global},
             TransportFields{.opcode = envelope.opcode,
                             .pkey = envelope.pkey,
                             .destination_qp = envelope.destination_qp,
                             .psn = envelope.psn,
                             .source_qp = envelope.source_qp,
                             .qkey = envelope.qkey,
                             .more_headers = more_headers,
                             .payload = payload}) {}

bool Packet::HasHeaders() const {
  if (size() < lrh::kLayout.bytes || Read(bytes_, lrh::kLnh) < 2) return false;
  return size() >= BthOffset() + kCrcsSize && transport().HasHeaders();
}

bool Packet::LengthsAgree() const {
  const size_t counted = size() - kVcrcSize;
  if (Read(bytes_, lrh::kPacketLength) * 4 != counted) return false;
  return !is_global() || Read(grh(), grh::kPayloadLength) == counted - BthOffset();
}

Envelope Packet::envelope() const {
  Envelope envelope{.source = source(),
                    .destination = destination(),
                    .vl = vl(),
                    .sl = sl(),
                    .opcode = opcode(),
                    .pkey = pkey(),
                    .destination_qp = destination_qp(),
                    .psn = transport().psn()};
  if (is_global()) {
    envelope.global = {.source = ReadGid(grh(), grh::kSgid),
                       .destination = ReadGid(grh(), grh::kDgid),
                       .traffic_class = static_cast<uint8_t>(Read(grh(), grh::kTrafficClass)),
                       .flow_label = static_cast<uint32_t>(Read(grh(), grh::kFlowLabel)),
                       .hop_limit = static_cast<uint8_t>(Read(grh(), grh::kHopLimit))};
  }
  if (is_datagram()) {
    envelope.source_qp = Qpn(Read(deth(), deth::kSourceQp));
    envelope.qkey = static_cast<uint32_t>(Read(deth(), deth::kQKey));
  }
  return envelope;
}

Record Packet::mad() const {
  return {FormatOf(static_cast<MadClass>(Read(payload(), mad::kClass))), payload()};
}

void Packet::SetInBth(const Field& field, uint64_t value) {
  Write(std::span(bytes_).subspan(BthOffset()), field, value);
  crcs_ = Crcs::kPending;
}

std::span<uint8_t> Packet::EditPayload() {
  crcs_ = Crcs::kPending;
  const ByteView view = payload();
  return std::span(bytes_).subspan(view.data() - bytes_.data(), view.size());
}

void Packet::FlipBit(size_t bit) {
  bytes();
  bytes_.at(bit / 8) ^= 0x80U >> bit % 8;
  crcs_ = Crcs::kAsGiven;
}

ByteView Packet::bytes() const {
  // The ICRC guards what no switch may change, and the VCRC the whole packet on one link
  // [transport.crcs].
  if (crcs_ == Crcs::kPending) {
    const std::span<uint8_t> all = bytes_;
    // A changed LNH can announce headers that the packet has no room for.
    if (size() >= BthOffset() + bth::kLayout.bytes + kCrcsSize) {
      StoreLowByteFirst(all.last(kCrcsSize).first(kIcrcSize),
                        InvariantCrc(all.first(size() - kCrcsSize)));
    }
    StoreLowByteFirst(all.last(kVcrcSize), VariantCrc(all.first(size() - kVcrcSize)));
    crcs_ = Crcs::kRight;
  }
  return bytes_;
}

bool Packet::IcrcIsRight() const {
  if (crcs_ != Crcs::kAsGiven) return true;
  const size_t covered = size() - kCrcsSize;
  return InvariantCrc(View(0, covered)) == LoadLowByteFirst(View(covered, kIcrcSize));
}

bool Packet::VcrcIsRight() const {
  if (crcs_ != Crcs::kAsGiven) return true;
  if (size() < kVcrcSize) return false;
  const size_t covered = size() - kVcrcSize;
  return VariantCrc(View(0, covered)) == LoadLowByteFirst(View(covered, kVcrcSize));
}

}  // namespace ibconform::spec
