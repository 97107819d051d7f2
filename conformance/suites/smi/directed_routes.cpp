// A host at either end of a directed route.
#include "conformance/spec/requirements/directed_routes.h"

#include <fmt/format.h>

#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/spec/requests.h"

namespace ibconform::suites {
namespace {

constexpr Address kDirected{.lid = kPermissiveLid, .qp = kSmiQp};

// As if it had crossed `hops - 1` switches before the peer's cable.
Record DirectedGet(MadPeer& peer, unsigned hops, unsigned pointer) {
  Bytes ports;
  for (unsigned hop = 1; hop <= hops; ++hop)
    ports.push_back(static_cast<uint8_t>(hop == 1 ? 1 : hop + 10));
  Record smp = AlongRoute(peer.Request(MadClass::kSubnDirected), ports)
                   .With(mad::kAttribute, node_info::kLayout.attribute)
                   .With(dr_smp::kHopPointer, pointer);
  for (unsigned hop = 1; hop < std::min(hops, 63U); ++hop)
    smp.Set(dr_smp::kReturnPath[hop], hop + 100);
  return smp;
}

void ExpectAnswered(MadPeer& peer, const Record& request) {
  peer.Send(request);
  const Frame answer = peer.Await({req::kOutboundRoute, "the SMP is answered"});
  const auto hops = request.Get<unsigned>(dr_smp::kHopCount);
  ExpectFields({req::kDirectedResponse, "the answer retraces the route"}, answer.packet.mad(),
               AnswerTo(request)
                   .With(dr_smp::kReturning, 1)
                   .With(dr_smp::kHopPointer, hops)
                   .With(dr_smp::kReturnPath[hops], 1),
               {mad::kMethod, mad::kTid, dr_smp::kReturning, dr_smp::kStatus, dr_smp::kHopPointer,
                dr_smp::kHopCount, dr_smp::kDrSlid, dr_smp::kDrDlid, dr_smp::kInitialPath,
                dr_smp::kReturnPath});
  ExpectEqual({req::kDirectedResponse, "it goes to the permissive LID"},
              answer.packet.destination(), kPermissiveLid);
}

void ExpectIgnored(MadPeer& peer, const Record& request) {
  peer.Send(request);
  const bool is_too_long = request.Get(dr_smp::kHopCount) > 63;
  ExpectEqual({is_too_long ? req::kHopCountLimit : req::kOutboundRoute,
               "the SMP is neither answered nor forwarded"},
              peer.Rest().size(), 0);
  ExpectAnswered(peer, DirectedGet(peer, 1, 1));
}

Verifies Receiving() { return Verifies(req::kOutboundRoute, req::kDirectedResponse); }

DERIVED_TESTS(arrivals) {
  for (const unsigned hops : {1, 2, 63}) {
    DeriveTest("smi_receive", fmt::format("after_{}_hops", hops), Receiving(), MadLayerNeeds(),
               [hops](Scenario& test) {
                 MadPeer peer(test);
                 ExpectAnswered(peer, DirectedGet(peer, hops, hops));
               });
  }
  struct Row {
    const char* name;
    unsigned hops;
    unsigned pointer;
  };
  for (const Row& row : {Row{"pointer_not_started", 2, 0}, Row{"pointer_in_mid_route", 3, 1},
                         Row{"pointer_one_short", 3, 2}, Row{"pointer_too_high", 2, 4},
                         Row{"pointer_at_255", 1, 255}}) {
    DeriveTest("smi_receive", row.name, Receiving(), MadLayerNeeds(), [row](Scenario& test) {
      MadPeer peer(test);
      ExpectIgnored(peer, DirectedGet(peer, row.hops, row.pointer)
                              .With(dr_smp::kInitialPath[2], 1)
                              .With(dr_smp::kInitialPath[3], 1));
    });
  }
  for (const unsigned hops : {64, 255}) {
    DeriveTest("smi_receive", fmt::format("hop_count_{}", hops),
               Verifies(req::kHopCountLimit, req::kDirectedResponse), MadLayerNeeds(),
               [hops](Scenario& test) {
                 MadPeer peer(test);
                 ExpectIgnored(peer, DirectedGet(peer, hops, hops));
               });
  }
}

// Only a switch can go on by LID.
CONFORMANCE_TEST(smi_receive, lid_routed_tail_is_not_forwarded, Receiving(), MadLayerNeeds()) {
  MadPeer peer(test);
  ExpectIgnored(peer, DirectedGet(peer, 1, 1).With(dr_smp::kDrDlid, peer.own().lid()));
}

CONFORMANCE_TEST(smi_receive, after_a_lid_routed_start, Receiving(), MadLayerNeeds()) {
  MadPeer peer(test);
  ExpectAnswered(peer, DirectedGet(peer, 2, 2).With(dr_smp::kDrSlid, 0x77));
}

// The directed part has ended at a switch, which sent the SMP on by LID.
CONFORMANCE_TEST(smi_receive, by_a_lid_routed_tail, Receiving(), MadLayerNeeds()) {
  MadPeer peer(test);
  const Record request = DirectedGet(peer, 2, 3).With(dr_smp::kDrDlid, peer.tested().lid());
  peer.Send(peer.EnvelopeFor(MadClass::kSubnLidRouted), request.bytes());
  const Frame answer = peer.Await({req::kOutboundRoute, "the SMP is answered"});
  ExpectEqual({req::kDirectedResponse, "the answer goes to the request's SLID"},
              answer.packet.destination(), peer.own().lid());
  ExpectFields({req::kDirectedResponse, "the pointer is left for the switch"}, answer.packet.mad(),
               request.With(dr_smp::kReturning, 1),
               {dr_smp::kReturning, dr_smp::kHopPointer, dr_smp::kDrSlid, dr_smp::kDrDlid});
}

// An agent whose directed Get has reached the peer.
struct Outbound {
  Outbound(Scenario& test, unsigned hops)
      : peer(test),
        agent(peer.Agent({.mad_class = MadClass::kSubnDirected})),
        given(DirectedGet(peer, hops, 0)) {}

  Frame Send(const Address& to = kDirected) {
    Given("the layer takes the SMP", agent->Send(to, given.bytes(), 400ms));
    return peer.Await({req::kOutboundRoute, "the SMP is sent"});
  }
  bool GetsAnswer() const {
    return peer.Events(*agent, 1).size() == 1 && !agent->events()[0].timed_out;
  }

  MadPeer peer;
  std::unique_ptr<MadAgent> agent;
  Record given;
};

Record Returning(const Frame& sent, unsigned pointer) {
  return AnswerTo(sent.packet.mad()).With(dr_smp::kReturning, 1).With(dr_smp::kHopPointer, pointer);
}

DERIVED_TESTS(departures) {
  for (const unsigned hops : {1, 63}) {
    DeriveTest("smi_send", fmt::format("over_{}_hops", hops),
               Verifies(req::kOutboundRoute, req::kReturningRoute), MadLayerNeeds(),
               [hops](Scenario& test) {
                 Outbound outbound(test, hops);
                 const Frame sent = outbound.Send();
                 ExpectRecord({req::kOutboundRoute, "it leaves with pointer 1"}, sent.packet.mad(),
                              outbound.given.With(dr_smp::kHopPointer, 1), {mad::kTid});
                 ExpectEqual({req::kOutboundRoute, "it goes to the permissive LID"},
                             sent.packet.destination(), kPermissiveLid);
                 outbound.peer.Send(Returning(sent, 1));
                 Expect({req::kReturningRoute, "the answer reaches the agent"},
                        outbound.GetsAnswer());
               });
  }
  for (const unsigned pointer : {2, 3, 5}) {
    DeriveTest("smi_return", fmt::format("with_pointer_{}_of_3", pointer),
               Verifies(req::kReturningRoute), MadLayerNeeds(), [pointer](Scenario& test) {
                 Outbound outbound(test, 3);
                 outbound.peer.Send(Returning(outbound.Send(), pointer)
                                        .With(dr_smp::kReturnPath[1], 1)
                                        .With(dr_smp::kReturnPath[2], 1));
                 Expect("an answer that is not home yet is dropped", !outbound.GetsAnswer());
                 ExpectEqual("a host forwards nothing", outbound.peer.Rest().size(), 0);
               });
  }
}

CONFORMANCE_TEST(smi_return, with_a_lid_routed_part_to_go, Verifies(req::kReturningRoute),
                 MadLayerNeeds()) {
  Outbound outbound(test, 1);
  outbound.peer.Send(
      Returning(outbound.Send(), 1).With(dr_smp::kDrSlid, outbound.peer.own().lid()));
  Expect("it is dropped", !outbound.GetsAnswer());
  ExpectEqual("a host forwards nothing", outbound.peer.Rest().size(), 0);
}

CONFORMANCE_TEST(smi_send, with_a_lid_routed_start,
                 Verifies(req::kOutboundRoute, req::kReturningRoute), MadLayerNeeds()) {
  Outbound outbound(test, 2);
  outbound.given.Set(dr_smp::kDrSlid, outbound.peer.tested().lid()).Set(dr_smp::kInitialPath[1], 9);
  const Frame sent = outbound.Send({.lid = outbound.peer.own().lid(), .qp = kSmiQp});
  ExpectField({req::kOutboundRoute, "the pointer is left for the switch"}, sent.packet.mad(),
              dr_smp::kHopPointer, 0);
  ExpectEqual({req::kOutboundRoute, "it goes to that switch's LID"}, sent.packet.destination(),
              outbound.peer.own().lid());
  outbound.peer.Reply(sent, Returning(sent, 0));
  Expect({req::kReturningRoute, "the answer reaches the agent"}, outbound.GetsAnswer());
}

CONFORMANCE_TEST(smi_send, zero_hops_stay_local, Verifies(req::kOutboundRoute), MadLayerNeeds()) {
  Outbound outbound(test, 0);
  outbound.agent->Send(kDirected, outbound.given.bytes(), 400ms);
  if (!Expect("the local SMA answers", outbound.GetsAnswer())) return;
  const Record answer(dr_smp::kLayout, outbound.agent->events()[0].bytes);
  ExpectField("it is this port's", answer.Part(smp::kData, node_info::kLayout),
              node_info::kPortGuid, outbound.peer.tested().guid());
  ExpectEqual("nothing goes over the cable", outbound.peer.Rest().size(), 0);
}

CONFORMANCE_TEST(smi_send, not_by_another_port, Verifies(req::kOutboundRoute), MadLayerNeeds()) {
  Outbound outbound(test, 1);
  outbound.agent->Send(kDirected, outbound.given.With(dr_smp::kInitialPath[1], 2).bytes());
  ExpectEqual("nothing is sent", outbound.peer.Rest().size(), 0);
}

CONFORMANCE_TEST(smi_send, not_over_64_hops, Verifies(req::kHopCountLimit), MadLayerNeeds()) {
  Outbound outbound(test, 64);
  outbound.agent->Send(kDirected, outbound.given.bytes());
  ExpectEqual("nothing is sent", outbound.peer.Rest().size(), 0);
}

// SMInfo is the SM's to answer, not the SMA's.
CONFORMANCE_TEST(smi_receive, sm_answers_by_the_same_route, Receiving(), MadLayerNeeds()) {
  MadPeer peer(test);
  const auto sm = peer.Agent({.mad_class = MadClass::kSubnDirected, .methods = {Method::kGet}});
  peer.Send(DirectedGet(peer, 2, 2).With(mad::kAttribute, sm_info::kLayout.attribute));
  if (!ExpectEqual({req::kOutboundRoute, "the SM gets the request"}, peer.Events(*sm, 1).size(), 1))
    return;
  const Record received(dr_smp::kLayout, sm->events()[0].bytes);
  sm->Send(kDirected, AnswerTo(received).With(dr_smp::kReturning, 1).bytes());
  ExpectFields({req::kDirectedResponse, "the answer retraces the route"},
               peer.Await({req::kOutboundRoute, "the answer is sent"}).packet.mad(),
               received.With(dr_smp::kHopPointer, 2).With(dr_smp::kReturnPath[2], 1),
               {dr_smp::kHopPointer, dr_smp::kReturnPath});
}

CONFORMANCE_TEST(smi_send, refused_request_leaves_its_tid_free, Verifies(req::kOutboundRoute),
                 MadLayerNeeds()) {
  Outbound outbound(test, 1);
  const Record astray = outbound.given.With(dr_smp::kInitialPath[1], 2);
  if (outbound.agent->Send(kDirected, astray.bytes(), 400ms))
    NotApplicable("the layer does not refuse at once");
  Expect("the corrected request is taken",
         outbound.agent->Send(kDirected, outbound.given.bytes(), 400ms));
}

}  // namespace
}  // namespace ibconform::suites
