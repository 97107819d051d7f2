// What a work queue takes, and what becomes of it.
#include <algorithm>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/qp_states.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

using verbs::QpState;
using verbs::QpType;
using verbs::WcStatus;

void CheckPostingIn(Scenario& test, QpState state) {
  const VerbsRig rig(test);
  if (state == QpState::kSqe &&
      !Expect({req::kSendErrorState, "a failed send leads to SQE"},
              rig.FailASend(rig.Looped(rig.Plan(QpType::kUd))) == state)) {
    return;
  }
  for (const QpType type : rig.Services()) {
    if (type == QpType::kRc && state == QpState::kSqe) continue;
    const Qpn qp = rig.NewQp(rig.Plan(type));
    rig.Bring(qp, type, state);
    const bool sends = state == QpState::kSqe || state == QpState::kError;
    ExpectEqual({req::kPostSendStates, "a send is taken only from RTS on"},
                rig.device.PostSend(qp, rig.SendTo(qp)), sends);
    if (sends)
      Expect({req::kPostSendStates, "the send is flushed"},
             rig.Outcome(req::kPostSendStates) == WcStatus::kFlushed);
    ExpectEqual({req::kPostReceiveStates, "a receive is taken except in Reset"},
                rig.device.PostReceive(qp, rig.Receive()), state != QpState::kReset);
    const size_t flushed = state == QpState::kError ? 1 : 0;
    ExpectEqual({req::kPostReceiveStates, "a receive is flushed only in Error"},
                rig.Completions(rig.cq, flushed).size(), flushed);
  }
}

DERIVED_TESTS(verbs_post) {
  using enum QpState;
  for (const QpState state : {kReset, kInit, kRtr, kSqe, kError}) {
    DeriveTest("verbs_post", "in_" + std::string(NameOfQpState(state)),
               state == kSqe
                   ? Verifies(req::kPostSendStates, req::kPostReceiveStates, req::kSendErrorState)
                   : Verifies(req::kPostSendStates, req::kPostReceiveStates),
               Needs(Role::kVerbs), [state](Scenario& test) { CheckPostingIn(test, state); });
  }
}

// Several rounds, so that the queues wrap.
CONFORMANCE_TEST(verbs_post, full_queues, Verifies(req::kPostLists), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.receive_cq = rig.NewCq(255);
  plan.capacity.sends = plan.capacity.receives = 5;
  const Qpn qp = rig.Looped(plan);
  const verbs::QpCapacity room = rig.device.QueryQp(qp).value().capacity;
  const size_t depth = std::min(room.sends, room.receives);
  for (uint64_t first = 0; first < 400; first += 100) {
    std::vector<verbs::SendRequest> sends;
    std::vector<verbs::ReceiveRequest> receives;
    for (const uint64_t id : Sequence(first, depth)) {
      sends.push_back(rig.SendTo(qp, id));
      receives.push_back(rig.Receive(id));
    }
    ExpectEqual("all receives are taken", rig.device.PostReceives(qp, receives), depth);
    ExpectEqual("all sends are taken", rig.device.PostSends(qp, sends), depth);
    Expect("sends complete in order",
           IdsOf(rig.Completions(rig.cq, depth)) == Sequence(first, depth));
    Expect("receives complete in order",
           IdsOf(rig.Completions(plan.receive_cq, depth)) == Sequence(first, depth));
  }
}

// A queue may have more room than it says, but not without end. The sender has no receives, so that
// no send can leave it.
CONFORMANCE_TEST(verbs_post, overflow, Verifies(req::kPostLists), Needs(Role::kVerbs)) {
  constexpr size_t kEndless = 1000;
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.capacity.sends = plan.capacity.receives = 5;
  const Qpn sender = rig.Looped(plan);
  const Qpn receiver = rig.Looped(plan);
  const verbs::QpCapacity room = rig.device.QueryQp(sender).value().capacity;
  size_t receives = 0;
  while (receives < kEndless && rig.device.PostReceive(receiver, rig.Receive())) ++receives;
  ExpectThat("the receive queue takes what it has room for, and then refuses", receives,
             AllOf(Ge(room.receives), Lt(kEndless)));
  size_t sends = 0;
  while (sends < kEndless && rig.device.PostSend(sender, rig.SendTo(sender))) ++sends;
  ExpectThat("the send queue takes what it has room for, and then refuses", sends,
             AllOf(Ge(room.sends), Lt(kEndless)));
}

CONFORMANCE_TEST(verbs_post, list_with_bad_request, Verifies(req::kPostLists),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(QpType::kUd));
  std::vector list{rig.SendTo(qp, 1), rig.SendTo(qp, 2), rig.SendTo(qp, 3)};
  list[1].gather.resize(rig.device.Query().sges + 1, rig.memory.Part(0, 1));
  ExpectEqual("the list is taken up to the bad request", rig.device.PostSends(qp, list), 1);
  rig.Post(qp, rig.SendTo(qp, 2));
  Expect("only what was taken completes", IdsOf(rig.Completions(rig.cq, 2)) == Sequence(1, 2));
}

CONFORMANCE_TEST(verbs_post, unsignaled, Verifies(req::kSignalling), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kUd);
  plan.capacity.sends = 4;
  const Qpn qp = rig.Looped(plan);
  for (uint64_t id = 1; id <= 40; ++id) {
    verbs::SendRequest request = rig.SendTo(qp, id);
    request.signaled = id % 4 == 0;
    Expect("a signaled send frees the places of those before it", rig.device.PostSend(qp, request));
    if (request.signaled)
      Expect("only that one completes", IdsOf(rig.Completions(rig.cq, 1)) == Sequence(id, 1));
  }
}

CONFORMANCE_TEST(verbs_post, inline_data, Verifies(req::kInlineData), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.capacity.inline_bytes = 60;
  const Qpn qp = rig.Looped(plan);
  for (const size_t size : {0, 1, 12, 13, 28, 60}) {
    Bytes data(size);
    for (uint8_t& byte : data) byte = static_cast<uint8_t>(test.Random(1, 255));
    rig.Post(qp, rig.Receive());
    rig.Post(qp, verbs::SendRequest{.inline_data = data});
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2);
    const auto receive =
        std::ranges::find(done, verbs::WcOpcode::kReceive, &verbs::Completion::opcode);
    Expect("the length is right", receive != done.end() && receive->length == size);
    Expect("the data arrives", std::ranges::equal(rig.Read(4096, size), data));
  }
  const Bytes too_much(rig.device.QueryQp(qp).value().capacity.inline_bytes + 1);
  Expect("more than the QP has room for is refused",
         !rig.device.PostSend(qp, {.inline_data = too_much}));
}

CONFORMANCE_TEST(verbs_post, reset_discards, Verifies(req::kResetDiscards), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn reset = rig.Looped(rig.Plan(QpType::kUd));
  const Qpn other = rig.Looped(rig.Plan(QpType::kUd));
  const Qpn nowhere(0xABCDE);
  rig.Post(reset, rig.Receive(100));
  for (const uint64_t id : Sequence(1, 3)) {
    rig.Post(reset, rig.SendTo(nowhere, 100));
    rig.Post(other, rig.SendTo(nowhere, id));
    rig.subnet.Watch(kQuietTime);
  }
  Given({req::kQpSteps, "the QP is reset"}, rig.device.ModifyQp(reset, {.state = QpState::kReset}));
  rig.Bring(reset, QpType::kUd, QpState::kRts);
  rig.Post(reset, rig.SendTo(reset, 4));
  Expect("only the other QP's work and the new work complete",
         IdsOf(rig.Completions(rig.cq, 4)) == Sequence(1, 4));
}

CONFORMANCE_TEST(verbs_datagram, controlled_q_key, Verifies(req::kControlledQKey),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(QpType::kUd));
  const Qpn other = rig.Looped(rig.Plan(QpType::kUd));
  Given({req::kQpSteps, "a QP's Q_Key can be changed"},
        rig.device.ModifyQp(other, {.state = QpState::kRts, .qkey = 0xBAD}));
  const auto completions_of = [&](Qpn destination, uint32_t qkey) {
    verbs::SendRequest request = rig.SendTo(destination);
    request.remote_qkey = qkey;
    rig.Post(destination, rig.Receive());
    rig.Post(qp, request);
    return rig.Completions(rig.cq, 2).size();
  };
  ExpectEqual("another Q_Key is sent as it is", completions_of(other, 0xBAD), 2);
  ExpectEqual("with the top bit set, the QP's own is", completions_of(qp, 0x80000BAD), 2);
}

CONFORMANCE_TEST(verbs_datagram, address_in_other_pd, Verifies(req::kAhInSamePd),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(QpType::kUd));
  verbs::SendRequest request = rig.SendTo(qp);
  request.ah = rig.NewAh(rig.NewPd(), rig.address);
  // A device that sees the fault at once may refuse the request.
  Expect("the send fails",
         !rig.device.PostSend(qp, request) || rig.Outcome() == WcStatus::kLocalQpOperation);
}

// Implementations differ on whether the send is taken and on its status, so those are not judged.
CONFORMANCE_TEST(verbs_datagram, longer_than_mtu, Verifies(req::kOversizedDatagram),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kUd);
  plan.send_cq = rig.NewCq(15);
  const Qpn qp = rig.Looped(plan);
  const unsigned mtu =
      128U << static_cast<unsigned>(rig.device.QueryPort(rig.port.number()).value().active_mtu);
  verbs::SendRequest request = rig.SendTo(qp);
  for (const unsigned length : {mtu, mtu + 1}) {
    rig.Post(qp, rig.Receive());
    request.gather = {rig.memory.Part(0, length)};
    rig.device.PostSend(qp, request);
  }
  const std::vector<verbs::Completion> received = rig.Completions(rig.cq, 1);
  if (!ExpectEqual("only the datagram that fits arrives", received.size(), 1)) return;
  ExpectEqual("it arrives whole", received[0].length, VerbsRig::kGrhSize + mtu);
}

CONFORMANCE_TEST(verbs_datagram, source_is_told, Verifies(req::kDatagramSource),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(QpType::kUd));
  const Port& sender = test.host(1).port();
  const GlobalRoute route{sender.gid(), rig.port.gid(), 0xA4, 0x9ABCD, 7};
  for (const bool global : {true, false}) {
    rig.Post(qp, rig.Receive());
    const Packet packet({.source = sender.lid(),
                         .destination = rig.port.lid(),
                         .sl = 6,
                         .global = global ? std::optional(route) : std::nullopt,
                         .destination_qp = qp,
                         .source_qp = Qpn(0xA1B2C3),
                         .qkey = VerbsRig::kQKey},
                        Bytes(8));
    rig.subnet.control().Send(test.host(1).port(), packet);
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 1);
    if (!ExpectEqual("the datagram is received", done.size(), 1)) return;
    Expect("its source and SL are told",
           done[0].source_qp == 0xA1B2C3 && done[0].source_lid == sender.lid() && done[0].sl == 6);
    ExpectEqual("whether it had a GRH is told", done[0].has_grh, global);
    if (global)
      Expect("the buffer starts with the GRH",
             std::ranges::equal(rig.Read(4096, VerbsRig::kGrhSize), packet.grh()));
  }
}

}  // namespace
}  // namespace ibconform::suites
