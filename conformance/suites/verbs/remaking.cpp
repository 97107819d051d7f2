// Regions and SRQs that are changed while they are in use.
#include "conformance/harness/remaking.h"

#include <algorithm>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/remaking.h"

namespace ibconform::suites {
namespace {

// Its ring has wrapped, and holds three receives, before each change.
CONFORMANCE_TEST(verbs_srq, resize, Verifies(req::kSrqResize), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Srq srq = rig.NewSrq(7);
  verbs::Remaking* const remaking = verbs::RemakingOf(rig.device);
  if (!remaking || !remaking->ResizeSrq(rig.NewSrq(7), 15))
    NotApplicable("the device does not resize SRQs");
  const verbs::Cq cq = rig.NewCq(63);
  const Qpn qp = rig.Looped({verbs::QpType::kRc, rig.pd, rig.cq, cq, srq, {.sends = 32}});
  uint64_t posted = 0;
  const auto fill = [&](size_t count) {
    std::vector<verbs::ReceiveRequest> list;
    for (const uint64_t id : Sequence(posted, count)) list.push_back(rig.Receive(id));
    posted += count;
    return rig.device.PostSrqReceives(srq, list) == count;
  };
  const auto empty = [&](size_t count) {
    rig.device.PostSends(qp, {count, rig.SendTo(qp)});
    rig.Completions(rig.cq, count);
    const std::vector<verbs::Completion> done = rig.Completions(cq, count);
    return AllEndWith(done, verbs::WcStatus::kSuccess) &&
           std::ranges::is_permutation(IdsOf(done), Sequence(posted - count, count));
  };
  Given({req::kModestRequests, "the SRQ works"}, fill(6) && empty(6));
  for (const uint32_t depth : {20, 5}) {
    Given({req::kModestRequests, "the SRQ takes receives"}, fill(3));
    Expect("a size below the content is refused, or rounded up",
           !remaking->ResizeSrq(srq, 1) || rig.device.QuerySrq(srq).value().depth >= 3);
    if (!remaking->ResizeSrq(srq, depth)) return;  // A device may only let it grow.
    ExpectThat("it tells its new size", rig.device.QuerySrq(srq).value().depth, Ge(depth));
    Expect("it has that much room", fill(depth - 3));
    Expect("old and new receives complete once", empty(depth));
  }
}

verbs::Mr Reregistered(const VerbsRig& rig, const verbs::Mr& region, std::optional<verbs::Pd> pd,
                       std::optional<unsigned> access) {
  verbs::Remaking* const remaking = verbs::RemakingOf(rig.device);
  const auto changed = remaking ? remaking->Reregister(region, pd, access) : std::nullopt;
  if (!changed) NotApplicable("the device does not change a region so");
  return *changed;
}

bool IsOpen(const VerbsRig& rig, verbs::Opcode opcode, const verbs::Mr& region) {
  return rig.Reach(opcode, region) == verbs::WcStatus::kSuccess;
}

CONFORMANCE_TEST(verbs_region, gets_other_rights, Verifies(req::kReregistration),
                 Needs(Role::kVerbs)) {
  using namespace verbs::access;
  using enum verbs::Opcode;
  const VerbsRig rig(test);
  const verbs::Mr before = rig.NewRegion(rig.pd, kLocalWrite | kRemoteWrite);
  const verbs::Mr after = Reregistered(rig, before, std::nullopt, kLocalWrite | kRemoteRead);
  Expect("the new right works", IsOpen(rig, kRdmaRead, after));
  Expect("the old one does not, by either key",
         !IsOpen(rig, kRdmaWrite, after) && !IsOpen(rig, kRdmaWrite, before));
}

CONFORMANCE_TEST(verbs_region, moves_to_another_pd, Verifies(req::kReregistration),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Pd first = rig.NewPd();
  const verbs::Pd last = rig.NewPd();
  const verbs::Mr here =
      Reregistered(rig, rig.NewRegion(first, verbs::access::kAll), rig.pd, std::nullopt);
  Expect("its new PD reaches it", IsOpen(rig, verbs::Opcode::kRdmaRead, here));
  Expect("its old PD can be freed", rig.device.DeallocatePd(first));
  const verbs::Mr gone = Reregistered(rig, here, last, std::nullopt);
  Expect("a PD that it has left does not reach it", !IsOpen(rig, verbs::Opcode::kRdmaRead, gone));
  if (!Expect("its new PD cannot be freed", !rig.device.DeallocatePd(last))) return;
  Expect("until it has gone", rig.device.Deregister(gone) && rig.device.DeallocatePd(last));
}

}  // namespace
}  // namespace ibconform::suites
