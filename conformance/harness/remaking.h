// The verbs that change a region or an SRQ while it is in use, which only some devices have.
#pragma once

#include "conformance/harness/verbs.h"

namespace ibconform::verbs {

class Remaking {
 public:
  virtual ~Remaking() = default;

  virtual bool ResizeSrq(Srq srq, uint32_t depth) = 0;
  // Changes what is given. The region may get new keys, and is of no use if this is refused.
  virtual std::optional<Mr> Reregister(const Mr& mr, std::optional<Pd> pd,
                                       std::optional<unsigned> access) = 0;
};

// Null if the device's interface lacks them.
inline Remaking* RemakingOf(Device& device) { return dynamic_cast<Remaking*>(&device); }

}  // namespace ibconform::verbs
