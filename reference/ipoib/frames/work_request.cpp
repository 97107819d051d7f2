#include "reference/ipoib/frames/work_request.h"

#include <algorithm>

namespace ib::ipoib {
namespace {

// Writes the IPoIB header, and then the frame from its IP header up to `end`.
ByteView StageHeaders(const Frame& frame, size_t end, std::span<uint8_t> buffer) {
  wire::EncodeInto(buffer, IpoibHeader{frame.At<EthernetHeader>(0).type});
  frame.CopyTo(buffer.subspan(IpoibHeader::kSize, end - kIpStart), kIpStart);
  return buffer.first(IpoibHeader::kSize + end - kIpStart);
}

WorkRequest CopyPlain(const Frame& frame, std::span<uint8_t> buffer) {
  const ByteView header = StageHeaders(frame, kIpStart, buffer);
  const ByteView packet = frame.CopyTo(buffer.subspan(header.size()), kIpStart);
  return {.segments = {buffer.first(header.size() + packet.size())}};
}

// The device cannot read a frame's head, so that travels with the IPoIB header.
WorkRequest LayOutPlain(const Frame& frame, size_t gather_limit, std::span<uint8_t> buffer) {
  const size_t staged = std::max(kIpStart, frame.head_size());
  std::vector<ByteView> segments = frame.Pieces(staged);
  if (1 + segments.size() > gather_limit) return CopyPlain(frame, buffer);
  segments.insert(segments.begin(), StageHeaders(frame, staged, buffer));
  return {.segments = std::move(segments)};
}

std::optional<WorkRequest> LayOutForOffload(const Frame& frame, uint16_t mss, size_t gather_limit,
                                            std::span<uint8_t> buffer) {
  const std::optional<size_t> payload_start = TcpPayloadStart(frame);
  if (!payload_start) return std::nullopt;
  const ByteView headers = StageHeaders(frame, *payload_start, buffer);
  std::vector<ByteView> segments = frame.Pieces(*payload_start);
  if (segments.size() > gather_limit || frame.head_size() > *payload_start)
    segments = {frame.CopyTo(buffer.subspan(headers.size()), *payload_start)};
  return WorkRequest{.segments = std::move(segments), .offload_headers = headers, .mss = mss};
}

}  // namespace

std::optional<WorkRequest> LayOut(const Frame& frame, uint16_t mss, size_t gather_limit,
                                  std::span<uint8_t> buffer) {
  if (frame.size() < EthernetHeader::kSize || frame.size() > kLargestFrame) return std::nullopt;
  if (mss != 0) return LayOutForOffload(frame, mss, gather_limit, buffer);
  return LayOutPlain(frame, gather_limit, buffer);
}

}  // namespace ib::ipoib
