// Connections on a path in which no field has the usual value.
#include "conformance/rigs/mad/unusual_route.h"
#include "conformance/suites/cm/dialogue.h"
#include "conformance/suites/cm/program.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kLongAckTimeout = 22;  // An adapter's own delay is small beside it.
constexpr uint8_t kSlowRate = 2;

Record PathOfPackets(const Record& usual, const Envelope& packets) {
  const GlobalRoute route = packets.global.value_or(GlobalRoute());
  return usual.With(cm_path::kLocalLid, packets.source)
      .Set(cm_path::kRemoteLid, packets.destination)
      .Set(cm_path::kSl, packets.sl)
      .Set(cm_path::kPacketRate, kSlowRate)
      .Set(cm_path::kAckTimeout, kLongAckTimeout)
      .Set(cm_path::kSubnetLocal, !packets.global)
      .Set(cm_path::kTrafficClass, route.traffic_class)
      .Set(cm_path::kFlowLabel, route.flow_label)
      .Set(cm_path::kHopLimit, route.hop_limit);
}

Record OnPath(const Record& request, const Envelope& packets) {
  return request.With(cm_req::kPrimary, PathOfPackets(request.Part(cm_req::kPrimary), packets))
      .Set(cm_req::kPKey, packets.pkey)
      .Set(cm_req::kMtu, Mtu::k512);
}

Record AwaitOnPath(Dialogue& dialogue, const Layout& layout, const Envelope& expected) {
  Record message = dialogue.Await(layout);
  ExpectOnRoute(req::kCmKeepsToThePath, "the " + std::string(layout.name),
                dialogue.last->packet.envelope(), expected);
  return message;
}

void ExpectPathInRequest(const Record& sent, const Record& given) {
  const Check check(req::kCmNamesThePath, "the REQ names the path");
  ExpectFields(check, sent, given, {cm_req::kPKey, cm_req::kMtu});
  const Record path = sent.Part(cm_req::kPrimary);
  const Record expected = given.Part(cm_req::kPrimary);
  std::vector<Field> fields{cm_path::kLocalGid, cm_path::kRemoteGid, cm_path::kSl,
                            cm_path::kPacketRate, cm_path::kSubnetLocal};
  const bool is_routed = !expected.Get(cm_path::kSubnetLocal);
  if (is_routed)
    fields.insert(fields.end(), {cm_path::kTrafficClass, cm_path::kFlowLabel, cm_path::kHopLimit});
  for (const Field& lid : {cm_path::kLocalLid, cm_path::kRemoteLid}) {
    if (!is_routed || path.Get(lid) != kPermissiveLid) fields.push_back(lid);
  }
  ExpectFields(check, path, expected, fields);
  ExpectThat({req::kCmNamesThePath, "its ACK timeout is twice the life time, rounded up"},
             path.Get(cm_path::kAckTimeout), AnyOf(kLongAckTimeout, kLongAckTimeout + 1));
}

void ExpectQpOnPath(Dialogue& dialogue, const Envelope& packets) {
  if (!rdma::ChannelOf(*dialogue.user)) return;
  Program program(dialogue.peer.subnet(), *dialogue.user);
  const Port& port = dialogue.peer.tested();
  const auto first = program.AttributesFor(dialogue.connection, verbs::QpState::kInit);
  Expect({req::kCmSetsUpTheQp, "the QP is in the path's partition"},
         first.pkey_index && port.pkey(*first.pkey_index) == packets.pkey);
  const auto ready = program.AttributesFor(dialogue.connection, verbs::QpState::kRtr);
  Expect({req::kCmSetsUpTheQp, "it has the path's MTU"}, ready.path_mtu == verbs::Mtu::k512);
  const verbs::AddressVector address = ready.path.value_or(verbs::AddressVector());
  ExpectAddress(req::kCmSetsUpTheQp, "the QP", address, port, packets);
  ExpectEqual({req::kCmSetsUpTheQp, "it has the path's rate"}, address.static_rate, kSlowRate);
}

void CallOnPath(bool is_routed, Scenario& test) {
  Dialogue dialogue(test);
  const Envelope out = UnusualEnvelope(dialogue.peer.tested(), dialogue.peer.own(), is_routed);
  const Record given = OnPath(dialogue.FromUser(cm_req::kLayout), out);
  dialogue.peers_envelope = Reversed(out);
  dialogue.connection = dialogue.user->Begin(given, AddressFor(out, dialogue.peer.tested()));
  ExpectPathInRequest(AwaitOnPath(dialogue, cm_req::kLayout, out), given);
  dialogue.PeerSends(dialogue.FromPeer(cm_rep::kLayout));
  dialogue.Await(CmNews::kReplied);
  ExpectQpOnPath(dialogue, out);
  for (const Layout* layout : {&cm_rtu::kLayout, &cm_dreq::kLayout}) {
    dialogue.UserSends(*layout);
    AwaitOnPath(dialogue, *layout, out);
  }
}

void AnswerOnPath(bool is_routed, Scenario& test) {
  Dialogue dialogue(test);
  const Envelope in = UnusualEnvelope(dialogue.peer.own(), dialogue.peer.tested(), is_routed);
  const Envelope out = Reversed(in);
  dialogue.peers_envelope = in;
  const Record request = OnPath(dialogue.FromPeer(cm_req::kLayout), in);
  dialogue.PeerSends(request);
  AwaitOnPath(dialogue, cm_rej::kLayout, out);

  dialogue.Listen();
  dialogue.PeerSends(request.With(cm_req::kLocalId, ++dialogue.peers_id), ++dialogue.tid);
  dialogue.Await(CmNews::kRequested);
  ExpectQpOnPath(dialogue, out);
  dialogue.UserSends(cm_rep::kLayout);
  AwaitOnPath(dialogue, cm_rep::kLayout, out);
  dialogue.PeerSends(dialogue.FromPeer(cm_rtu::kLayout));
  dialogue.Await(CmNews::kEstablished);
  dialogue.PeerSends(dialogue.FromPeer(cm_dreq::kLayout), ++dialogue.tid);
  AwaitOnPath(dialogue, cm_drep::kLayout, out);
}

DERIVED_TESTS(cm_routes) {
  for (const bool is_routed : {false, true}) {
    const std::string where = is_routed ? "_through_a_router" : "_within_the_subnet";
    DeriveTest("cm_path", "calls" + where,
               Verifies(req::kCmNamesThePath, req::kCmKeepsToThePath, req::kCmSetsUpTheQp),
               InfinibandCmNeeds(), std::bind_front(CallOnPath, is_routed));
    DeriveTest("cm_path", "answers" + where, Verifies(req::kCmKeepsToThePath, req::kCmSetsUpTheQp),
               InfinibandCmNeeds(), std::bind_front(AnswerOnPath, is_routed));
  }
}

CONFORMANCE_TEST(cm_qp, has_the_alternate_path, Verifies(req::kCmSetsUpTheQp),
                 InfinibandCmNeeds()) {
  Dialogue dialogue(test);
  Program program(dialogue.peer.subnet(), *dialogue.user);
  Envelope in = UnusualEnvelope(dialogue.peer.own(), dialogue.peer.tested(), /*is_routed=*/true);
  const Record request = dialogue.FromPeer(cm_req::kLayout);
  dialogue.Listen();
  dialogue.PeerSends(
      request.With(cm_req::kAlternate, PathOfPackets(request.Part(cm_req::kPrimary), in)));
  dialogue.Await(CmNews::kRequested);

  const auto ready = program.AttributesFor(dialogue.connection, verbs::QpState::kRtr);
  if (!Expect("the QP has an alternate path", ready.alternate.has_value())) return;
  ExpectAddress(req::kCmSetsUpTheQp, "it", ready.alternate->path, dialogue.peer.tested(),
                Reversed(in));
  ExpectEqual("it has its own rate", ready.alternate->path.static_rate, kSlowRate);
  ExpectEqual("it has its own timeout", ready.alternate->timeout, kLongAckTimeout);
  Expect("the primary path is as it was", ready.path && ready.path->sl == 0);
  Expect("the QP is to be armed",
         program.AttributesFor(dialogue.connection, verbs::QpState::kRts).migration ==
             verbs::MigrationState::kRearm);
}

CONFORMANCE_TEST(cm_qp, takes_permissive_lids_from_the_packet, Verifies(req::kCmFillsInLids),
                 InfinibandCmNeeds()) {
  Dialogue dialogue(test);
  Program program(dialogue.peer.subnet(), *dialogue.user);
  const Envelope in = UnusualEnvelope(dialogue.peer.own(), dialogue.peer.tested(), true);
  dialogue.peers_envelope = in;
  Envelope far_end = in;
  far_end.source = far_end.destination = kPermissiveLid;
  far_end.sl = 1;
  dialogue.Listen();
  dialogue.PeerSends(OnPath(dialogue.FromPeer(cm_req::kLayout), far_end));
  dialogue.Await(req::kCmFillsInLids, CmNews::kRequested);
  const auto ready = program.AttributesFor(dialogue.connection, verbs::QpState::kRtr);
  ExpectAddress(req::kCmFillsInLids, "the QP", ready.path.value_or(verbs::AddressVector()),
                dialogue.peer.tested(), Reversed(in));
}

CONFORMANCE_TEST(cm_sidr, two_askers_with_one_id,
                 Verifies(req::kCmTellsAskersApart, req::kCmKeepsToThePath), InfinibandCmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Listen();
  const std::array askers{dialogue.peer.EnvelopeFor(MadClass::kCommunication),
                          UnusualEnvelope(dialogue.peer.own(), dialogue.peer.tested(), true)};
  std::vector<uint32_t> questions;
  for (const Envelope& asker : askers) {
    dialogue.peers_envelope = asker;
    dialogue.PeerSends(dialogue.FromPeer(sidr_req::kLayout).With(sidr_req::kPKey, asker.pkey));
    questions.push_back(dialogue.Await(req::kCmTellsAskersApart, CmNews::kAsked).connection);
  }
  for (size_t i = 0; i < askers.size(); ++i) {
    dialogue.connection = questions[i];
    dialogue.UserSends(sidr_rep::kLayout);
    AwaitOnPath(dialogue, sidr_rep::kLayout, Reversed(askers[i]));
  }
}

}  // namespace
}  // namespace ibconform::suites
