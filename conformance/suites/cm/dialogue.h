// One connection between the CM under test and a peer that a test speaks for.
#pragma once

#include "conformance/harness/roce.h"
#include "conformance/rigs/cm/messages.h"
#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/requirements/connections.h"

namespace ibconform::suites {

inline constexpr Qpn kTestedQp{0xABC123};
inline constexpr Qpn kPeersQp{0x654DEF};

inline Needs CmNeeds() { return Needs(Role::kCm); }
// For a test that counts on the LIDs and P_Keys that MadPeer gives out, or to which the framing is
// nothing. It does not run on RoCE.
inline Needs InfinibandCmNeeds() {
  return Needs(Role::kCm, Role::kMadLayer, Ability::kFabricControl);
}

class Dialogue {
 public:
  // With a framing, the test is for RoCE alone.
  explicit Dialogue(Scenario& test, std::optional<harness::Framing> framing = {});

  Record FromUser(const Layout& layout) const {
    return CmMessage(layout, {peer.tested(), kTestedQp}, {peer.own(), kPeersQp}, traits);
  }
  Record FromPeer(const Layout& layout) const;
  Guid tested_ca() const { return CaOf(peer.tested(), traits); }
  Guid peers_ca() const { return peers_ca_; }

  void Listen() const { user->Listen(traits.service); }
  void Connect();
  // As a precondition, the CM must allow it.
  void UserSends(const Layout& layout) const;
  void PeerSends(const Record& message, uint64_t with_tid = 0);

  // The next message must be of this kind. It shows the CM's id and the exchange's TID.
  Record Await(req::Rule rule, const Layout& layout, Duration timeout = kTimeout);
  Record Await(const Layout& layout, Duration timeout = kTimeout) {
    return Await(req::kCmStates, layout, timeout);
  }
  // The next event must be this one.
  CmEvent Await(req::Rule rule, CmNews news, Duration timeout = 2 * kTimeout);
  CmEvent Await(CmNews news, Duration timeout = 2 * kTimeout) {
    return Await(req::kCmStates, news, timeout);
  }
  // Whether there is an event that has not been awaited, or one comes in time.
  bool HasNews(Duration timeout = kTimeout) const;
  // Those that have not been awaited, once all is quiet.
  std::vector<CmNews> OtherNews();
  void Reach(CmState state);

  MadPeer peer;
  std::unique_ptr<CmUser> user;
  harness::CmTraits traits = TraitsOf(*user);
  uint32_t connection = 0;
  uint64_t tested_id = 0;
  uint64_t peers_id = 0x7E57'0001;
  uint64_t tid = 0xFEED'0000'0000'0001;
  Envelope peers_envelope = peer.EnvelopeFor(MadClass::kCommunication);
  std::optional<Frame> last;
  // What the connection's REQ says, whichever side sent it.
  Duration response_timeout = TimeoutOf(kCmTimeoutCode);
  unsigned retries = kCmRetryCount;

 private:
  void ReachAsActive(CmState state);
  void ReachAsPassive(CmState state);

  Guid peers_ca_;
  size_t events_seen_ = 0;
};

inline uint64_t AttributeIn(const Frame& frame) { return frame.packet.mad().Get(mad::kAttribute); }

}  // namespace ibconform::suites
