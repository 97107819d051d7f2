// Where the InfiniHost's queues have tripped its drivers up.
#include <fmt/format.h>

#include "conformance/harness/infinihost.h"
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/mthca.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

using verbs::QpState;
using verbs::QpType;

void ExpectNoComplaint(const VerbsRig& rig) {
  const auto& diagnostics = rig.subnet.infinihost(rig.port).diagnostics();
  Expect("the adapter finds no fault with its driver", diagnostics.empty(),
         diagnostics.empty() ? "" : diagnostics.front());
}

void CheckReceiveList(Scenario& test, uint32_t length, bool shared) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kUd);
  plan.receive_cq = rig.NewCq(1023);
  plan.capacity = {.sends = length + 1, .receives = length};
  if (shared) plan.srq = rig.NewSrq(length);
  const Qpn qp = rig.Looped(plan);
  std::vector<verbs::ReceiveRequest> list;
  for (const uint64_t id : Sequence(0, length)) list.push_back(rig.Receive(id));
  for (int round = 0; round < 2; ++round) {
    ExpectEqual(
        "the whole list is taken",
        shared ? rig.device.PostSrqReceives(*plan.srq, list) : rig.device.PostReceives(qp, list),
        length);
    rig.device.PostSends(qp, std::vector(length + 1, rig.SendTo(qp)));
    rig.Completions(rig.cq, length + 1);
    const std::vector<verbs::Completion> done = rig.Completions(plan.receive_cq, length);
    Expect("each receive is used once, in order",
           IdsOf(done) == Sequence(0, length) && AllEndWith(done, verbs::WcStatus::kSuccess));
  }
  ExpectNoComplaint(rig);
}

DERIVED_TESTS(mthca_receives) {
  for (const uint32_t length : {255, 256, 257, 512}) {
    for (const bool shared : {false, true}) {
      DeriveTest("mthca_receives", fmt::format("list_of_{}_on_{}", length, shared ? "srq" : "qp"),
                 Verifies(req::kReceiveDoorbells), Needs(Role::kMthca),
                 [=](Scenario& test) { CheckReceiveList(test, length, shared); });
    }
  }
}

// The sends wait for a peer that is not there. They are posted as lists of three, one and two.
void CheckFlush(Scenario& test, bool shared) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.receive_cq = rig.NewCq(15);
  if (shared) plan.srq = rig.NewSrq(4);
  const Qpn qp = rig.NewQp(plan);
  rig.Bring(qp, QpType::kRc, QpState::kRts, Qpn(0xABCDE));
  uint64_t posted = 0;
  const auto post = [&](size_t count) {
    std::vector<verbs::SendRequest> list(count);
    for (verbs::SendRequest& request : list) request = rig.SendTo(qp, posted++);
    list.front().signaled = false;
    Given({req::kPostLists, "sends can be posted"}, rig.device.PostSends(qp, list) == count);
  };
  for (const size_t count : {3, 1, 2}) post(count);
  const size_t receives = shared ? 0 : 3;
  for (const uint64_t id : Sequence(0, receives)) rig.Post(qp, rig.Receive(id));
  Given({req::kQpSteps, "the QP goes to Error"},
        rig.device.ModifyQp(qp, {.state = QpState::kError}));
  rig.subnet.Watch(kQuietTime);
  post(2);  // Before the others are polled.

  const std::vector<verbs::Completion> sends = rig.Completions(rig.cq, posted);
  ExpectThat("each send completes once, in order", IdsOf(sends), Eq(Sequence(0, posted)));
  Expect("all are flushed", AllEndWith(sends, verbs::WcStatus::kFlushed));
  ExpectThat("each receive of its own completes once, in order",
             IdsOf(rig.Completions(plan.receive_cq, receives)), Eq(Sequence(0, receives)));
  ExpectNoComplaint(rig);
}

CONFORMANCE_TEST(mthca_flush, own_receives, Verifies(req::kFlushChains), Needs(Role::kMthca)) {
  CheckFlush(test, false);
}

CONFORMANCE_TEST(mthca_flush, with_srq, Verifies(req::kFlushChains), Needs(Role::kMthca)) {
  CheckFlush(test, true);
}

CONFORMANCE_TEST(mthca_poll, reused_qpn, Verifies(req::kCompletionsFindTheirQp),
                 Needs(Role::kMthca)) {
  const VerbsRig rig(test);
  const Qpn old = rig.Looped(rig.Plan(QpType::kUd));
  rig.Post(old, rig.SendTo(old, 1));
  rig.subnet.Watch(kQuietTime);
  Qpn qp = old;
  for (unsigned tries = 0; tries == 0 || qp != old; ++tries) {
    Given("the number comes round again", tries < 1U << 17 && rig.device.DestroyQp(qp));
    qp = rig.NewQp(rig.Plan(QpType::kUd));
  }
  rig.Bring(qp, QpType::kUd, QpState::kRts);
  rig.Post(qp, rig.SendTo(qp, 2));
  ExpectThat("only the new QP's work completes", IdsOf(rig.Completions(rig.cq, 1)),
             Eq(Sequence(2, 1)));
  ExpectNoComplaint(rig);
}

// More requests than either QP has buffers, in bursts.
CONFORMANCE_TEST(mthca_poll, special_qps, Verifies(req::kCompletionsFindTheirQp),
                 Needs(Role::kMthca)) {
  const VerbsRig rig(test);
  Host& tester = test.host(1);
  const SmpClient sma = tester.smp(rig.port.lid());
  const size_t before = tester.inbox().size();
  for (int burst = 0; burst < 8; ++burst) {
    for (int i = 0; i < 100; ++i) {
      tester.Send(sma.address(), sma.Request(Method::kGet, Record(node_info::kLayout)));
      tester.Send({.lid = rig.port.lid()}, tester.NewRequest(MadClass::kPerformance, Method::kGet,
                                                             class_port_info::kLayout.attribute));
    }
    rig.subnet.Watch(kQuietTime);
  }
  ExpectEqual("each request on QP0 and QP1 is answered", tester.inbox().size() - before, 1600);
  ExpectNoComplaint(rig);
}

}  // namespace
}  // namespace ibconform::suites
