// Setting up connections, in either direction and in both at once.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::ipoib {
namespace {

using Policy = Connector::Policy;

Record LastHeard(Link& link, const Layout& layout) {
  const auto heard = [&] { return link.peer().connector.Heard(layout); };
  Given("the message is sent", link.subnet.Poll([&] { return !heard().empty(); }));
  return heard().back();
}

void ExpectPrivateData(Link& link, const Record& message) {
  const Record data = PrivateDataOf(message);
  const Record expected = Record(ipoib_private::kLayout).Set(ipoib_private::kQpn, link.Qp());
  ExpectFields("the private data has a zero and the UD QPN", data, expected,
               {ipoib_private::kReserved1, ipoib_private::kQpn});
  ExpectThat("its Receive MTU has room for IPv6 and the header",
             data.Get(ipoib_private::kReceiveMtu), Ge(1284U));
}

Connection& Accepted(Link& link) {
  link.StayUnconnected();
  Connection* connection = link.Call(link.peer());
  if (!connection) NotApplicable("the interface accepts no connection");
  return *connection;
}

CONFORMANCE_TEST(ipoib_connect, private_data_of_req, Verifies(req::kIpoibPrivateData),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer());
  ExpectPrivateData(link, LastHeard(link, cm_req::kLayout));
}

CONFORMANCE_TEST(ipoib_connect, private_data_of_rep, Verifies(req::kIpoibPrivateData),
                 IpoibNeeds()) {
  Link link(test, Connected());
  Accepted(link);
  ExpectPrivateData(link, LastHeard(link, cm_rep::kLayout));
}

CONFORMANCE_TEST(ipoib_connect, private_data_of_rtu, Verifies(req::kIpoibPrivateData),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer());
  ExpectPrivateData(link, LastHeard(link, cm_rtu::kLayout));
}

CONFORMANCE_TEST(ipoib_connect, reserved_byte_ignored, Verifies(req::kIpoibPrivateReserved),
                 IpoibNeeds()) {
  LinkPlan plan = Connected();
  plan.peers = 2;
  Link link(test, plan);
  for (const size_t index : {0, 1}) link.peer(index).connector.reserved = 0xFF;
  link.StayUnconnected();
  Expect("a REQ with it set is accepted", link.Call(link.peer(0)));
  link.Reach(link.peer(1));
  const auto connected = [&] {
    const Message* message = link.Reach(link.peer(1));
    return message && !message->is_datagram();
  };
  const bool uses_it = link.subnet.Poll(connected);
  Expect("a REP with it set is accepted",
         uses_it || link.peer(1).connector.Heard(cm_req::kLayout).empty());
}

CONFORMANCE_TEST(ipoib_connect, service_id_names_the_peers_qp, Verifies(req::kIpoibServiceId),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer());
  for (const Record& request : link.peer().connector.Heard(cm_req::kLayout)) {
    ExpectFields("the service id has zeros and the UD QPN",
                 request.Part(cm_req::kServiceId, ipoib_service::kLayout),
                 Record(ipoib_service::kLayout).Set(ipoib_service::kQpn, link.peer().qp),
                 {ipoib_service::kType, ipoib_service::kReserved1, ipoib_service::kQpn});
  }
}

CONFORMANCE_TEST(ipoib_connect, service_id_of_another_qp_is_refused, Verifies(req::kIpoibServiceId),
                 IpoibNeeds()) {
  Link link(test, Connected());
  for (const uint8_t block : {ipoib_service::kIetf, ipoib_service::kOfed}) {
    const Connection& call = link.peer().connector.Call(Qpn(link.Qp() ^ 0x40'0000), block);
    Expect("no REP is sent", !link.AwaitAnswer(link.peer(), call));
  }
}

void CallsUnder(Scenario& test, uint8_t block) {
  Link link(test, Connected());
  Connector& connector = link.peer().connector;
  connector.blocks = {block};
  const auto connected = [&] {
    link.Reach(link.peer(), Family::kIpv4, 1s);
    return !connector.connections.empty();
  };
  link.subnet.Poll(connected);
  if (connector.Heard(cm_req::kLayout).empty()) NotApplicable("the interface calls nobody");
  Expect("a peer that knows only this service id is called under it",
         !connector.connections.empty());
}

void AnswersUnder(Scenario& test, uint8_t block) {
  Link link(test, Connected());
  link.StayUnconnected();
  Expect("a REQ for this service id is accepted",
         link.AwaitAnswer(link.peer(), link.peer().connector.Call(link.Qp(), block)));
}

CONFORMANCE_TEST(ipoib_connect, calls_the_service_id_of_the_rfc, Verifies(req::kIpoibServiceBlock),
                 IpoibNeeds()) {
  CallsUnder(test, ipoib_service::kIetf);
}

CONFORMANCE_TEST(ipoib_connect, answers_the_service_id_of_the_rfc,
                 Verifies(req::kIpoibServiceBlock), IpoibNeeds()) {
  AnswersUnder(test, ipoib_service::kIetf);
}

CONFORMANCE_TEST(ipoib_connect, calls_the_service_id_of_ofed, Verifies(req::kIpoibOfedService),
                 IpoibNeeds()) {
  CallsUnder(test, ipoib_service::kOfed);
}

CONFORMANCE_TEST(ipoib_connect, answers_the_service_id_of_ofed, Verifies(req::kIpoibOfedService),
                 IpoibNeeds()) {
  AnswersUnder(test, ipoib_service::kOfed);
}

void ExpectConnectionIsUsed(Link& link, Duration timeout) {
  const auto by_connection = [&] {
    const Message* message = link.Reach(link.peer());
    return message && !message->is_datagram();
  };
  Expect("packets come to travel over a connection", link.subnet.Poll(by_connection, timeout));
}

// The other tests of connected mode do not apply to an interface that never uses it.
CONFORMANCE_TEST(ipoib_connect, willing_peer_is_connected, Verifies(req::kIpoibUsesConnections),
                 IpoibNeeds()) {
  Link link(test, Connected());
  ExpectConnectionIsUsed(link, kTimeout);
}

CONFORMANCE_TEST(ipoib_connect, peer_that_refused_is_called_again,
                 Verifies(req::kIpoibUsesConnections), IpoibNeeds(Ability::kVirtualTime)) {
  Link link(test, Connected());
  link.StayUnconnected();
  link.Reach(link.peer(), Family::kIpv4, 1s);
  link.peer().connector.policy = Policy::kAccept;
  ExpectConnectionIsUsed(link, 600s);
}

CONFORMANCE_TEST(ipoib_connect, one_connection_serves_many_packets,
                 Verifies(req::kIpoibReusesConnection), IpoibNeeds()) {
  Link link(test, Connected());
  link.Introduce(link.peer());
  const size_t connections = link.peer().connector.connections.size();
  for (int i = 0; i < 20; ++i)
    Given({req::kIpoibDatagrams, "packets reach the peer"}, link.Reach(link.peer()));
  ExpectEqual("no further connection is opened", link.peer().connector.connections.size(),
              connections);
}

// --- Crossing REQs ---

// The QPN decides. With equal QPNs the GID does, and the flags never.
struct Order {
  const char* name;
  int peers_qpn_above;
  bool peers_guid_is_larger;
  uint8_t peers_flags;

  bool tested_is_smaller() const {
    return peers_qpn_above == 0 ? peers_guid_is_larger : peers_qpn_above > 0;
  }
};

constexpr std::array kOrders{
    Order{"smaller_qpn_accepts", 0x100, false, kRcFlag},
    Order{"smaller_gid_accepts", 0, true, kRcFlag},
    Order{"larger_qpn_rejects", -1, true, kRcFlag | kUcFlag},
    Order{"larger_gid_rejects", 0, false, kRcFlag},
};

LinkPlan PlanFor(const Order& order) {
  LinkPlan plan = Connected();
  plan.peers = 2;  // The second learns the QPN, so that the first shows no other than its last.
  plan.topology = TwoSwitches(3);
  PlanOf(plan.topology, "host0").guid = Guid(0x0002'C903'0000'0180);
  PlanOf(plan.topology, "host1").guid =
      Guid(order.peers_guid_is_larger ? 0x0002'C903'0000'0201 : 0x0002'C903'0000'00FF);
  return plan;
}

// Sends the peer's REQ while the interface's is unanswered, and waits for the answer to it.
Connection& Cross(Link& link, const Order& order) {
  Given({req::kIpoibArp, "the interface answers ARP"}, link.Ask(link.peer(1), Family::kIpv4));
  Peer& peer = link.peer();
  peer.qp = Qpn(link.Qp() + order.peers_qpn_above);
  peer.flags = order.peers_flags;
  peer.connector.policy = Policy::kIgnore;
  const auto has_called = [&] {
    link.stack().Send(link.PacketTo(peer.ip(Family::kIpv4)));
    return !peer.connector.Heard(cm_req::kLayout).empty();
  };
  if (!link.subnet.Poll(has_called)) NotApplicable("the interface calls nobody");
  const uint64_t service = peer.connector.Heard(cm_req::kLayout).back().Get(cm_req::kServiceId);
  Connection& call = peer.connector.Call(link.Qp(), service >> 56);
  link.AwaitAnswer(peer, call);
  return call;
}

void SettlesCrossing(Scenario& test, const Order& order) {
  Link link(test, PlanFor(order));
  const Connection& call = Cross(link, order);
  Connector& connector = link.peer().connector;
  if (order.tested_is_smaller()) {
    Expect("the peer's REQ is accepted", call.open);
  } else {
    const std::vector<Record> rejects = connector.Heard(cm_rej::kLayout, &call);
    if (Expect("the peer's REQ is rejected", !rejects.empty()))
      ExpectField("the reason is Consumer Reject", rejects[0], cm_rej::kReason, kConsumerReject);
  }
  connector.AnswerNow(order.tested_is_smaller() ? Policy::kReject : Policy::kAccept);
  connector.policy = Policy::kAccept;
  Expect("packets then reach the peer", link.Reach(link.peer()));
}

DERIVED_TESTS(ipoib_crossings) {
  for (const Order& order : kOrders) {
    DeriveTest("ipoib_crossing", order.name, Verifies(req::kIpoibCrossing), IpoibNeeds(),
               [&order](Scenario& test) { SettlesCrossing(test, order); });
  }
}

CONFORMANCE_TEST(ipoib_connect, private_data_of_rej, Verifies(req::kIpoibPrivateData),
                 IpoibNeeds()) {
  const Order& order = kOrders.back();
  Link link(test, PlanFor(order));
  const Connection& call = Cross(link, order);
  if (call.open) NotApplicable("the interface does not reject a crossing REQ");
  ExpectPrivateData(link, LastHeard(link, cm_rej::kLayout));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
