// From a frame to what the device sends: the IPoIB header in place of the Ethernet header, and the
// rest gathered from where it lies, or copied if it lies in too many places.
#pragma once

#include "reference/ipoib/frames/ip.h"

namespace ib::ipoib {

// What each request needs of memory that the device can read.
inline constexpr size_t kSendBufferSize = IpoibHeader::kSize + kLargestFrame;

// Each view is of the send buffer or of one of the frame's fragments.
struct WorkRequest {
  // The whole message or, with offload, the TCP payload. None is empty.
  std::vector<ByteView> segments{};
  // With offload: the IPoIB, IP and TCP headers, which the device puts before each `mss` bytes.
  ByteView offload_headers{};
  uint16_t mss = 0;
};

// Unless `mss` is zero, the device is to segment the frame. `gather_limit` is at least 1, and
// `buffer` has kSendBufferSize bytes. Refuses a frame that is larger than kLargestFrame, or shorter
// than the headers that must be read: Ethernet's, and with offload those of IP and TCP.
std::optional<WorkRequest> LayOut(const Frame& frame, uint16_t mss, size_t gather_limit,
                                  std::span<uint8_t> buffer);

}  // namespace ib::ipoib
