// The headers around a MAD.
#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/spec/requirements/mad_services.h"

namespace ibconform::suites {
namespace {

GlobalRoute RouteBetween(const Port& from, const Port& to) {
  return {.source = from.gid(),
          .destination = to.gid(),
          .traffic_class = 0xA4,
          .flow_label = 0x9ABCD,
          .hop_limit = 7};
}

void ExpectEnvelope(const Envelope& actual, const Envelope& expected) {
  ExpectEqual({req::kMadAddressing, "the DLID is right"}, actual.destination, expected.destination);
  ExpectEqual({req::kMadAddressing, "the SLID is right"}, actual.source, expected.source);
  ExpectEqual({req::kMadAddressing, "the SL is right"}, actual.sl, expected.sl);
  ExpectEqual({req::kMadAddressing, "the destination QP is right"}, actual.destination_qp,
              expected.destination_qp);
  ExpectEqual({req::kMadAddressing, "the source QP is right"}, actual.source_qp,
              expected.source_qp);
  ExpectEqual({req::kMadAddressing, "the Q_Key is right"}, actual.qkey, expected.qkey);
  ExpectEqual({req::kMadAddressing, "the P_Key is right"}, actual.pkey, expected.pkey);
  Expect({req::kMadAddressing, "the GRH is right"}, actual.global == expected.global);
}

CONFORMANCE_TEST(mad_address, of_a_sent_gmp, Verifies(req::kMadAddressing), MadLayerNeeds()) {
  MadPeer peer(test);
  const Address to{.lid = Lid(peer.own().lid() + 2),
                   .qp = Qpn(0x123456),
                   .sl = 5,
                   .pkey = kSecondPKey,
                   .path_bits = 3,
                   .global = RouteBetween(peer.tested(), peer.own())};
  peer.Agent({.mad_class = kPlainClass})
      ->Send(to, peer.Request(kPlainClass, Method::kSend).bytes());
  ExpectEnvelope(peer.Await("the MAD is sent").packet.envelope(),
                 {.source = Lid(peer.tested().lid() + 3),
                  .destination = to.lid,
                  .sl = 5,
                  .global = to.global,
                  .pkey = kSecondPKey,
                  .destination_qp = to.qp,
                  .source_qp = kGsiQp,
                  .qkey = kGsiQKey});
}

CONFORMANCE_TEST(mad_address, of_a_sent_smp, Verifies(req::kMadAddressing), MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = MadClass::kSubnLidRouted});
  agent->Send({.lid = peer.own().lid(), .qp = kSmiQp},
              peer.Request(MadClass::kSubnLidRouted).bytes());
  const Envelope sent = peer.Await("the SMP is sent").packet.envelope();
  ExpectEqual("it is on VL15", sent.vl, kManagementVl);
  Expect("it goes from QP0 to QP0", sent.source_qp == kSmiQp && sent.destination_qp == kSmiQp);
  ExpectEqual({req::kMadAddressing, "the SLID is right"}, sent.source, peer.tested().lid());
}

// The address that an agent is given is good for the answer, whatever was unusual in it.
CONFORMANCE_TEST(mad_address, answer_retraces_the_request,
                 Verifies(req::kMadAddressing, req::kMadIsUnchanged), MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = kPlainClass, .methods = {Method::kGet}});
  const Envelope envelope{.source = Lid(peer.own().lid() + 1),
                          .destination = Lid(peer.tested().lid() + 2),
                          .sl = 3,
                          .global = RouteBetween(peer.own(), peer.tested()),
                          .pkey = kSecondPKey,
                          .destination_qp = kGsiQp,
                          .source_qp = Qpn(0xABCDEF),
                          .qkey = kGsiQKey};
  const Record request = peer.Request(kPlainClass);
  peer.Send(envelope, request.bytes());
  Given({req::kRequestsFindTheirAgent, "the agent gets the request"},
        peer.Events(*agent, 1).size() == 1);
  agent->Send(ReturnAddress(agent->events()[0].peer), AnswerTo(request).bytes());

  const Frame answer = peer.Await({req::kMadAddressing, "the answer is sent"});
  Envelope expected = Reversed(envelope);
  if (answer.packet.is_global())
    expected.global->hop_limit = answer.packet.envelope().global->hop_limit;
  ExpectEnvelope(answer.packet.envelope(), expected);
  ExpectRecord({req::kMadIsUnchanged, "a response keeps its whole TID and its data"},
               answer.packet.mad(), AnswerTo(request));
}

CONFORMANCE_TEST(mad_address, own_lid_loops_back, Verifies(req::kMadAddressing), MadLayerNeeds()) {
  MadPeer peer(test);
  const auto server = peer.Agent({.mad_class = kPlainClass, .methods = {Method::kGet}});
  const auto client = peer.Agent({.mad_class = kPlainClass});
  client->Send({.lid = peer.tested().lid()}, peer.Request(kPlainClass).bytes(), 1s);
  if (!ExpectEqual("the local agent gets the request", peer.Events(*server, 1).size(), 1)) return;
  server->Send(server->events()[0].peer,
               AnswerTo(Record(gmp::kLayout, server->events()[0].bytes)).bytes());
  Expect("the answer comes back",
         peer.Events(*client, 1).size() == 1 && !client->events()[0].timed_out);
  ExpectEqual("nothing goes over the cable", peer.Rest().size(), 0);
}

CONFORMANCE_TEST(mad_size, short_one_is_padded, Verifies(req::kMadIsWhole, req::kMadOddSizes),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const Record full = peer.Request(kPlainClass, Method::kSend);
  const ByteView given = full.bytes().first(100);
  if (!peer.Agent({.mad_class = kPlainClass})->Send(peer.address(), given))
    NotApplicable("the layer takes no short MAD");
  ExpectRecord({req::kMadOddSizes, "the rest of the 256 bytes is zero"},
               peer.Await({req::kMadIsWhole, "a whole MAD is sent"}).packet.mad(),
               Record(gmp::kLayout, given), {mad::kTid});
}

CONFORMANCE_TEST(mad_size, long_one_is_refused, Verifies(req::kMadOddSizes), MadLayerNeeds()) {
  MadPeer peer(test);
  const Record request = peer.Request(kPlainClass, Method::kSend);
  Bytes message(request.bytes().begin(), request.bytes().end());
  message.resize(kMadSize + 4);
  peer.Agent({.mad_class = kPlainClass})->Send(peer.address(), message);
  ExpectEqual("nothing is sent, whole or cut", peer.Rest().size(), 0);
}

}  // namespace
}  // namespace ibconform::suites
