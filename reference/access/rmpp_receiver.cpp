#include "reference/access/rmpp_receiver.h"

namespace ib::access {

Packets RmppReceiver::OnSegment(ByteView packet) {
  const auto segment = wire::Decode<wire::RmppHeader>(packet);
  // A duplicate shows that the sender has missed an ACK.
  if (segment.segment <= received_) return {AckOf(packet, received_, window_last_)};
  if (segment.segment != received_ + 1 || state_ != State::kReceiving) return {};

  const size_t headers_size = *wire::RmppHeadersSize(segment.mad.mgmt_class);
  if (segment.first) announced_length_ = segment.length_or_window;
  if (!LengthAgrees(segment, headers_size - wire::RmppHeader::kSize)) {
    state_ = State::kFailed;
    return {EndOf(packet, wire::RmppStatus::kBadLength)};
  }

  const size_t end =
      segment.last ? wire::RmppHeader::kSize + segment.length_or_window : wire::kMadSize;
  const ByteView wanted = packet.first(end).subspan(segment.first ? 0 : headers_size);
  message_.insert(message_.end(), wanted.begin(), wanted.end());
  ++received_;

  if (segment.last) {
    state_ = State::kComplete;
  } else if (received_ == window_last_) {
    window_last_ += kWindow;
  } else {
    return {};
  }
  return {AckOf(packet, received_, window_last_)};
}

bool RmppReceiver::LengthAgrees(const wire::RmppHeader& segment, size_t class_header_size) const {
  const uint64_t before = uint64_t{received_} * kSegmentPayload;
  if (!segment.last) return announced_length_ == 0 || before + kSegmentPayload < announced_length_;
  const uint32_t own = segment.length_or_window;
  if (own < class_header_size || own > kSegmentPayload) return false;
  return announced_length_ == 0 || before + own == announced_length_;
}

}  // namespace ib::access
