#include "conformance/suites/cm/dialogue.h"

#include <fmt/format.h>

namespace ibconform::suites {
namespace {

// A real machine's CM outlasts the test, and remembers past connections by their peer's CA. So the
// tester is a new one each time, with a GUID that is locally administered.
Guid NewCa() {
  const uint64_t now = std::chrono::system_clock::now().time_since_epoch() / 1us;
  return Guid(uint64_t{2} << 56 | now << 8 >> 8);
}

std::unique_ptr<CmUser> OpenCmOf(const MadPeer& peer, std::optional<harness::Framing> framing) {
  harness::HostStack& stack = peer.subnet().stack(peer.tested());
  harness::RoceStack* const roce = AsRoce(stack);
  if (framing && !(roce && roce->Use(*framing)))
    NotApplicable(roce ? "the two ends have no such addresses" : "the link is not Ethernet");
  return stack.OpenCm(peer.tested());
}

}  // namespace

Dialogue::Dialogue(Scenario& test, std::optional<harness::Framing> framing)
    : peer(test),
      user(OpenCmOf(peer, framing)),
      peers_ca_(peer.is_live() ? NewCa() : CaOf(peer.own(), traits)) {}

Record Dialogue::FromPeer(const Layout& layout) const {
  Record message = CmMessage(layout, {peer.own(), kPeersQp}, {peer.tested(), kTestedQp}, traits)
                       .Set(cm_rtu::kLocalId, peers_id);
  if (layout.fields[1].name == cm_rtu::kRemoteId.name) message.Set(cm_rtu::kRemoteId, tested_id);
  if (&layout == &cm_req::kLayout) message.Set(cm_req::kCaGuid, peers_ca_);
  if (&layout == &cm_rep::kLayout) message.Set(cm_rep::kCaGuid, peers_ca_);
  return message;
}

void Dialogue::Connect() { connection = user->Begin(FromUser(cm_req::kLayout), peer.address()); }

void Dialogue::UserSends(const Layout& layout) const {
  if (&layout == &cm_mra::kLayout && !traits.user_sends_mra)
    NotApplicable("this CM's user cannot send an MRA");
  Given({req::kCmStates, fmt::format("the user may send a {}", layout.name)},
        user->Continue(connection, FromUser(layout)));
}

void Dialogue::PeerSends(const Record& message, uint64_t with_tid) {
  const Record whole = peer.Request(MadClass::kCommunication, Method::kSend)
                           .Set(mad::kTid, with_tid ? with_tid : tid)
                           .Set(mad::kAttribute, message.layout().attribute)
                           .Set(gmp::kData, message);
  peer.Send(peers_envelope, whole.bytes());
}

Record Dialogue::Await(req::Rule rule, const Layout& layout, Duration timeout) {
  const Check check(rule, fmt::format("a {} is sent", layout.name));
  // A CM may send an MRA of its own accord while its user thinks.
  do {
    last = peer.Await(check, timeout);
  } while (&layout != &cm_mra::kLayout && AttributeIn(*last) == cm_mra::kLayout.attribute);
  if (!Expect(check, AttributeIn(*last) == layout.attribute, Summary(last->packet)))
    StopAfterFailure();
  Record message = last->packet.mad().Part(gmp::kData, layout);
  if (&layout == &cm_req::kLayout || &layout == &cm_dreq::kLayout)
    tid = last->packet.mad().Get(mad::kTid);
  if (&layout == &cm_req::kLayout) {
    response_timeout = TimeoutOf(message.Get<unsigned>(cm_req::kRemoteTimeout));
    retries = message.Get<unsigned>(cm_req::kMaxRetries);
  }
  if (&layout != &cm_rej::kLayout && &layout != &cm_drep::kLayout)
    tested_id = message.Get(cm_rtu::kLocalId);
  return message;
}

bool Dialogue::HasNews(Duration timeout) const {
  return peer.subnet().WaitFor([&] { return user->events().size() > events_seen_; }, timeout);
}

CmEvent Dialogue::Await(req::Rule rule, CmNews news, Duration timeout) {
  if (!Expect({rule, "the user is told"},
              HasNews(timeout) && user->events()[events_seen_].news == news))
    StopAfterFailure();
  connection = user->events()[events_seen_].connection;
  return user->events()[events_seen_++];
}

std::vector<CmNews> Dialogue::OtherNews() {
  peer.subnet().Watch(kQuietTime);
  std::vector<CmNews> news;
  while (events_seen_ < user->events().size()) news.push_back(user->events()[events_seen_++].news);
  return news;
}

void Dialogue::Reach(CmState state) {
  IsOfActiveSide(state) ? ReachAsActive(state) : ReachAsPassive(state);
}

void Dialogue::ReachAsActive(CmState state) {
  Connect();
  Await(cm_req::kLayout);
  if (state == CmState::kReqSent) return;
  PeerSends(FromPeer(cm_rep::kLayout));
  Await(CmNews::kReplied);
  if (state == CmState::kRepReceived) return;
  const Layout& next = state == CmState::kRepDelayed ? cm_mra::kLayout : cm_rtu::kLayout;
  UserSends(next);
  Await(next);
}

void Dialogue::ReachAsPassive(CmState state) {
  Listen();
  PeerSends(FromPeer(cm_req::kLayout));
  Await(CmNews::kRequested);
  if (state == CmState::kReqReceived) return;
  const Layout& next = state == CmState::kReqDelayed ? cm_mra::kLayout : cm_rep::kLayout;
  UserSends(next);
  Await(next);
  if (state == CmState::kReqDelayed || state == CmState::kRepSent) return;
  PeerSends(FromPeer(cm_rtu::kLayout));
  Await(CmNews::kEstablished);
  if (state == CmState::kEstablishedPassive) return;
  UserSends(cm_dreq::kLayout);
  Await(cm_dreq::kLayout);
  if (state == CmState::kDreqSent) return;
  PeerSends(FromPeer(cm_drep::kLayout));
  Await(CmNews::kDisconnected);
}

}  // namespace ibconform::suites
