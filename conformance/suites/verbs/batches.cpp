// Many requests at once, and requests of unlike shapes in one place of a queue.
#include <algorithm>
#include <utility>

#include "conformance/rigs/verbs/verbs_rig.h"

namespace ibconform::suites {
namespace {

using verbs::QpType;

// An RC QP that sends to itself, whose receives are its own or an SRQ's.
struct Receiver {
  Receiver(const VerbsRig& its_rig, bool is_shared, uint32_t depth)
      : rig(its_rig), plan(rig.Plan(QpType::kRc)) {
    plan.receive_cq = rig.NewCq(depth);
    plan.capacity = {.sends = depth, .receives = depth, .send_sges = 1, .receive_sges = 2};
    if (is_shared) plan.srq = rig.NewSrq(depth);
    qp = rig.Looped(plan);
  }

  size_t Post(const std::vector<verbs::ReceiveRequest>& list) const {
    return plan.srq ? rig.device.PostSrqReceives(*plan.srq, list)
                    : rig.device.PostReceives(qp, list);
  }

  // Returns the ids of the receives that succeed, sorted, since an SRQ need keep no order.
  std::vector<uint64_t> Deliver(size_t messages) const {
    Given({req::kModestRequests, "sends can be posted"},
          rig.device.PostSends(qp, {messages, rig.SendTo(qp)}) == messages);
    rig.Completions(rig.cq, messages);
    std::vector<verbs::Completion> done = rig.Completions(plan.receive_cq, messages);
    std::erase_if(done, [](const auto& one) { return one.status != verbs::WcStatus::kSuccess; });
    std::vector<uint64_t> ids = IdsOf(done);
    std::ranges::sort(ids);
    return ids;
  }

  const VerbsRig& rig;
  verbs::QpPlan plan;
  Qpn qp{};
};

// A doorbell may count only 256.
void CheckLongReceiveList(Scenario& test, bool is_shared) {
  constexpr uint32_t kCount = 259;
  const VerbsRig rig(test);
  const Receiver receiver(rig, is_shared, kCount);
  std::vector<verbs::ReceiveRequest> list;
  for (const uint64_t id : Sequence(0, kCount)) list.push_back(rig.Receive(id));
  ExpectEqual("the list is taken", receiver.Post(list), kCount);
  Expect("each completes once", receiver.Deliver(kCount) == Sequence(0, kCount));
}

void CheckBadReceiveInList(Scenario& test, bool is_shared) {
  const VerbsRig rig(test);
  const Receiver receiver(rig, is_shared, 7);
  const verbs::Limits limits = rig.device.Query();
  std::vector list{rig.Receive(1), rig.Receive(100), rig.Receive(101)};
  list[1].scatter.resize(std::max(limits.sges, limits.srq_sges) + 1, rig.memory.Part(0, 1));
  ExpectEqual("the list is taken up to the bad request", receiver.Post(list), 1);
  ExpectEqual("the queue takes more", receiver.Post({rig.Receive(2), rig.Receive(3)}), 2);
  Expect("only what was taken completes", receiver.Deliver(3) == Sequence(1, 3));
}

// Each place of the queue has held a list of two before it gets a shorter one.
void CheckShorterList(Scenario& test, bool is_shared) {
  constexpr size_t kInbox = 4096;
  const VerbsRig rig(test);
  const Receiver receiver(rig, is_shared, 3);
  const verbs::ReceiveRequest halves{0, {rig.memory.Part(kInbox, 4), rig.memory.Part(8192, 4)}};
  for (int round = 0; round < 6; ++round) {
    Given({req::kModestRequests, "receives can be posted"}, receiver.Post({3, halves}) == 3);
    ExpectEqual("two pieces hold a message", receiver.Deliver(3).size(), 3);
  }
  const Bytes old_piece = RandomBytes(test, 4);
  rig.device.Write(rig.memory.buffer.Part(8192, 4), old_piece);
  Given({req::kModestRequests, "receives can be posted"},
        receiver.Post({{0, {halves.scatter[0]}}}) == 1);
  rig.Post(receiver.qp, rig.SendTo(receiver.qp));
  Expect("one of them does not", rig.Outcome() != verbs::WcStatus::kSuccess);
  Expect("the piece of an earlier request is not used", rig.Read(8192, 4) == old_piece);
}

DERIVED_TESTS(verbs_batches) {
  for (const bool is_shared : {false, true}) {
    const auto derive = [=](const std::string& name, req::Rule rule,
                            void (*check)(Scenario&, bool)) {
      DeriveTest("verbs_batch", name + (is_shared ? "_on_srq" : ""), Verifies(rule),
                 Needs(Role::kVerbs), [=](Scenario& test) { check(test, is_shared); });
    };
    derive("long_list_of_receives", req::kPostLists, CheckLongReceiveList);
    derive("bad_receive_in_a_list", req::kPostLists, CheckBadReceiveInList);
    derive("shorter_scatter_list", req::kScatterGather, CheckShorterList);
  }
}

// The queues have wrapped, and the lists have several lengths. Nobody answers the sends.
CONFORMANCE_TEST(verbs_batch, all_is_flushed_in_order, Verifies(req::kPostLists),
                 Needs(Role::kVerbs)) {
  constexpr uint32_t kDepth = 15;
  const VerbsRig rig(test);
  const Receiver receiver(rig, /*is_shared=*/false, kDepth);
  receiver.Post({11, rig.Receive()});
  Given({req::kModestRequests, "messages pass"}, receiver.Deliver(11).size() == 11);
  // Without receives the sends wait, and an RNR retry count of 7 never runs out.
  const Qpn idle = rig.Looped(receiver.plan);
  uint64_t posted = 0;
  for (const size_t count : {1, 4, 1, 3}) {
    std::vector<verbs::SendRequest> sends;
    std::vector<verbs::ReceiveRequest> receives;
    for (const uint64_t id : Sequence(std::exchange(posted, posted + count), count)) {
      sends.push_back(rig.SendTo(receiver.qp, id));
      sends.back().signaled = id % 2 == 0;
      receives.push_back(rig.Receive(id));
    }
    Given({req::kModestRequests, "the lists are taken"},
          rig.device.PostSends(receiver.qp, sends) == count &&
              rig.device.PostReceives(idle, receives) == count);
  }
  for (const auto& [qp, cq] : {std::pair{receiver.qp, rig.cq}, {idle, receiver.plan.receive_cq}}) {
    Given({req::kQpSteps, "the QP goes to Error"},
          rig.device.ModifyQp(qp, {.state = verbs::QpState::kError}));
    const std::vector<verbs::Completion> done = rig.Completions(cq, posted);
    Expect("each completes once and in order, signalled or not",
           IdsOf(done) == Sequence(0, posted));
    Expect("as flushed", AllEndWith(done, verbs::WcStatus::kFlushed));
  }
}

// Each piece is in a region of its own, and some packet holds parts of two.
CONFORMANCE_TEST(verbs_batch, pieces_have_keys_of_their_own,
                 Verifies(req::kScatterGather, req::kRegionProtects), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(QpType::kRc));
  const std::array regions{rig.NewRegion(rig.pd, verbs::access::kLocalWrite),
                           rig.NewRegion(rig.pd, verbs::access::kLocalWrite)};
  const Bytes data = RandomBytes(test, 3000);
  rig.device.Write(rig.memory.buffer, data);
  verbs::SendRequest request{.opcode = verbs::Opcode::kRdmaRead,
                             .gather = {regions[0].Part(7, 1501), regions[1].Part(4000, 1499)},
                             .remote_address = rig.memory.address,
                             .rkey = rig.memory.rkey};
  if (!rig.device.PostSend(qp, request)) NotApplicable("the device has shorter lists for reads");
  Expect({req::kScatterGather, "a read scatters"}, rig.Outcome() == verbs::WcStatus::kSuccess);
  const auto succeeds = [&] {
    return rig.device.PostSend(qp, request) && rig.Outcome() == verbs::WcStatus::kSuccess;
  };
  request.opcode = verbs::Opcode::kRdmaWrite;
  request.remote_address += 4096;
  Expect({req::kScatterGather, "a write gathers the same bytes"},
         succeeds() && rig.Read(4096, data.size()) == data);
  request.gather[1].lkey = regions[0].lkey;
  Expect({req::kRegionProtects, "the first piece's key does not open the second"}, !succeeds());
}

}  // namespace
}  // namespace ibconform::suites
