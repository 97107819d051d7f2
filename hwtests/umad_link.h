// MADs through a port's MAD device, no faster than the lab allows. The kernel does RMPP and the
// retries.
#pragma once

#include <map>

#include "conformance/harness/mad_port.h"
#include "conformance/os/descriptor.h"
#include "hwtests/lab.h"
#include "hwtests/mad_device.h"

namespace ibconform::hardware {

using harness::Address;
using harness::Arrival;

inline constexpr const char* kHasNoSmi = "the port has no SMI, and so can send no SMP";

// By all links of the run, in any of its processes.
uint64_t MadsSent();
// Keeps the lab's pace, and counts one more.
void AwaitTurnToSend(const Lab& lab);

class UmadLink {
 public:
  static constexpr std::chrono::milliseconds kUsualPatience = 6s;

  // Throws std::runtime_error if the port cannot be opened.
  UmadLink(const LocalPort& port, const Lab& lab);
  UmadLink(const UmadLink&) = delete;
  UmadLink& operator=(const UmadLink&) = delete;

  const LocalPort& port() const { return port_; }
  int descriptor() const { return device_->descriptor(); }
  Address sa() const { return {.lid = port_.sm_lid, .sl = port_.sm_sl}; }

  // Asks for the requests of this kind. False if another program has them.
  bool Listen(spec::MadClass mad_class, spec::Method method);

  // The same for Gets of the last vendor class, under this OUI.
  bool ListenAsVendor(uint32_t oui) const;

  // False for a multi-plane port, and for most virtual functions.
  bool CanSendSmps();
  // The lab's M_Key for the port that this SMP goes to.
  uint64_t MKeyFor(const Address& to, ByteView smp) const;

  // Why the kernel has no way to send this, if it has none.
  std::optional<std::string> Obstacle(const Address& to) const;
  // False if the kernel refuses it. An SMP without an M_Key is given the lab's, and a MAD for the
  // SA a GRH if the port needs one.
  bool Send(Address to, ByteView mad, std::chrono::milliseconds patience = kUsualPatience);
  // The next MAD that has come, if any. Its time is not set.
  std::optional<Arrival> Receive();

  // Gives the request a TID, sends it and waits. What else comes meanwhile is dropped.
  std::optional<Arrival> Call(const Address& to, const spec::Record& request,
                              std::chrono::milliseconds patience = kUsualPatience);

  // Has the peer send this request if it loses the run before Revoke. See MadDevice.
  void Bequeath(const Address& to, const spec::Record& request);
  void Revoke() { device_->Revoke(); }

 private:
  int Register(spec::MadClass mad_class, std::optional<spec::Method> method) const;
  int AgentFor(spec::MadClass mad_class);
  std::optional<int> IndexOf(std::optional<PKey> key) const;
  Bytes Pack(Address to, ByteView mad, std::chrono::milliseconds patience) const;
  Arrival Unpack(Bytes& buffer) const;

  const LocalPort& port_;
  const Lab& lab_;
  std::unique_ptr<MadDevice> device_;
  std::map<spec::MadClass, int> agents_;
  std::map<uint32_t, uint64_t> tids_;  // The kernel keeps only the low half of a request's TID.
  uint32_t calls_ = 0;
};

// Requests with valid versions and no TID.
spec::Record DirectedRequest(const std::vector<uint8_t>& route, spec::Method method,
                             const spec::Record& attribute, uint32_t modifier);
spec::Record SaRequest(spec::Method method, const spec::Record& record);

inline constexpr Address kByDirectedRoute{.lid = kPermissiveLid, .qp = kSmiQp};

}  // namespace ibconform::hardware
