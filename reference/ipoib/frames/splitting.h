// What becomes of a frame that is too large to go as it is. The results are Ethernet frames again,
// with new heads on parts of the old frame's memory.
#pragma once

#include "reference/ipoib/frames/ip.h"

namespace ib::ipoib {

// Large send offload, in software: frames with at most `mss` bytes of TCP payload. The lengths and
// checksums that the frame had do not matter. None if it is not TCP, or shorter than its headers.
std::vector<Frame> SegmentTcp(const Frame& frame, uint16_t mss);

// Frames whose IP packets have at most `mtu` bytes. None unless it is IPv4 and may be fragmented.
std::vector<Frame> FragmentIpv4(const Frame& frame, size_t mtu);

// The frame that tells the host to send smaller packets this way, as if from their destination:
// ICMP's "fragmentation needed", or ICMPv6's "packet too big". Nothing if no such answer is
// allowed.
std::optional<Bytes> TooBigReply(const Frame& frame, size_t mtu);

}  // namespace ib::ipoib
