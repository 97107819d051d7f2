// One QP of a device under test, with a CQ and memory of its own.
#pragma once

#include "conformance/harness/conformance.h"
#include "conformance/harness/roce.h"
#include "conformance/harness/verbs.h"

namespace ibconform::suites::transport {

using verbs::EventType, verbs::Opcode, verbs::QpState, verbs::QpType, verbs::WcStatus;

inline constexpr uint32_t kMtu = 256;
inline constexpr uint32_t kQKey = 0x1234;

// The last host is left for the harness.
template <class... Need>
Needs OnTheWire(Need... more) {
  return Needs(Role::kTransport, Ability::kFabricControl, Hosts(3), more...);
}

// Both PSNs are about to wrap, so that every test crosses that point.
struct QpSetup {
  QpType type = QpType::kRc;
  Psn send_psn{0xFFFFFE};
  Psn receive_psn{0xFFFFFD};
  uint8_t timeout = 0;  // Never: the script alone decides what is sent again.
  uint8_t retries = 7;
  uint8_t rnr_retries = 7;
  uint8_t rnr_timer = 12;
  uint8_t fetches = 4;
  uint32_t cq_entries = 255;
  size_t memory = 16384;
  verbs::Mtu mtu = verbs::Mtu::k256;
  uint32_t sges = 1;
  uint32_t inline_bytes = 0;
  bool shares_receives = false;
  std::optional<Framing> framing{};            // For a test of one kind of RoCE.
  std::optional<verbs::AddressVector> path{};  // In place of the plainest one.
};

// How long a request may take to fail. Each try waits for up to four timeouts, and a device may
// round a small one up to about half a second.
constexpr Duration LongestWaitFor(unsigned retries) { return (retries + 1) * 4 * TimeoutOf(17); }

// Bytes that differ from place to place, and from one `seed` to another.
Bytes Pattern(size_t size, uint64_t seed);

struct Adapter {
  verbs::Device& device;
  RoceStack* roce;  // Null on InfiniBand.
};

struct Endpoint {
  // The QP is in Init. Receives and sends are numbered together from 0, in the order of posting.
  Endpoint(const Adapter& adapter, const QpSetup& qp_setup, std::optional<verbs::Pd> domain = {});

  // From Reset.
  void EnterInit();
  // From Init to RTS, or only to RTR.
  void Connect(Lid lid, Qpn peer, QpState until = QpState::kRts);
  // Puts a new QP in Init in the place of this one, which lives on.
  void ReplaceQp();
  verbs::AddressVector PathTo(Lid lid, Qpn peer) const;

  void PostReceive(verbs::Sge buffer);
  void PostSend(verbs::SendRequest request);

  Bytes Memory(size_t offset, size_t size) const;
  void Write(size_t offset, const Bytes& bytes) const;
  QpState State() const;
  std::vector<verbs::Completion> TakeCompletions() const;

  verbs::Device& device;
  RoceStack* roce;
  QpSetup setup;
  verbs::Pd pd;
  verbs::Cq cq;
  verbs::Mr region;  // Open to all, and filled with Pattern(size, 0).
  std::optional<verbs::Srq> srq{};
  Qpn qp{};
  uint64_t posted = 0;
};

Adapter OpenAdapter(Subnet& subnet, const Port& port);

}  // namespace ibconform::suites::transport
