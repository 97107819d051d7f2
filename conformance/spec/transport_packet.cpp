#include "conformance/spec/transport_packet.h"

#include "conformance/spec/layouts/mad.h"

namespace ibconform::spec {
namespace {

size_t PadCountOf(ByteView payload) { return (4 - payload.size() % 4) % 4; }

}  // namespace

size_t TransportFields::size() const {
  return HeaderSizeOf(opcode) + more_headers.size() + payload.size() + PadCountOf(payload);
}

void TransportFields::AppendTo(Bytes& frame) const {
  const size_t start = frame.size();
  frame.resize(start + HeaderSizeOf(opcode));
  frame.insert(frame.end(), more_headers.begin(), more_headers.end());
  frame.insert(frame.end(), payload.begin(), payload.end());
  frame.resize(start + size());

  const std::span<uint8_t> headers = std::span(frame).subspan(start);
  Write(headers, bth::kOpcode, opcode);
  Write(headers, bth::kSolicited, solicited);
  Write(headers, bth::kMigrated, migrated);
  Write(headers, bth::kPadCount, PadCountOf(payload));
  Write(headers, bth::kPKey, pkey);
  Write(headers, bth::kDestinationQp, destination_qp);
  Write(headers, bth::kAckRequest, ack_request);
  Write(headers, bth::kPsn, psn);
  if (!HasDeth(opcode)) return;
  Write(headers.subspan(bth::kLayout.bytes), deth::kQKey, qkey);
  Write(headers.subspan(bth::kLayout.bytes), deth::kSourceQp, source_qp);
}

bool TransportPacket::HasHeaders() const {
  return bytes_.size() >= bth::kLayout.bytes &&
         bytes_.size() >= HeaderSizeOf(opcode()) + Read(bytes_, bth::kPadCount);
}

bool TransportPacket::is_mad() const {
  return opcode() == kUdSendOnly && payload().size() == kMadSize &&
         (destination_qp() <= kGsiQp || Read(deth(), deth::kSourceQp) <= kGsiQp);
}

}  // namespace ibconform::spec
