#include "conformance/spec/packet.h"

#include <algorithm>

#include "conformance/spec/classes.h"
#include "conformance/spec/crc.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::spec {
namespace {

constexpr size_t kIcrcSize = 4;
constexpr size_t kVcrcSize = 2;
constexpr size_t kCrcsSize = kIcrcSize + kVcrcSize;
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
  Write(rest, grh::kIpVersion, 6);
  Write(rest, grh::kTrafficClass, route.traffic_class);
  Write(rest, grh::kFlowLabel, route.flow_label);
  Write(rest, grh::kPayloadLength, rest.size() - grh::kLayout.bytes - kVcrcSize);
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

Packet::Packet(const Envelope& envelope, ByteView payload, ByteView more_headers) {
  const bool datagram = (envelope.opcode & 0xE0) == (kUdSendOnly & 0xE0);
  const size_t bth_offset = lrh::kLayout.bytes + (envelope.global ? grh::kLayout.bytes : 0);
  const size_t headers = bth_offset + bth::kLayout.bytes + (datagram ? deth::kLayout.bytes : 0);
  const size_t padding = (4 - payload.size() % 4) % 4;
  const size_t size = headers + more_headers.size() + payload.size() + padding + kCrcsSize;
  bytes_.reserve(size);
  bytes_.resize(headers);
  bytes_.insert(bytes_.end(), more_headers.begin(), more_headers.end());
  bytes_.insert(bytes_.end(), payload.begin(), payload.end());
  bytes_.resize(size);

  Write(bytes_, lrh::kVl, envelope.vl);
  Write(bytes_, lrh::kSl, envelope.sl);
  Write(bytes_, lrh::kLnh, envelope.global ? 3 : 2);
  Write(bytes_, lrh::kDlid, envelope.destination);
  Write(bytes_, lrh::kPacketLength, (size - kVcrcSize) / 4);
  Write(bytes_, lrh::kSlid, envelope.source);
  if (envelope.global) WriteGrh(std::span(bytes_).subspan(lrh::kLayout.bytes), *envelope.global);

  const std::span<uint8_t> transport = std::span(bytes_).subspan(bth_offset);
  Write(transport, bth::kOpcode, envelope.opcode);
  Write(transport, bth::kPadCount, padding);
  Write(transport, bth::kPKey, envelope.pkey);
  Write(transport, bth::kDestinationQp, envelope.destination_qp);
  Write(transport, bth::kPsn, envelope.psn);
  if (!datagram) return;
  Write(transport.subspan(bth::kLayout.bytes), deth::kQKey, envelope.qkey);
  Write(transport.subspan(bth::kLayout.bytes), deth::kSourceQp, envelope.source_qp);
}

bool Packet::HasHeaders() const {
  if (size() < lrh::kLayout.bytes || Read(bytes_, lrh::kLnh) < 2) return false;
  if (size() < BthOffset() + bth::kLayout.bytes) return false;
  return size() >= PayloadOffset() + Read(bth(), bth::kPadCount) + kCrcsSize;
}

bool Packet::LengthsAgree() const {
  const size_t counted = size() - kVcrcSize;
  if (Read(bytes_, lrh::kPacketLength) * 4 != counted) return false;
  return !is_global() || Read(grh(), grh::kPayloadLength) == counted - BthOffset();
}

bool Packet::is_mad() const {
  return opcode() == kUdSendOnly && payload().size() == kMadSize &&
         (destination_qp() <= kGsiQp || Read(deth(), deth::kSourceQp) <= kGsiQp);
}

Envelope Packet::envelope() const {
  Envelope envelope{.source = source(),
                    .destination = destination(),
                    .vl = vl(),
                    .sl = sl(),
                    .opcode = opcode(),
                    .pkey = pkey(),
                    .destination_qp = destination_qp(),
                    .psn = Psn(Read(bth(), bth::kPsn))};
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

size_t Packet::PayloadOffset() const {
  return BthOffset() + bth::kLayout.bytes + (is_datagram() ? deth::kLayout.bytes : 0);
}

ByteView Packet::payload() const {
  const size_t offset = PayloadOffset();
  return View(offset, size() - offset - Read(bth(), bth::kPadCount) - kCrcsSize);
}

Record Packet::mad() const {
  return {FormatOf(static_cast<MadClass>(Read(payload(), mad::kClass))), payload()};
}

void Packet::SetInLrh(const Field& field, uint64_t value) {
  Write(bytes_, field, value);
  crcs_ = Crcs::kPending;
}

void Packet::SetInBth(const Field& field, uint64_t value) {
  Write(std::span(bytes_).subspan(BthOffset()), field, value);
  crcs_ = Crcs::kPending;
}

std::span<uint8_t> Packet::EditPayload() {
  crcs_ = Crcs::kPending;
  return std::span(bytes_).subspan(PayloadOffset(), payload().size());
}

void Packet::FlipBit(size_t bit) {
  bytes();
  bytes_.at(bit / 8) ^= 0x80U >> bit % 8;
  crcs_ = Crcs::kAsGiven;
}

ByteView Packet::bytes() const {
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
