// What only some IPoIB interfaces let their administrator do while they run.
#pragma once

#include "conformance/harness/ipoib.h"

namespace ibconform::harness {

// The stack of such an interface has an IpStack, and can open several interfaces, also on one port.
// Each call waits until it is done, and returns whether it was allowed.
class IpoibAdministrator {
 public:
  virtual ~IpoibAdministrator() = default;

  virtual bool SetMode(IpoibMode mode) = 0;
  virtual bool SetMtu(uint32_t mtu) = 0;
  // No call on the interface may follow.
  virtual bool Remove() = 0;
};

// Null if the interface has none.
inline IpoibAdministrator* AdministratorOf(IpoibEndpoint& interface) {
  return dynamic_cast<IpoibAdministrator*>(&interface);
}

}  // namespace ibconform::harness
