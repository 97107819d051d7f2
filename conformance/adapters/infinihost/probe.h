// What a test can do to the model, and see of it, behind the back of whichever driver it has.
#pragma once

#include "conformance/fabric/hardware.h"

namespace ibconform::infinihost {

class Probe {
 public:
  virtual ~Probe() = default;

  // The whole device stops, and its links go down. Only a reset helps.
  virtual void CauseCatastrophicError() = 0;
  // In Mb/s, of the port's latest packet that had one since the last call. Zero if none had.
  virtual unsigned TakeStaticRate() = 0;
};

// Null unless the port is the model's.
inline Probe* ProbeAt(const fabric::Port& port) {
  return dynamic_cast<Probe*>(port.hardware().receiver);
}

}  // namespace ibconform::infinihost
