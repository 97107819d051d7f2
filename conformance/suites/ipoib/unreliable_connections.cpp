// Connected mode over UC, for an interface whose address announces it.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/opcodes.h"
#include "conformance/spec/requirements/ipoib_connected.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr size_t kOfSeveralPackets = 4000;

void GiveUcOnly(Link& link) {
  link.peer().flags = kUcFlag;
  link.peer().connector.calls_over_uc = true;
}

void RequireUc(Link& link) {
  if (!link.Address().Get(ipoib_address::kUc)) NotApplicable("the interface has no UC");
}

Connection& CallOverUc(Link& link) {
  GiveUcOnly(link);
  link.StayUnconnected();
  RequireUc(link);
  Connection* const connection = link.Call(link.peer());
  if (!Expect("a REQ for UC is accepted", connection)) StopAfterFailure();
  link.subnet.Watch(kQuietTime);  // Nothing repeats a packet that overtakes the RTU.
  return *connection;
}

// As large as the interface takes, up to a few packets.
Bytes PacketFor(Link& link, const Connection& connection) {
  return link.PacketFrom(link.peer(), Family::kIpv4,
                         std::min<size_t>(kOfSeveralPackets, connection.their_receive_mtu - 4));
}

CONFORMANCE_TEST(ipoib_uc, receives, Verifies(req::kIpoibAcceptsUc), IpoibNeeds()) {
  Link link(test, Connected());
  Connection& connection = CallOverUc(link);
  for (int i = 0; i < 3; ++i) {
    const Bytes packet = PacketFor(link, connection);
    connection.Send(Encapsulated(packet));
    Expect("each packet comes up", link.AwaitUp(packet));
  }
}

CONFORMANCE_TEST(ipoib_uc, loss_costs_one_packet, Verifies(req::kIpoibAcceptsUc), IpoibNeeds()) {
  Link link(test, Connected());
  Connection& connection = CallOverUc(link);
  const Bytes damaged = PacketFor(link, connection);
  const Bytes next = PacketFor(link, connection);
  bool has_struck = false;
  link.subnet.control().Intercept(
      fabric::Stage::kLeavingSource, [&](const Port& /*source*/, Packet& packet) {
        const bool ends_message = OperationOf(packet.opcode()) == Operation::kSendLast ||
                                  OperationOf(packet.opcode()) == Operation::kSendOnly;
        return fabric::Disposition{.drop = !packet.is_datagram() && ends_message &&
                                           !std::exchange(has_struck, true)};
      });
  connection.Send(Encapsulated(damaged));
  connection.Send(Encapsulated(next));
  Expect("the packet after a damaged one comes up", link.AwaitUp(next));
  Given("a packet is lost", has_struck);
  ExpectEqual("the damaged one does not", link.TimesUp(damaged), 0);
}

CONFORMANCE_TEST(ipoib_uc, calls_a_peer_that_has_no_rc,
                 Verifies(req::kIpoibUsesConnections, req::kIpoibModeFlags,
                          req::kIpoibNoNeedlessReq),
                 IpoibNeeds()) {
  Link link(test, Connected());
  GiveUcOnly(link);
  RequireUc(link);
  Expect({req::kIpoibModeFlags, "packets reach the peer"}, link.Reach(link.peer()));
  const auto is_connected = [&] {
    const Message* message = link.Reach(link.peer());
    return message && !message->is_datagram();
  };
  Expect({req::kIpoibUsesConnections, "packets come to travel over a connection"},
         link.subnet.Poll(is_connected));
  for (const Record& request : link.peer().connector.Heard(cm_req::kLayout))
    ExpectField({req::kIpoibNoNeedlessReq, "each REQ is for UC"}, request, cm_req::kTransport,
                kUcTransport);
}

}  // namespace
}  // namespace ibconform::suites::ipoib
