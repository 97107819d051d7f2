// A port's MAD device, on this machine or on the peer. A buffer has libibumad's header, and then
// the MAD.
#pragma once

#include <memory>

#include "conformance/harness/mad_agent.h"
#include "hwtests/local_port.h"

namespace ibconform::hardware {

class MadDevice {
 public:
  virtual ~MadDevice() = default;

  // It turns readable when a MAD comes, unless that is during a call of this device's.
  virtual int descriptor() const = 0;
  // Returns the agent's number, which is negative if the kernel refuses it.
  virtual int Register(const harness::AgentPlan& plan) = 0;
  // False if the kernel refuses it.
  virtual bool Send(int agent, Bytes buffer) = 0;
  // Empty if nothing comes.
  virtual Bytes Read(int patience_ms) = 0;

  // The peer sends these by itself when it loses the device's user, the newest first. This
  // machine has no use for them, since the journal is at hand here.
  virtual void Bequeath(int /*agent*/, const Bytes& /*buffer*/) {}
  virtual void Revoke() {}
};

// Throws std::runtime_error if it cannot be opened. So does any call, if the peer is lost.
std::unique_ptr<MadDevice> OpenMadDevice(const LocalPort& port);

}  // namespace ibconform::hardware
