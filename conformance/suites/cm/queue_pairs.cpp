// What the RDMA CM has a connection's QP set to, and what it tells of the QP's life.
#include "conformance/suites/cm/dialogue.h"
#include "conformance/suites/cm/program.h"

namespace ibconform::suites {
namespace {

using verbs::QpState;

constexpr uint8_t kOwnAckTimeout = 9;

template <class Value>
void ExpectAttribute(const char* name, const std::optional<Value>& actual, uint64_t expected) {
  const Check check(req::kCmSetsUpTheQp, std::string("the QP has the agreed ") + name);
  if (Expect(check, actual.has_value(), "it is not in the mask"))
    ExpectEqual(check, static_cast<uint64_t>(*actual), expected);
}

// A side's message has the PSN that it expects, and the RNR retries that the other shall make.
struct Agreement {
  uint64_t own_psn;
  uint64_t peers_psn;
  uint64_t responder_resources;
  uint64_t initiator_depth;
  uint64_t rnr_retry;
};

void ExpectAgreed(Program& program, rdma::Id id, const Record& request, const Agreement& agreed) {
  const unsigned access = program.AttributesFor(id, QpState::kInit).access.value_or(0);
  ExpectEqual({req::kCmSetsUpTheQp, "the peer may write and read"},
              access & (verbs::access::kRemoteWrite | verbs::access::kRemoteRead),
              verbs::access::kRemoteWrite | verbs::access::kRemoteRead);
  const verbs::QpAttributes receiving = program.AttributesFor(id, QpState::kRtr);
  ExpectAttribute("peer", receiving.destination_qp, kPeersQp);
  ExpectAttribute("MTU", receiving.path_mtu, request.Get(cm_req::kMtu));
  ExpectAttribute("receive PSN", receiving.receive_psn, agreed.own_psn);
  ExpectAttribute("responder resources", receiving.responder_resources, agreed.responder_resources);
  Expect({req::kCmSetsUpTheQp, "it has a path and an RNR timer, and no alternate path"},
         receiving.path && receiving.min_rnr_timer && !receiving.alternate);
  const verbs::QpAttributes sending = program.AttributesFor(id, QpState::kRts);
  ExpectAttribute("send PSN", sending.send_psn, agreed.peers_psn);
  ExpectAttribute("initiator depth", sending.initiator_depth, agreed.initiator_depth);
  ExpectAttribute("retry count", sending.retry_count, request.Get(cm_req::kRetryCount));
  ExpectAttribute("RNR retry count", sending.rnr_retry, agreed.rnr_retry);
}

unsigned AckTimeoutOf(Program& program, rdma::Id id) {
  return program.AttributesFor(id, QpState::kRts).timeout.value_or(0);
}

void ExpectOwnAckTimeout(Program& program, rdma::Id id) {
  Given({req::kIpCmOptions, "the ACK timeout can be set"},
        program.cm.Set(id, rdma::Option::kAckTimeout, kOwnAckTimeout));
  ExpectEqual({req::kIpCmOptions, "the QP has the user's ACK timeout"}, AckTimeoutOf(program, id),
              kOwnAckTimeout);
}

// It grants less than the REQ has asked for, in both directions.
Record Modest(const Record& reply) {
  return reply.With(cm_rep::kResponderResources, 1).Set(cm_rep::kInitiatorDepth, 2);
}

CONFORMANCE_TEST(cm_qp, of_the_active_side, Verifies(req::kCmSetsUpTheQp, req::kIpCmOptions),
                 CmNeeds()) {
  constexpr unsigned kLongAckDelay = 23;  // The packets' life time is small beside it.
  Dialogue dialogue(test);
  Program program(dialogue.peer.subnet(), *dialogue.user);
  dialogue.Connect();
  const Record request = dialogue.Await(cm_req::kLayout);
  const Record reply =
      Modest(dialogue.FromPeer(cm_rep::kLayout)).Set(cm_rep::kAckDelay, kLongAckDelay);
  dialogue.PeerSends(reply);
  dialogue.Await(CmNews::kReplied);
  ExpectAgreed(program, dialogue.connection, request,
               {.own_psn = request.Get(cm_req::kPsn),
                .peers_psn = reply.Get(cm_rep::kPsn),
                .responder_resources = reply.Get(cm_rep::kInitiatorDepth),
                .initiator_depth = reply.Get(cm_rep::kResponderResources),
                .rnr_retry = reply.Get(cm_rep::kRnrRetryCount)});
  ExpectThat({req::kCmSetsUpTheQp, "its ACK timeout allows for the peer's delay"},
             AckTimeoutOf(program, dialogue.connection), AnyOf(kLongAckDelay, kLongAckDelay + 1));
  ExpectOwnAckTimeout(program, dialogue.connection);
}

CONFORMANCE_TEST(cm_qp, of_the_passive_side, Verifies(req::kCmSetsUpTheQp, req::kIpCmOptions),
                 CmNeeds()) {
  Dialogue dialogue(test);
  Program program(dialogue.peer.subnet(), *dialogue.user);
  dialogue.Reach(CmState::kReqReceived);
  const rdma::Id id = dialogue.connection;
  const Record request = dialogue.FromPeer(cm_req::kLayout);
  // A program readies its QP before it accepts.
  const verbs::QpAttributes early = program.AttributesFor(id, QpState::kRtr);
  ExpectAttribute("resources before the REP", early.responder_resources,
                  request.Get(cm_req::kInitiatorDepth));
  ExpectAttribute("depth before the REP", program.AttributesFor(id, QpState::kRts).initiator_depth,
                  request.Get(cm_req::kResponderResources));
  dialogue.user->Continue(id, Modest(dialogue.FromUser(cm_rep::kLayout)));
  const Record reply = dialogue.Await(cm_rep::kLayout);
  ExpectAttribute("PSN before the REP", early.receive_psn, reply.Get(cm_rep::kPsn));
  ExpectAgreed(program, id, request,
               {.own_psn = reply.Get(cm_rep::kPsn),
                .peers_psn = request.Get(cm_req::kPsn),
                .responder_resources = reply.Get(cm_rep::kResponderResources),
                .initiator_depth = reply.Get(cm_rep::kInitiatorDepth),
                .rnr_retry = request.Get(cm_req::kRnrRetryCount)});
  ExpectEqual({req::kCmSetsUpTheQp, "its ACK timeout is the REQ's"}, AckTimeoutOf(program, id),
              request.Part(cm_req::kPrimary).Get(cm_path::kAckTimeout));
  ExpectOwnAckTimeout(program, id);
}

// The verbs refuse a UC QP the attributes of acknowledgements and reads.
void ExpectUnreliable(Program& program, rdma::Id id) {
  const verbs::QpAttributes receiving = program.AttributesFor(id, QpState::kRtr);
  const verbs::QpAttributes sending = program.AttributesFor(id, QpState::kRts);
  Expect({req::kCmSetsUpTheQp, "the QP gets a peer and both PSNs"},
         receiving.destination_qp && receiving.receive_psn && sending.send_psn);
  Expect({req::kCmSetsUpTheQp, "it gets no attribute of RC"},
         !receiving.responder_resources && !receiving.min_rnr_timer && !sending.timeout &&
             !sending.retry_count && !sending.rnr_retry && !sending.initiator_depth);
}

CONFORMANCE_TEST(cm_qp, of_unreliable_connections, Verifies(req::kCmSetsUpTheQp, req::kCmMessages),
                 InfinibandCmNeeds()) {
  constexpr uint64_t kUc = 1;
  Dialogue dialogue(test);
  Program program(dialogue.peer.subnet(), *dialogue.user);
  dialogue.user->Begin(dialogue.FromUser(cm_req::kLayout).With(cm_req::kTransport, kUc),
                       dialogue.peer.address());
  ExpectField({req::kCmMessages, "the REQ asks for UC"}, dialogue.Await(cm_req::kLayout),
              cm_req::kTransport, kUc);
  dialogue.PeerSends(dialogue.FromPeer(cm_rep::kLayout));
  ExpectUnreliable(program, dialogue.Await(CmNews::kReplied).connection);

  dialogue.Listen();
  ++dialogue.peers_id;
  dialogue.PeerSends(
      dialogue.FromPeer(cm_req::kLayout).With(cm_req::kTransport, kUc).Set(cm_req::kQpn, 0x77));
  ExpectUnreliable(program, dialogue.Await(CmNews::kRequested).connection);
}

CONFORMANCE_TEST(cm_qp, from_first_packet_to_end_of_time_wait, Verifies(req::kIpCmLateNews),
                 InfinibandCmNeeds()) {
  Dialogue dialogue(test);
  Subnet& subnet = dialogue.peer.subnet();
  Program program(subnet, *dialogue.user);
  dialogue.Reach(CmState::kRepSent);
  const rdma::Id id = dialogue.connection;
  Expect("the report of traffic is taken", program.cm.NotifyOfTraffic(id));
  program.Await("the connection is established", id, News::kEstablished);
  Expect("the REP is not repeated", !dialogue.peer.Next(2 * dialogue.response_timeout));
  dialogue.PeerSends(dialogue.FromPeer(cm_rtu::kLayout));
  dialogue.PeerSends(dialogue.FromPeer(cm_dreq::kLayout), ++dialogue.tid);
  program.Await("a late RTU is no news, and a DREQ is", id, News::kDisconnected);

  const Instant ended = subnet.now();
  program.Await("the end of the time-wait is told", id, News::kTimeWaitExit, 6 * kTimeout);
  const Record path = dialogue.FromPeer(cm_req::kLayout).Part(cm_req::kPrimary);
  Expect("it has lasted for a packet's life time",
         subnet.now() - ended >= TimeoutOf(path.Get<unsigned>(cm_path::kAckTimeout) - 1));
}

CONFORMANCE_TEST(cm_roce, options_reach_the_request, Verifies(req::kIpCmRocePath), CmNeeds()) {
  constexpr uint8_t kTypeOfService = 0x68;
  constexpr unsigned kAckTimeout = 23;  // An adapter's own delay is small beside it.
  Dialogue dialogue(test);
  if (dialogue.traits.roce.empty()) NotApplicable("the link is not Ethernet");
  Program program(dialogue.peer.subnet(), *dialogue.user);
  const auto ip_of = [&](const Port& port) { return dialogue.traits.roce.at(port.guid()).address; };
  const rdma::Id id = program.Bound(PortSpace::kTcp, {ip_of(dialogue.peer.tested())});
  Given("the options can be set",
        program.cm.Set(id, rdma::Option::kTypeOfService, kTypeOfService) &&
            program.cm.Set(id, rdma::Option::kAckTimeout, kAckTimeout));
  program.ResolveAddress(id, {ip_of(dialogue.peer.own()), 7471});
  program.ResolveRoute(id);
  program.cm.Connect(id, {.qp = kTestedQp});
  const Record path = dialogue.Await(cm_req::kLayout).Part(cm_req::kPrimary);
  ExpectField("the traffic class is the type of service", path, cm_path::kTrafficClass,
              kTypeOfService);
  ExpectThat("the ACK timeout is the user's, rounded up", path.Get(cm_path::kAckTimeout),
             AnyOf(kAckTimeout, kAckTimeout + 1));
}

}  // namespace
}  // namespace ibconform::suites
