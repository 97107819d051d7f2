#include <fmt/format.h>

#include "conformance/explorer/hosts/host_worlds.h"
#include "conformance/explorer/hosts/packet_faults.h"
#include "conformance/harness/host_stack.h"
#include "conformance/rigs/cm/messages.h"
#include "conformance/spec/requirements/connections.h"

namespace ibconform::explorer {
namespace {

constexpr unsigned kCmConnections = 4;
// These are the values that Linux takes whatever it is given: 4.3 s for each of 16 tries.
constexpr unsigned kResponseTimeout = 20;
constexpr unsigned kRetries = 15;
constexpr Duration kLongestExchange = 2 * (kRetries + 1) * TimeoutOf(kResponseTimeout);
// A handshake that its user has left for longer may run out of tries, and is no longer judged.
constexpr Duration kLongestPause = 30s;

struct Handshake {
  enum class Stage : uint8_t { kRequested, kReplied, kEstablished };

  unsigned active;  // Which side has sent the REQ.
  Qpn qp;           // Of side 0. That of side 1 is the next.
  Instant since;
  Stage stage = Stage::kRequested;
  std::array<uint32_t, 2> handles{};

  unsigned passive() const { return 1 - active; }
  Qpn QpOf(unsigned side) const { return Qpn(qp + side); }
};

struct CmSide {
  Port& port;
  std::unique_ptr<CmUser> user;
  CmTraits traits = TraitsOf(*user);
  size_t events_seen = 0;
  std::set<uint32_t> unjudged{};  // Handles of which the user may be told anything.
};

class CmCourse : public Course {
  using Stage = Handshake::Stage;

 public:
  explicit CmCourse(Scenario& test) : test_(test) {}

  std::string Describe() const override { return "hosts A and B, which both listen"; }

  void Begin() override {
    Subnet& subnet = test_.Start({.start_sm = false});
    for (const unsigned side : {0, 1}) subnet.stack(subnet.adapter_port(side));
    subnet.StartSm(subnet.sm_port());
    subnet.AwaitUp();
    for (const unsigned side : {0, 1}) {
      Port& port = subnet.adapter_port(side);
      const CmSide& added = sides_.emplace_back(CmSide{port, subnet.stack(port).OpenCm(port)});
      added.user->Listen(added.traits.service);
    }
    // A late message then comes after its repeat. Nothing repeats a REJ, so none is lost.
    faults_.emplace(subnet.control(), Subjects(), TimeoutOf(kResponseTimeout) * 3 / 2);
  }

  std::optional<Step> Plan(const Action& action) override {
    if (action.kind == "wait") return Step{"10 s pass", [this] { Pause(10s); }};
    if (!action.arguments.contains("connection")) return faults_->Plan(action);
    const unsigned number = action.arguments.at("connection");
    std::optional<Step> step = PlanOn(number, action);
    if (!step) return std::nullopt;
    return Step{fmt::format("on connection {}, {}", number, step->text),
                [this, act = step->perform] {
                  act();
                  faults_->NoteProgress();
                  GiveUpOnPaused();
                }};
  }

  void End() override { Pause(kLongestPause); }

  static constexpr std::array kFaultable{&cm_req::kLayout, &cm_rep::kLayout, &cm_rtu::kLayout,
                                         &cm_dreq::kLayout, &cm_drep::kLayout};

 private:
  static std::vector<PacketFaults::Subject> Subjects() {
    std::vector<PacketFaults::Subject> subjects;
    for (const Layout* layout : kFaultable) {
      subjects.push_back({std::string(layout->name), [layout](const Packet& packet) {
                            return packet.is_mad() &&
                                   packet.mad().Get<MadClass>(mad::kClass) ==
                                       MadClass::kCommunication &&
                                   packet.mad().Get(mad::kAttribute) == layout->attribute;
                          }});
    }
    return subjects;
  }

  static std::string Says(unsigned side, const char* what) {
    return fmt::format("{} {}", side == 0 ? 'A' : 'B', what);
  }

  std::optional<Step> PlanOn(unsigned number, const Action& action) {
    const std::string& kind = action.kind;
    const unsigned side = action.arguments.contains("side") ? action.arguments.at("side") : 0;
    if (!handshakes_.contains(number)) {
      if (kind != "request") return std::nullopt;
      return Step{Says(side, "sends a REQ"), [this, number, side] { Request(number, side); }};
    }
    Handshake& it = handshakes_.at(number);
    if (kind == "reply" && it.stage == Stage::kRequested)
      return Step{Says(it.passive(), "sends a REP"), [this, &it] { Accept(it); }};
    if (kind == "confirm" && it.stage == Stage::kReplied)
      return Step{Says(it.active, "sends an RTU"), [this, &it] { Confirm(it); }};
    if (kind == "reject" && it.stage == Stage::kRequested)
      return Step{Says(it.passive(), "sends a REJ"), [this, number] { Reject(number); }};
    if (kind == "disconnect" && it.stage == Stage::kEstablished)
      return Step{Says(side, "sends a DREQ"),
                  [this, number, side] { Disconnect(number, side, false); }};
    if (kind == "cross" && it.stage == Stage::kEstablished)
      return Step{"both send a DREQ", [this, number] { Disconnect(number, 0, true); }};
    return std::nullopt;
  }

  Record MessageOf(const Handshake& it, unsigned from, const Layout& layout) const {
    return CmMessage(layout, {sides_[from].port, it.QpOf(from)},
                     {sides_[1 - from].port, it.QpOf(1 - from)}, sides_[from].traits);
  }

  void Request(unsigned number, unsigned side) {
    next_qp_ = Qpn(next_qp_ + 2);
    Handshake& it = handshakes_.emplace(number, Handshake{side, next_qp_, now()}).first->second;
    const Record request = MessageOf(it, side, cm_req::kLayout)
                               .Set(cm_req::kRemoteTimeout, kResponseTimeout)
                               .Set(cm_req::kLocalTimeout, kResponseTimeout)
                               .Set(cm_req::kMaxRetries, kRetries);
    awaited_qp_ = it.QpOf(side);
    it.handles.at(side) = sides_[side].user->Begin(request, {.lid = sides_[1 - side].port.lid()});
    const CmEvent told = AwaitNews(it.passive(), CmNews::kRequested, std::nullopt);
    awaited_qp_.reset();
    it.handles.at(it.passive()) = told.connection;
    ExpectPassedOn(told, request, cm_req::kPrivateData);
  }

  void Accept(Handshake& it) {
    it.since = now();
    it.stage = Stage::kReplied;
    const Record reply = Say(it, it.passive(), cm_rep::kLayout);
    ExpectPassedOn(AwaitNews(it.active, CmNews::kReplied, it.handles.at(it.active)), reply,
                   cm_rep::kPrivateData);
  }

  void Confirm(Handshake& it) {
    it.stage = Stage::kEstablished;
    Say(it, it.active, cm_rtu::kLayout);
    AwaitNews(it.passive(), CmNews::kEstablished, it.handles.at(it.passive()));
  }

  void Reject(unsigned number) {
    const Handshake it = handshakes_.extract(number).mapped();
    Say(it, it.passive(), cm_rej::kLayout);
    AwaitNews(it.active, CmNews::kRejected, it.handles.at(it.active));
  }

  // The second DREQ is refused if the first has arrived by then.
  void Disconnect(unsigned number, unsigned side, bool both) {
    const Handshake it = handshakes_.extract(number).mapped();
    Say(it, side, cm_dreq::kLayout);
    if (both)
      sides_[1 - side].user->Continue(it.handles.at(1 - side),
                                      MessageOf(it, 1 - side, cm_dreq::kLayout));
    for (const unsigned each : {1 - side, side})
      AwaitNews(each, CmNews::kDisconnected, it.handles.at(each));
  }

  Record Say(const Handshake& it, unsigned side, const Layout& layout) const {
    Record message = MessageOf(it, side, layout);
    Given({req::kCmStates, fmt::format("the user may send a {}", layout.name)},
          sides_[side].user->Continue(it.handles.at(side), message));
    return message;
  }

  static void ExpectPassedOn(const CmEvent& told, const Record& sent, const Field& field) {
    Expect({req::kCmMessages, "the private data is that of this connection"},
           told.message && told.message->SameIn(sent, field));
  }

  // A copy of a REQ that comes after its connection has been forgotten is rightly new again.
  bool IsOfNoInterest(CmSide& side, const CmEvent& event) {
    GiveUpOnPaused();
    if (event.news == CmNews::kRequested && event.message) {
      const auto qp = event.message->Get<Qpn>(cm_req::kQpn);
      const auto has_it = [&](const auto& entry) {
        return entry.second.QpOf(entry.second.active) == qp;
      };
      if (qp != awaited_qp_ && std::ranges::none_of(handshakes_, has_it))
        side.unjudged.insert(event.connection);
    }
    return side.unjudged.contains(event.connection);
  }

  const CmEvent* NextNews(CmSide& side) {
    const std::deque<CmEvent>& events = side.user->events();
    while (side.events_seen < events.size() && IsOfNoInterest(side, events[side.events_seen]))
      ++side.events_seen;
    return side.events_seen < events.size() ? &events[side.events_seen] : nullptr;
  }

  CmEvent AwaitNews(unsigned index, CmNews news, std::optional<uint32_t> handle) {
    CmSide& side = sides_[index];
    in_hand_ = handle ? std::optional(std::pair(index, *handle)) : std::nullopt;
    test_.subnet().WaitFor([&] { return NextNews(side) != nullptr; }, kLongestExchange);
    const CmEvent* event = NextNews(side);
    in_hand_.reset();
    if (!Expect({req::kCmRetries, "each message reaches the other user"}, event) ||
        !Expect({req::kCmStates, "a user is told just what its peer has done"},
                event->news == news && event->connection == handle.value_or(event->connection)))
      StopAfterFailure();
    ++side.events_seen;
    return *event;
  }

  void GiveUpOnPaused() {
    std::erase_if(handshakes_, [&](const auto& entry) {
      const Handshake& it = entry.second;
      const bool is_in_hand = it.QpOf(it.active) == awaited_qp_ ||
                              (in_hand_ && it.handles.at(in_hand_->first) == in_hand_->second);
      if (it.stage == Stage::kEstablished || is_in_hand || now() - it.since < kLongestPause)
        return false;
      for (const unsigned side : {0, 1}) sides_[side].unjudged.insert(it.handles.at(side));
      return true;
    });
  }

  void Pause(Duration span) {
    test_.subnet().Watch(span);
    GiveUpOnPaused();
    for (CmSide& side : sides_)
      Expect({req::kCmStates, "a user is told just what its peer has done"}, !NextNews(side));
  }

  Instant now() const { return test_.subnet().now(); }

  Scenario& test_;
  std::vector<CmSide> sides_;
  std::map<unsigned, Handshake> handshakes_;
  Qpn next_qp_{0x1000};
  // Of the handshake whose news is awaited: its REQ's QPN, or a side and its handle.
  std::optional<Qpn> awaited_qp_;
  std::optional<std::pair<unsigned, uint32_t>> in_hand_;
  std::optional<PacketFaults> faults_;
};

}  // namespace

const World& CmWorld() {
  const Parameter connection{"connection", kCmConnections};
  const Parameter side{"side", 2};
  static const World kWorld{.name = "cm",
                            .verifies = Verifies(req::kCmStates, req::kCmRetries, req::kCmMessages),
                            .needs = Needs(Role::kCm, Hosts(3), Stacks(2), Ability::kFabricControl,
                                           Ability::kVirtualTime),
                            .kinds = PacketFaults::KindsWith({{"request", 6, {connection, side}},
                                                              {"reply", 6, {connection}},
                                                              {"confirm", 6, {connection}},
                                                              {"reject", 1, {connection}},
                                                              {"disconnect", 3, {connection, side}},
                                                              {"cross", 2, {connection}},
                                                              {"wait", 1}},
                                                             CmCourse::kFaultable.size()),
                            .length = 80,
                            .open = [](Scenario& test, const Circumstances&) {
                              return std::make_unique<CmCourse>(test);
                            }};
  return kWorld;
}

}  // namespace ibconform::explorer
