// Two connection managers, whose users do anything at any time.
#include <set>

#include "fuzz/lossy_link.h"
#include "fuzz/target.h"
#include "reference/access/cm/connection_manager.h"

namespace ibconform::fuzz {
namespace {

using ib::cm::CommId;
using ib::cm::Connection;

class Caller {
 public:
  Caller(unsigned end, LossyLink& link, const Instant& now) : end_(end), link_(link), now_(now) {
    manager_.Listen(ib::cm::ServiceId{0});
  }

  void Connect(Input& input) {
    const ib::wire::Req request{
        .service = ib::cm::ServiceId{input.Below(2)},
        .qpn = AnyQp(input),
        .remote_cm_response_timeout = static_cast<uint8_t>(input.Below(32)),
        .local_cm_response_timeout = static_cast<uint8_t>(input.Below(32)),
        .mtu = ib::wire::Mtu::k2048,
        .max_cm_retries = static_cast<uint8_t>(input.Below(4)),
        .primary = {.local_ack_timeout = static_cast<uint8_t>(input.Below(32))}};
    open_.insert(input.Flip() ? manager_.ConnectAsPeer(request, peer(), now_)
                              : manager_.Connect(request, peer(), now_));
    Collect();
  }

  void LookUp(Input& input) {
    lookups_.insert(
        manager_.ResolveServiceId({.service = ib::cm::ServiceId{input.Below(2)}}, peer(),
                                  {input.Time(), static_cast<unsigned>(input.Below(3))}, now_));
    Collect();
  }

  void Act(Input& input) {
    if (open_.empty()) return;
    const uint64_t action = input.Below(6);
    const bool found = With(input.OneOf(open_), [&](Connection& connection) {
      if (action == 0) connection.Accept({.qpn = AnyQp(input)}, now_);
      if (action == 1) connection.Confirm({});
      if (action == 2) connection.SendMra(input.Below(32));
      if (action == 3) connection.Reject({.reason = ib::wire::RejectReason::kConsumerReject}, now_);
      if (action == 4) connection.NoteTraffic();
      if (action == 5) connection.Disconnect({}, now_);
    });
    Require(found, "a connection exists until its user is told that it is closed");
  }

  void HangUp() {
    for (const CommId id : std::set(open_)) {
      With(id, [&](Connection& connection) {
        if (!connection.Disconnect({}, now_)) connection.Reject({}, now_);
      });
    }
  }

  void Receive(const ib::access::Message& mad) { Collect(manager_.OnMessage(mad, now_)); }
  void OnTimer() { Collect(manager_.OnTimer(now_)); }
  bool is_idle() const { return open_.empty() && lookups_.empty() && !manager_.NextDeadline(); }

 private:
  // Few, so that a QP is often offered while its last connection stands.
  static ib::Qpn AnyQp(Input& input) { return static_cast<ib::Qpn>(input.Below(4)); }
  ib::access::Address peer() const { return LossyLink::AddressOf(1 - end_); }

  bool With(CommId id, const std::function<void(Connection&)>& action) {
    const bool found = manager_.With(id, [&](Connection& connection) {
      action(connection);
      return true;
    });
    Collect();
    return found;
  }

  void Collect(const ib::access::Outbox& outbox = {}) {
    while (const std::optional<ib::cm::Event> event = manager_.TakeEvent()) Note(*event);
    for (const auto& sent : {outbox, manager_.TakeOutbox()}) {
      for (const ib::access::Outgoing& outgoing : sent) link_.Send(end_, outgoing.message.bytes);
    }
  }

  void Note(const ib::cm::Event& event) {
    using enum ib::cm::Event::Kind;
    if (event.kind == kSidrRequested) {
      Require(manager_.AnswerSidr(event.id, {}), "a lookup can be answered");
    } else if (event.kind == kSidrReplied || lookups_.contains(event.id)) {
      Require(lookups_.erase(event.id) == 1, "a lookup ends once at most");
    } else {
      Require(told_.emplace(event.id, event.kind).second, "no news of a connection comes twice");
      if (event.kind == kRequested) open_.insert(event.id);
      Require(open_.contains(event.id), "no news of a connection follows its end");
      if (event.kind == kClosed) open_.erase(event.id);
    }
  }

  unsigned end_;
  LossyLink& link_;
  const Instant& now_;
  ib::cm::ConnectionManager manager_{ib::Guid{1 + end_}, 1 + 8 * end_};
  std::set<CommId> open_;
  std::set<CommId> lookups_;
  std::set<std::pair<CommId, ib::cm::Event::Kind>> told_;
};

void MakeConnections(ByteView bytes) {
  Input input(bytes);
  Instant now{};
  std::deque<Caller> ends;
  LossyLink link([&](unsigned end, const ib::access::Message& mad) { ends[end].Receive(mad); });
  for (const unsigned end : {0, 1}) ends.emplace_back(end, link, now);
  const auto either = [&]() -> Caller& { return ends[input.Below(2)]; };
  const auto wait = [&](Duration time) {
    now += time;
    for (Caller& end : ends) end.OnTimer();
  };
  input.Walk({[&] { either().Connect(input); }, [&] { either().Act(input); },
              [&] { either().LookUp(input); }, [&] { link.Meddle(input); },
              [&] { link.DeliverAll(); }, [&] { wait(input.Time()); }});

  for (Caller& end : ends) end.HangUp();
  for (int round = 0; round < 20; ++round) wait(2 * TimeoutOf(31));  // With the link cut.
  for (const Caller& end : ends) Require(end.is_idle(), "all that users have ended is forgotten");
}

const Target kCm("cm", MakeConnections);

}  // namespace
}  // namespace ibconform::fuzz
