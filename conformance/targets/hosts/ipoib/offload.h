// What a device with large send offload does. The InfiniHost has none, so it is done above that.
// It shares no code with the reference's segmentation in software, which it is compared with.
#pragma once

#include "conformance/spec/types.h"

namespace ibconform::targets::ipoib {

// The datagrams for these IPoIB, IP and TCP headers and this payload. Throws Misuse unless the
// headers are just those.
std::vector<Bytes> SegmentAsDevice(ByteView headers, ByteView payload, size_t mss);

}  // namespace ibconform::targets::ipoib
