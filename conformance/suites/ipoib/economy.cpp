// What an interface does not ask of the SA or of its peers again, and what it does not use up.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/spec/requirements/ipoib_multicast.h"

namespace ibconform::suites::ipoib {
namespace {

void ExpectPathIsKept(Link& link) {
  constexpr size_t kPackets = 20;
  Given({req::kIpoibDatagrams, "packets reach the peer"},
        link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
  const Instant start = link.subnet.now();
  for (size_t i = 0; i < kPackets; ++i) {
    Given({req::kIpoibDatagrams, "packets reach the peer"}, link.Reach(link.peer()));
    link.subnet.Watch(2ms);
  }
  const auto asks_for_path = [](const Frame& frame) {
    return frame.packet.mad().Get(mad::kAttribute) == path_record::kLayout.attribute;
  };
  ExpectThat("the SA is asked for few paths",
             std::ranges::count_if(link.SaRequests(start), asks_for_path), Lt(kPackets / 2));
}

CONFORMANCE_TEST(ipoib_path, is_kept, Verifies(req::kIpoibCachesPaths),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  Link link(test);
  ExpectPathIsKept(link);
  link.ReplaceSm();
  link.AwaitRejoined();
  ExpectPathIsKept(link);
}

CONFORMANCE_TEST(ipoib_multicast, reports_are_answered, Verifies(req::kIpoibAnswersReports),
                 IpoibNeeds()) {
  Link link(test);
  link.subnet.AwaitQuiet();
  const Instant start = link.subnet.now();
  link.peer().Join(Ip("239.1.2.3"));
  link.subnet.AwaitQuiet();
  const std::vector<Frame> reports = link.subnet.wire().Sent(
      [&](const Frame& frame) {
        return frame.Is(Method::kReport) && frame.packet.destination() == link.port.lid();
      },
      start);
  if (reports.empty()) NotApplicable("the interface gets no Reports");
  for (const Frame& report : reports) {
    const auto answers = [&](const Frame& frame) {
      return frame.Is(Method::kReportResp) &&
             frame.packet.mad().SameIn(report.packet.mad(), mad::kTid);
    };
    Expect("each Report gets a ReportResp", std::ranges::any_of(link.SaRequests(start), answers));
  }
}

// More groups in all than an adapter can hold at once, and at any time so few that each can.
CONFORMANCE_TEST(ipoib_multicast, many_groups_in_turn,
                 Verifies(req::kIpoibFreesGroups, req::kIpoibListens),
                 IpoibNeeds(Ability::kVirtualTime)) {
  Link link(test);
  const auto group = [](uint64_t number) { return Big(0xEF01'0000 + number, 4); };
  constexpr uint64_t kAtOnce = 3;
  for (uint64_t first = 0; first < 300; first += kAtOnce) {
    req::Rule rule = first == 0 ? req::kIpoibListens : req::kIpoibFreesGroups;
    for (uint64_t i = first; i < first + kAtOnce; ++i) link.stack().Join(group(i));
    if (!Expect({rule, "the interface is a full member of the MGID"},
                link.AwaitMember(group(first + kAtOnce - 1))))
      return;
    link.peer().Join(group(first));
    if (!Expect({rule, "the group's packets come up"}, link.IsReached(link.peer(), group(first))))
      return;
    link.peer().Leave(group(first));
    for (uint64_t i = first; i < first + kAtOnce; ++i) link.stack().Leave(group(i));
  }
}

// An idle connection may be ended at any time. This one is used every few seconds, for longer than
// interfaces commonly let one idle.
void StaysWhileUsed(Scenario& test, bool inbound) {
  Link link(test, Connected());
  if (inbound) link.StayUnconnected();
  Connection* connection = inbound ? link.Call(link.peer()) : &link.AwaitConnection(link.peer());
  if (!connection) NotApplicable("the interface accepts no connection");
  // Linux first looks for idle ones among those that it has accepted after 768 s.
  const int packets = inbound ? 90 : 40;
  for (int i = 0; i < packets && connection->open; ++i) {
    inbound ? connection->Send(Encapsulated(link.PacketFrom(link.peer())))
            : link.stack().Send(link.PacketTo(link.peer().ip(Family::kIpv4)));
    // Other traffic comes and goes, so that the interface's other timers run too.
    link.stack().Send(link.PacketTo(Ip("239.1.2.3")));
    link.subnet.Watch(9s);
  }
  Expect("the connection still stands", connection->open);
}

CONFORMANCE_TEST(ipoib_teardown, not_while_it_sends, Verifies(req::kIpoibKeepsBusyConnections),
                 IpoibNeeds(Ability::kVirtualTime)) {
  StaysWhileUsed(test, /*inbound=*/false);
}

CONFORMANCE_TEST(ipoib_teardown, not_while_it_receives, Verifies(req::kIpoibKeepsBusyConnections),
                 IpoibNeeds(Ability::kVirtualTime)) {
  StaysWhileUsed(test, /*inbound=*/true);
}

// More in all than an interface is likely to hold at once.
CONFORMANCE_TEST(ipoib_teardown, many_times, Verifies(req::kIpoibFreesConnections),
                 IpoibNeeds(Ability::kVirtualTime)) {
  Link link(test, Connected());
  link.StayUnconnected();
  Connector& connector = link.peer().connector;
  const Connection* const first = link.Call(link.peer());
  if (!first) NotApplicable("the interface accepts no connection");
  for (int i = 0; i < 1100; ++i) {
    Connection& call = connector.Call(link.Qp(), first->block);
    if (!Expect("the peer's REQ is accepted", link.subnet.WaitFor([&] { return call.open; })))
      return;
    connector.Disconnect(call);
    link.subnet.Watch(20ms);
  }
}

}  // namespace
}  // namespace ibconform::suites::ipoib
