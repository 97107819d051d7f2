// Where `ibconform-on` finds its guest's agent.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

namespace ibconform::agent {

// A sockaddr_un, with a name in the abstract namespace.
inline const sockaddr* RelayAddress() {
  static constexpr sockaddr_un kAddress{AF_UNIX, "\0ibconform-on"};
  return reinterpret_cast<const sockaddr*>(&kAddress);
}

}  // namespace ibconform::agent
