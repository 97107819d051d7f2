// A MAD layer under test, cabled straight to a peer that does nothing unless its test tells it to.
//
// On a live subnet, the layer is that of a second machine, and the two ports are as their SM has
// set them up. A packet that real ports cannot carry ends the test as not applicable.
#pragma once

#include <deque>

#include "conformance/harness/conformance.h"
#include "conformance/harness/host_stack.h"

namespace ibconform::suites {

// No device has an agent of its own in these vendor classes. The second has an OUI and RMPP.
inline constexpr MadClass kPlainClass{0x0D};
inline constexpr MadClass kOuiClass{0x3D};
inline constexpr uint32_t kTestOui = 0x021BC0;
inline constexpr Field kOui{"OUI", 296, 24};
// Both ports are full members of this partition and of the default one.
inline constexpr PKey kSecondPKey{0x8123};

// A test that does more to the fabric than to send packets needs control of it too.
inline Needs MadLayerNeeds() { return Needs(Role::kMadLayer); }

class MadPeer : private fabric::Receiver {
 public:
  // Brings the link up. Each port gets four LIDs.
  explicit MadPeer(Scenario& test);
  ~MadPeer() override;

  bool is_live() const { return is_live_; }
  Subnet& subnet() const { return subnet_; }
  Port& tested() const { return tested_; }
  Port& own() const { return own_; }

  // An agent above the layer under test. As a precondition, it must be accepted.
  std::unique_ptr<MadAgent> Agent(const AgentPlan& plan) const;
  Address address() const { return {.lid = own_.lid()}; }

  // A request with a new TID. Its data, where the format has room, comes from the seed.
  Record Request(MadClass mad_class, Method method = Method::kGet);
  // For a MAD of this class to the tested port.
  Envelope EnvelopeFor(MadClass mad_class) const;
  void Send(const Envelope& envelope, ByteView payload) const;
  void Send(const Record& mad) const {
    Send(EnvelopeFor(mad.Get<MadClass>(mad::kClass)), mad.bytes());
  }
  // Sends `mad` to where `received` came from.
  void Reply(const Frame& received, const Record& mad) const {
    Send(Reversed(received.packet.envelope()), mad.bytes());
  }

  // The next packet from the tested port, if one comes in time.
  std::optional<Frame> Next(Duration timeout = kTimeout);
  // The same, but its absence ends the test with a failure.
  Frame Await(const Check& check, Duration timeout = kTimeout);
  // All further packets until the line has been quiet for a while.
  std::vector<Frame> Rest();

  // Waits until the agent has had this many events, then for the quiet time. Returns them all.
  const std::deque<AgentEvent>& Events(const MadAgent& agent, size_t expected) const;
  Bytes RandomBytes(size_t size);

 private:
  void OnPacket(const Packet& packet, uint8_t arrival_port) override;

  Scenario& test_;
  bool is_live_;
  Subnet& subnet_;
  Port& tested_;
  Port& own_;
  std::deque<Frame> unread_;
};

inline Record AnswerTo(const Record& request) {
  return request.With(mad::kMethod, Method::kGetResp);
}

}  // namespace ibconform::suites
