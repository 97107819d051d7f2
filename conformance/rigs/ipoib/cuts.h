// Cutting a frame into fragments.
#pragma once

#include "conformance/rigs/ipoib/ip.h"

namespace ibconform::suites::ipoib {

// `cuts` are offsets into the frame, in order. Equal ones make an empty fragment, and those past
// its end count as its end. The bytes before the data offset belong to no frame.
inline harness::OutgoingFrame CutUp(ByteView frame, const std::vector<size_t>& cuts,
                                    size_t data_offset = 0, uint16_t mss = 0) {
  harness::OutgoingFrame result{.data_offset = data_offset, .mss = mss};
  size_t start = 0;
  for (const size_t cut : cuts) {
    const size_t end = std::min(cut, frame.size());
    result.fragments.push_back(Copy(frame.subspan(start, end - start)));
    start = end;
  }
  result.fragments.push_back(Copy(frame.subspan(start)));
  result.fragments[0] = Joined({Bytes(data_offset, 0xEE), result.fragments[0]});
  return result;
}

}  // namespace ibconform::suites::ipoib
