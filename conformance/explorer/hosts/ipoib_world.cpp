#include <fmt/format.h>

#include "conformance/explorer/hosts/host_worlds.h"
#include "conformance/explorer/hosts/packet_faults.h"
#include "conformance/rigs/ipoib/link.h"

namespace ibconform::explorer {
namespace {

using namespace suites::ipoib;  // NOLINT(google-build-using-namespace)

constexpr unsigned kIpoibPeers = 2;
// The first two have one Ethernet address.
constexpr std::array kIpGroups{"225.1.2.3", "239.129.2.3", "239.7.7.7"};
constexpr std::array<size_t, 3> kPacketSizes{100, 1001, 2044};
// The longer one outlasts the usual timers for idle neighbours and groups.
constexpr std::array kPauses{1s, 70s};
// Two lost messages may each cost a whole back-off.
constexpr Duration kTimeToRecover = 3 * kRecoveryTime;

// IPoIB may lose any packet. So what is judged is that the link always heals, and that whatever
// arrives is what was sent.
class IpoibCourse : public Course {
 public:
  IpoibCourse(Scenario& test, const Circumstances& circumstances)
      : test_(test), mode_(kModes.at(circumstances.setup.at("mode"))) {}

  std::string Describe() const override {
    return fmt::format("an interface in {} mode, and {} peers", NameOf(mode_), kIpoibPeers);
  }

  void Begin() override {
    link_.emplace(test_, LinkPlan{.interface = {.mode = mode_}, .peers = kIpoibPeers});
    link_->ExpectOnLink();
    faults_.emplace(
        link_->subnet.control(),
        std::vector{Mads("MAD of the interface to the SA", MadClass::kSubnAdm, true),
                    Mads("MAD of the SA to the interface", MadClass::kSubnAdm, false),
                    Mads("CM message of the interface", MadClass::kCommunication, true)},
        1500ms);
  }

  std::optional<Step> Plan(const Action& action) override {
    const Arguments& given = action.arguments;
    if (given.contains("peer")) return WithPeer(action.kind, given);
    if (given.contains("group")) return WithGroup(action.kind, kIpGroups.at(given.at("group")));
    if (action.kind == "wait") {
      const auto span = kPauses.at(given.at("span"));
      return Step{fmt::format("{} s pass", span.count()),
                  [this, span] { link_->subnet.Watch(span); }};
    }
    if (action.kind == "flap")
      return Upheaval("its cable is pulled and put back", &IpoibCourse::Flap);
    if (action.kind == "restart") return Upheaval("it is taken down and up", &IpoibCourse::Restart);
    if (action.kind == "new_sm") return Upheaval("the SM is replaced", &IpoibCourse::ReplaceSm);
    return faults_->Plan(action);
  }

  void End() override {
    link_->subnet.Watch(kQuietTime);
    ExpectIntact();
    for (const IpAddress& group : joined_)
      Expect({req::kIpoibListens, "it stays in its groups"},
             link_->AwaitMember(group, kTimeToRecover));
    if (link_->interface().ethernet())
      link_->ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
  }

 private:
  // The SA may be slow, but no path reorders: nobody can guard against a Delete that comes last.
  PacketFaults::Subject Mads(const char* name, MadClass mad_class, bool are_its_own) {
    return {name,
            [&port = link_->port, mad_class, are_its_own](const Packet& packet) {
              return packet.is_mad() && packet.mad().Get<MadClass>(mad::kClass) == mad_class &&
                     port.Owns(are_its_own ? packet.source() : packet.destination());
            },
            !are_its_own};
  }

  std::optional<Step> WithPeer(const std::string& kind, const Arguments& given) {
    Peer& peer = link_->peer(given.at("peer"));
    const std::string name = fmt::format("peer {}", given.at("peer"));
    if (kind == "reach")
      return Step{"it sends to " + name + " until that hears it", [this, &peer] { Reach(peer); }};
    if (kind == "hear") {
      return Step{name + " sends to it until it hears that", [this, &peer] {
                    Expect({req::kIpoibDatagrams, "a peer's packets come up"},
                           link_->IsReached(peer, link_->ip(Family::kIpv4), kTimeToRecover));
                  }};
    }
    if (kind == "burst") {
      const unsigned count = 1U << (3 * given.at("count"));
      const size_t size = kPacketSizes.at(given.at("size"));
      return Step{fmt::format("it sends {} x {} bytes to {}, and does not wait", count, size, name),
                  [this, &peer, count, size] { Burst(peer, count, size); }};
    }
    const auto open = std::ranges::find_if(peer.connector.connections, &Connection::open);
    if (open == peer.connector.connections.end()) return std::nullopt;
    return Step{name + " ends its connection",
                [&peer, &connection = *open] { peer.connector.Disconnect(connection); }};
  }

  std::optional<Step> WithGroup(const std::string& kind, const std::string& name) {
    const IpAddress group = Ip(name);
    const bool is_in = joined_.contains(group);
    if (kind == "join" && !is_in) return Step{"it joins " + name, [this, group] { Join(group); }};
    if (kind == "leave" && is_in) return Step{"it leaves " + name, [this, group] { Leave(group); }};
    if (kind == "hear_group" && is_in)
      return Step{"peer 0 sends to " + name + " until it hears that",
                  [this, group] { HearGroup(group); }};
    if (kind == "reach_group")
      return Step{"it sends to " + name + " until peer 0 hears it",
                  [this, group] { ReachGroup(group); }};
    if (kind != "peer_leaves" || !joined_by_peer_.contains(group)) return std::nullopt;
    return Step{"peer 0 leaves " + name, [this, group] {
                  joined_by_peer_.erase(group);
                  link_->peer().Leave(group);
                }};
  }

  void Reach(Peer& peer) {
    req::Rule rule = peer.connector.connections.empty() ? req::kIpoibPaths : req::kIpoibReconnects;
    if (Expect({rule, "its packets reach a peer"},
               link_->Reach(peer, Family::kIpv4, kTimeToRecover)))
      ExpectIntact();
  }

  void Burst(const Peer& peer, unsigned count, size_t size) {
    for (unsigned i = 0; i < count; ++i) {
      const Bytes packet = link_->PacketTo(peer.ip(Family::kIpv4), size);
      sent_.emplace(Copy(TailOf(packet)), packet);
      link_->stack().Send(packet);
    }
  }

  void ExpectIntact() {
    for (unsigned i = 0; i < kIpoibPeers; ++i) {
      const std::deque<Message>& heard = link_->peer(i).heard;
      for (size_t& next = judged_.at(i); next < heard.size(); ++next) {
        const ByteView body = heard[next].body();
        const auto sent = body.size() < 8 ? sent_.end() : sent_.find(Copy(TailOf(body)));
        if (sent == sent_.end()) continue;
        const std::string how = Mismatch(heard[next].bytes, Encapsulated(sent->second));
        Expect({req::kIpoibHeader, "a packet arrives as it was sent"}, how.empty(), how);
        Expect({req::kIpoibQpn, "a packet arrives at the peer that it is for"},
               ParseIp(sent->second)->destination == link_->peer(i).ip(Family::kIpv4));
      }
    }
  }

  void Join(const IpAddress& group) {
    joined_.insert(group);
    link_->stack().Join(group);
    Expect({req::kIpoibListens, "it joins a group"}, link_->AwaitMember(group, kTimeToRecover));
  }

  // A sender may stay a full member, and a lost Delete need not be repeated.
  void Leave(const IpAddress& group) {
    joined_.erase(group);
    link_->stack().Leave(group);
    if (sent_to_.contains(group) || faults_->AreAtWork()) return;
    Expect({req::kIpoibLeaves, "it leaves a group"},
           link_->subnet.Poll([&] { return link_->JoinStateIn(group) == 0; }, kTimeToRecover));
  }

  void HearGroup(const IpAddress& group) {
    joined_by_peer_.insert(group);
    link_->peer().Join(group);
    Expect({req::kIpoibListens, "a group's packets come up"},
           link_->IsReached(link_->peer(), group, kTimeToRecover));
  }

  void ReachGroup(const IpAddress& group) {
    joined_by_peer_.insert(group);
    sent_to_.insert(group);
    link_->peer().Join(group);
    Expect({req::kIpoibSenderJoins, "its packets reach a group"},
           link_->Reach(link_->peer(), group, kTimeToRecover));
  }

  void Flap() {
    link_->subnet.control().LinkDown(link_->port);
    link_->subnet.Poll([&] { return link_->JoinStateIn(BroadcastAddress()) == 0; });
    link_->subnet.control().LinkUp(link_->port);
  }

  void Restart() {
    link_->interface().SetUp(false);
    link_->subnet.WaitFor([&] { return !link_->interface().carrier(); });
    link_->subnet.Watch(kQuietTime);
    link_->interface().SetUp(true);
  }

  void ReplaceSm() {
    link_->ReplaceSm();
    joined_by_peer_.clear();
  }

  Step Upheaval(const char* text, void (IpoibCourse::*cause)()) {
    return {text, [this, cause] {
              (this->*cause)();
              link_->subnet.AwaitUp();
              for (unsigned i = 0; i < kIpoibPeers; ++i) link_->peer(i).JoinLink();
              ExpectBack();
            }};
  }

  void ExpectBack() {
    const auto is_in = [&](const IpAddress& group) {
      return link_->AwaitMember(group, kTimeToRecover);
    };
    if (!Expect({req::kIpoibRejoins, "it is back on its link"},
                is_in(BroadcastAddress()) && link_->AwaitCarrier(kTimeToRecover)))
      return;
    Expect({req::kIpoibRejoins, "it is back in its groups"}, std::ranges::all_of(joined_, is_in));
    // Its answer also tells its QPN, which may be another now.
    Expect({req::kIpoibRejoins, "it answers ARP again"},
           link_->subnet.Poll([&] { return link_->Ask(link_->peer(), Family::kIpv4) != nullptr; },
                              kTimeToRecover));
    faults_->NoteProgress();
  }

  Scenario& test_;
  IpoibMode mode_;
  std::optional<Link> link_;
  std::optional<PacketFaults> faults_;
  std::set<IpAddress> joined_;
  std::set<IpAddress> sent_to_;
  std::set<IpAddress> joined_by_peer_;
  std::map<Bytes, Bytes> sent_;  // The packets of bursts, by their ends.
  std::array<size_t, kIpoibPeers> judged_{};
};

}  // namespace

const World& IpoibWorld() {
  const Parameter peer{"peer", kIpoibPeers};
  const Parameter group{"group", kIpGroups.size()};
  static const World kWorld{
      .name = "ipoib",
      .verifies =
          Verifies(req::kIpoibRejoins, req::kIpoibJoinsBroadcast, req::kIpoibDatagrams,
                   req::kIpoibPaths, req::kIpoibReconnects, req::kIpoibListens, req::kIpoibLeaves,
                   req::kIpoibSenderJoins, req::kIpoibHeader, req::kIpoibQpn, req::kIpoibReleases),
      .needs = IpoibNeeds(Ability::kSmLifeCycle, Ability::kVirtualTime),
      .setup = {{"mode", kModes.size()}},
      .kinds = PacketFaults::KindsWith(
          {{"reach", 6, {peer}},
           {"hear", 3, {peer}},
           {"burst", 5, {peer, {"count", 3}, {"size", kPacketSizes.size()}}},
           {"hang_up", 3, {peer}},
           {"join", 4, {group}},
           {"leave", 3, {group}},
           {"hear_group", 3, {group}},
           {"reach_group", 3, {group}},
           {"peer_leaves", 3, {group}},
           {"flap", 1},
           {"restart", 1},
           {"new_sm", 1},
           {"wait", 2, {{"span", kPauses.size()}}}},
          3),
      .length = 40,
      .open = [](Scenario& test, const Circumstances& circumstances) {
        return std::make_unique<IpoibCourse>(test, circumstances);
      }};
  return kWorld;
}

}  // namespace ibconform::explorer
