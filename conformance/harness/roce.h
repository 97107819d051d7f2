// A stack whose link is Ethernet. Tests still send and hear packets on the fabric, and its port
// there changes their framing to RoCEv2 and back. A GRH's traffic class becomes IP's, with its ECN.
#pragma once

#include <algorithm>

#include "conformance/harness/host_stack.h"
#include "conformance/harness/registry.h"
#include "conformance/harness/verbs_types.h"

namespace ibconform::harness {

enum class Framing : uint8_t { kIpv4, kIpv6, kVlan };
enum class FrameFault : uint8_t {
  kIcrc,
  kSourceAddress,
  // The fabric carries no packet with one of these.
  kLacksLastWord,  // Of a packet that has more than a BTH.
  kClaimsPadding,
};

class RoceStack : public HostStack {
 public:
  // Before any path is asked for. Returns whether both ends have such addresses.
  virtual bool Use(Framing framing) = 0;
  // The way to a QP that the test has at this LID. What is sent to that QP then arrives there.
  virtual verbs::AddressVector PathTo(Lid lid, Qpn qp) = 0;
  virtual uint8_t port() const = 0;
  // Of the longest frame that the tester can send.
  virtual size_t longest_transport_packet() const = 0;

  // Returns whether this wire allows it.
  virtual bool SpoilNextFrame(FrameFault fault) = 0;
  // Addresses it to the group of all nodes, and returns that. Nothing on a wire that others share.
  virtual std::optional<Gid> MulticastNextFrame() = 0;
  virtual size_t frames_sent() const = 0;

  // The first of these that the adapter has, by the names that Linux gives its hw_counters.
  virtual std::optional<uint64_t> Counter(const std::vector<std::string>& names) = 0;
  // The least time between its CNPs, if it tells what that is set to.
  virtual std::optional<Duration> cnp_interval() const = 0;
};

// Null on InfiniBand.
inline RoceStack* AsRoce(HostStack& stack) { return dynamic_cast<RoceStack*>(&stack); }

// Whether the test is written for both framings.
inline bool SuitsRoce(const TestCase& test) {
  const auto is_of = [&](spec::Role role, std::string_view area) {
    return test.needs.roles == std::vector{role} && test.id.starts_with(area);
  };
  // One adapter has many QPs, but only one CM.
  return is_of(spec::Role::kTransport, "transport.") ||
         (is_of(spec::Role::kCm, "cm.") && test.needs.NodesUnderTest() == 1);
}

}  // namespace ibconform::harness
