// However transfers have ended, they leave nothing behind that hinders a later one.
#include "conformance/spec/requirements/rmpp.h"
#include "conformance/suites/rmpp/transfer.h"

namespace ibconform::suites {
namespace {

// Transfers of two segments, which differ in their TIDs.
struct Inbound {
  explicit Inbound(Scenario& test)
      : peer(test),
        transfer(peer, kSaRmpp, Method::kSet, 300),
        agent(peer.Agent(transfer.Plan(true))) {}

  void Begin(uint64_t tid) {
    transfer.Set(mad::kTid, tid);
    peer.Send(transfer.Segment(1));
  }

  void Finish() {
    peer.Rest();
    peer.Send(transfer.Segment(2));
    peer.Rest();
  }

  void ExpectLaterOneDelivered(const Check& check) {
    peer.subnet().Watch(120s);
    const size_t before = agent->events().size();
    Begin(1);
    Finish();
    ExpectEqual(check, peer.Events(*agent, before + 1).size(), before + 1);
  }

  MadPeer peer;
  Transfer transfer;
  std::unique_ptr<MadAgent> agent;
};

Needs TimeToForget() { return Needs(Role::kMadLayer, Ability::kVirtualTime); }

CONFORMANCE_TEST(rmpp_receive, after_finished_transfers, Verifies(req::kRmppRecovers),
                 TimeToForget()) {
  Inbound inbound(test);
  for (const uint64_t tid : {2, 3, 4}) {
    inbound.Begin(tid);
    inbound.Finish();
  }
  inbound.ExpectLaterOneDelivered("a later transfer is delivered");
}

CONFORMANCE_TEST(rmpp_receive, after_an_aborted_transfer, Verifies(req::kRmppRecovers),
                 TimeToForget()) {
  Inbound inbound(test);
  inbound.Begin(1);
  inbound.peer.Send(
      ControlPacket(inbound.transfer.Segment(1), RmppType::kAbort, RmppStatus::kTooManyRetries)
          .WithBitFlipped(mad::kMethod, 7));
  inbound.ExpectLaterOneDelivered("a later transfer is delivered");
}

// A receiver may turn down as many of them as it likes.
CONFORMANCE_TEST(rmpp_receive, after_a_flood_of_beginnings, Verifies(req::kRmppGivesUp),
                 TimeToForget()) {
  Inbound inbound(test);
  for (uint64_t tid = 2; tid < 2500; ++tid) {
    inbound.Begin(tid);
    inbound.peer.subnet().Watch(100us);
  }
  inbound.ExpectLaterOneDelivered("a later transfer is delivered");
}

CONFORMANCE_TEST(rmpp_length, abort_is_final, Verifies(req::kRmppAborts), MadLayerNeeds()) {
  Inbound inbound(test);
  inbound.Begin(1);
  inbound.peer.Rest();
  inbound.peer.Send(inbound.transfer.Segment(2).With(rmpp::kLengthOrWindow, kMadSize));
  const auto aborts = [](const Frame& frame) { return TypeOf(frame) == RmppType::kAbort; };
  if (std::ranges::none_of(inbound.peer.Rest(), aborts))
    NotApplicable("the receiver does not abort at a false length");
  inbound.Finish();
  ExpectEqual("the true segment does not revive it", inbound.agent->events().size(), 0);
}

// The requester's ACK of segment 0 gives the window for the response. A layer need not use it all.
CONFORMANCE_TEST(rmpp_send, response_to_a_transfer,
                 Verifies(req::kRmppWindow, req::kRmppTurnsRound), MadLayerNeeds()) {
  constexpr unsigned kOffered = 3;
  MadPeer peer(test);
  const Transfer request(peer, kSaRmpp, Method::kGetMulti, 100);
  const auto agent = peer.Agent(request.Plan(true));
  peer.Send(request.Segment(1));
  peer.Await({req::kRmppTurnsRound, "the request is acknowledged"});
  Transfer response(peer, kSaRmpp, Method::kGetMultiResp, 1100);
  const uint64_t tid = request.Segment(1).Get(mad::kTid);
  response.Set(mad::kTid, tid);
  peer.Send(Ack(response.Segment(1), 0, kOffered));
  peer.Rest();

  agent->Send(peer.address(), response.message());
  const std::vector<Frame> first = peer.Rest();
  ExpectThat({req::kRmppWindow, "the response starts within that window"}, first.size(),
             AllOf(Ge(1U), Le(kOffered)));
  size_t received = 0;
  for (size_t more = first.size(); more > 0; more = peer.Rest().size()) {
    received += more;
    peer.Send(Ack(response.Segment(1), received, response.segments()));
  }
  ExpectEqual({req::kRmppWindow, "the rest follows"}, received, response.segments());

  response.Set(mad::kTid, tid + 1);
  agent->Send(peer.address(), response.message());
  ExpectEqual({req::kRmppWindow, "the response to another request starts with one segment"},
              peer.Rest().size(), 1);
}

}  // namespace
}  // namespace ibconform::suites
