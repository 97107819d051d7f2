// Requests that gather from, and scatter to, many pieces of memory.
#include <algorithm>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

using verbs::QpType;

// Pieces of eight bytes, with as many between them.
std::vector<verbs::Sge> Pieces(const verbs::Mr& memory, size_t start, size_t count) {
  std::vector<verbs::Sge> list(count);
  for (size_t i = 0; i < count; ++i) list[i] = memory.Part(start + 16 * i, 8);
  return list;
}

// Several are posted at once, so that one which overruns its place spoils the next.
void CheckLongLists(Scenario& test, QpType type, bool shared) {
  constexpr size_t kRequests = 3;
  constexpr size_t kInbox = 4096;
  const VerbsRig rig(test);
  if (shared && rig.device.Query().srq_depth == 0) NotApplicable("the device has no SRQs");
  const uint32_t skipped = type == QpType::kUd ? VerbsRig::kGrhSize : 0;
  for (uint32_t count = 1; count <= std::clamp(rig.device.Query().sges - 1, 1U, 9U); ++count) {
    verbs::QpPlan plan = rig.Plan(type);
    plan.capacity = {
        .sends = kRequests, .receives = kRequests, .send_sges = count, .receive_sges = count};
    if (shared && count > rig.device.Query().srq_sges) break;
    if (shared) plan.srq = rig.device.CreateSrq(rig.pd, kRequests, count);
    Given({req::kModestRequests, "an SRQ can be made"}, !shared || plan.srq.has_value());
    const Qpn qp = rig.Looped(plan);
    rig.device.Write(rig.memory.buffer, RandomBytes(test, kInbox));

    std::vector<verbs::SendRequest> sends(kRequests, rig.SendTo(qp));
    std::vector<verbs::ReceiveRequest> receives(kRequests);
    for (size_t i = 0; i < kRequests; ++i) {
      sends[i].gather = Pieces(rig.memory, 256 * i, count);
      receives[i].scatter = Pieces(rig.memory, kInbox + 256 * i, count);
      receives[i].scatter[0] = rig.memory.Part(kInbox + 256 * i - skipped, skipped + 8);
    }
    ExpectEqual("the receives are taken",
                shared ? rig.device.PostSrqReceives(plan.srq.value(), receives)
                       : rig.device.PostReceives(qp, receives),
                kRequests);
    ExpectEqual("the sends are taken", rig.device.PostSends(qp, sends), kRequests);
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2 * kRequests);
    Expect("all succeed",
           done.size() == 2 * kRequests && AllEndWith(done, verbs::WcStatus::kSuccess));
    const Bytes memory = rig.device.Read(rig.memory.buffer);
    for (const verbs::SendRequest& send : sends) {
      for (const verbs::Sge& piece : send.gather) {
        const ByteView from = ByteView(memory).subspan(piece.address - rig.memory.address);
        Expect("each piece lands in its place",
               std::ranges::equal(from.first(8), from.subspan(kInbox, 8)));
      }
    }
  }
}

CONFORMANCE_TEST(verbs_lists, on_rc, Verifies(req::kScatterGather), Needs(Role::kVerbs)) {
  CheckLongLists(test, QpType::kRc, /*shared=*/false);
}

CONFORMANCE_TEST(verbs_lists, on_ud, Verifies(req::kScatterGather), Needs(Role::kVerbs)) {
  CheckLongLists(test, QpType::kUd, /*shared=*/false);
}

CONFORMANCE_TEST(verbs_lists, on_srq, Verifies(req::kScatterGather), Needs(Role::kVerbs)) {
  CheckLongLists(test, QpType::kRc, /*shared=*/true);
}

}  // namespace
}  // namespace ibconform::suites
