// A verb that only some devices have.
#pragma once

#include "conformance/harness/verbs.h"

namespace ibconform::verbs {

class SrqResizing {
 public:
  virtual ~SrqResizing() = default;

  virtual bool ResizeSrq(Srq srq, uint32_t depth) = 0;
};

// False if the device refuses, or its interface lacks the verb.
inline bool Resize(Device& device, Srq srq, uint32_t depth) {
  auto* const resizing = dynamic_cast<SrqResizing*>(&device);
  return resizing && resizing->ResizeSrq(srq, depth);
}

}  // namespace ibconform::verbs
