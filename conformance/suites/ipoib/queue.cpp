// A driver's send queue, and the release of its host's buffers.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

LinkPlan WithShortQueue(IpoibMode mode, unsigned peers = 1) {
  return {.interface = {.mode = mode, .send_queue = 8}, .needs_ethernet = true, .peers = peers};
}

std::vector<Bytes> SendBurst(Link& link, const IpAddress& destination, size_t count) {
  std::vector<Bytes> packets;
  for (size_t i = 0; i < count; ++i) {
    packets.push_back(link.PacketTo(destination, 100 + i));
    link.stack().Send(packets.back());
  }
  return packets;
}

void ExpectInOrder(Link& link, Peer& peer, const std::vector<Bytes>& packets) {
  link.AwaitAt(peer, packets.back());
  std::vector<size_t> sent;
  std::vector<size_t> arrived;
  for (size_t i = 0; i < packets.size(); ++i) sent.push_back(i);
  for (const Message& message : peer.heard) {
    const auto found = std::ranges::find(packets, Copy(message.body()));
    if (found != packets.end()) arrived.push_back(found - packets.begin());
  }
  ExpectThat({req::kIpoibLosesNothing, "each packet arrives once, in order"}, arrived, Eq(sent));
}

void TakesABurst(Scenario& test, IpoibMode mode) {
  Link link(test, WithShortQueue(mode));
  link.Introduce(link.peer());
  ExpectInOrder(link, link.peer(), SendBurst(link, link.peer().ip(Family::kIpv4), 600));
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

// Frames are under way, in the driver and in the device, when `accident` happens.
void ReleasesAfter(Scenario& test, IpoibMode mode, void (*accident)(Link&)) {
  Link link(test, WithShortQueue(mode));
  link.Introduce(link.peer());
  for (Connection& connection : link.peer().connector.connections)
    connection.HoldAcknowledgements(true);
  SendBurst(link, link.peer().ip(Family::kIpv4), 40);
  link.subnet.WaitFor([&] { return link.ethernet().held() > 0; }, 10ms);
  accident(link);
  link.ExpectAllReleased("each frame is released once");
}

DERIVED_TESTS(ipoib_queues) {
  for (const IpoibMode mode : kModes) {
    const std::string in_mode = "_in_" + NameOf(mode) + "_mode";
    DeriveTest("ipoib_queue", "burst" + in_mode,
               Verifies(req::kIpoibLosesNothing, req::kIpoibReleases), IpoibNeeds(),
               [=](Scenario& test) { TakesABurst(test, mode); });
    DeriveTest("ipoib_release", "link_goes_down" + in_mode, Verifies(req::kIpoibReleases),
               IpoibNeeds(), [=](Scenario& test) {
                 ReleasesAfter(test, mode,
                               [](Link& link) { link.subnet.control().LinkDown(link.port); });
               });
    DeriveTest("ipoib_release", "interface_goes_down" + in_mode, Verifies(req::kIpoibReleases),
               IpoibNeeds(), [=](Scenario& test) {
                 ReleasesAfter(test, mode, [](Link& link) { link.interface().SetUp(false); });
               });
  }
}

CONFORMANCE_TEST(ipoib_release, peer_disconnects, Verifies(req::kIpoibReleases), IpoibNeeds()) {
  ReleasesAfter(test, IpoibMode::kConnected, [](Link& link) {
    link.peer().connector.Disconnect(link.peer().connector.connections.back());
  });
}

CONFORMANCE_TEST(ipoib_release, peer_falls_silent, Verifies(req::kIpoibReleases), IpoibNeeds()) {
  ReleasesAfter(test, IpoibMode::kConnected, [](Link& /*link*/) {});
}

CONFORMANCE_TEST(ipoib_queue, stops_while_the_peer_is_slow,
                 Verifies(req::kIpoibFlowControl, req::kIpoibLosesNothing, req::kIpoibReleases),
                 IpoibNeeds()) {
  Link link(test, WithShortQueue(IpoibMode::kConnected));
  Connection& connection = link.AwaitConnection(link.peer());
  connection.HoldAcknowledgements(true);
  const std::vector<Bytes> packets = SendBurst(link, link.peer().ip(Family::kIpv4), 600);
  link.subnet.Watch(1ms);
  ExpectThat({req::kIpoibFlowControl, "the host is held back"}, link.ethernet().waiting(), Gt(0U));
  connection.HoldAcknowledgements(false);
  ExpectInOrder(link, link.peer(), packets);
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

// Sends complete in another order than they were posted in: datagrams first, and then those of the
// connection that was used last.
CONFORMANCE_TEST(ipoib_release, completions_of_several_qps_interleave,
                 Verifies(req::kIpoibReleases, req::kIpoibLosesNothing), IpoibNeeds()) {
  Link link(test, WithShortQueue(IpoibMode::kConnected, 3));
  link.peer(2).flags = 0;
  const std::array connections{&link.AwaitConnection(link.peer(0)),
                               &link.AwaitConnection(link.peer(1))};
  link.Introduce(link.peer(2));
  std::array<std::vector<Bytes>, 3> packets;
  for (int round = 0; round < 12; ++round) {
    for (Connection* connection : connections) connection->HoldAcknowledgements(true);
    for (size_t i = 0; i < 6; ++i)
      packets[i % 3].push_back(SendBurst(link, link.peer(i % 3).ip(Family::kIpv4), 1)[0]);
    for (Connection* connection : {connections[1], connections[0]}) {
      link.subnet.Watch(500us);
      connection->HoldAcknowledgements(false);
    }
    link.subnet.Watch(500us);
  }
  for (size_t i = 0; i < packets.size(); ++i) ExpectInOrder(link, link.peer(i), packets[i]);
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

// The SA is silent, so some frames wait for a path and some for a join. A host that takes its
// interface down, or loses its link, must not have to wait for the SA's timeouts.
void ReleasesWaitingFrames(Scenario& test, void (*accident)(Link&)) {
  Link link(test, {.needs_ethernet = true});
  link.subnet.control().Intercept(
      fabric::Stage::kLeavingSource, [&link](const Port& source, Packet& packet) {
        return fabric::Disposition{.drop = &source == &link.port && packet.is_mad() &&
                                           !packet.is_smp()};
      });
  for (const IpAddress& destination : {link.peer().ip(Family::kIpv4), Ip("239.1.2.3")})
    SendBurst(link, destination, 2);
  link.subnet.Watch(10ms);
  accident(link);
  Expect("the frames that wait are released at once",
         link.subnet.WaitFor([&] { return link.ethernet().held() == 0; }, kQuietTime));
}

CONFORMANCE_TEST(ipoib_release, waiting_frames_when_the_link_goes, Verifies(req::kIpoibFlushes),
                 IpoibNeeds()) {
  ReleasesWaitingFrames(test, [](Link& link) { link.subnet.control().LinkDown(link.port); });
}

CONFORMANCE_TEST(ipoib_release, waiting_frames_when_the_interface_goes,
                 Verifies(req::kIpoibFlushes), IpoibNeeds()) {
  ReleasesWaitingFrames(test, [](Link& link) { link.interface().SetUp(false); });
}

}  // namespace
}  // namespace ibconform::suites::ipoib
