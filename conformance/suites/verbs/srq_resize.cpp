// An SRQ that grows and shrinks while it holds receives.
#include "conformance/spec/requirements/srq_resize.h"

#include <algorithm>

#include "conformance/harness/srq_resizing.h"
#include "conformance/rigs/verbs/verbs_rig.h"

namespace ibconform::suites {
namespace {

// Its ring has wrapped, and holds three receives, before each change.
CONFORMANCE_TEST(verbs_srq, resize, Verifies(req::kSrqResize), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Srq srq = rig.NewSrq(7);
  if (!Resize(rig.device, rig.NewSrq(7), 15)) NotApplicable("the device does not resize SRQs");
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
           !Resize(rig.device, srq, 1) || rig.device.QuerySrq(srq).value().depth >= 3);
    if (!Resize(rig.device, srq, depth)) {
      if (depth < 7) return;  // A device may only let it grow, which has been judged.
      NotApplicable("the device does not resize an SRQ that is in use");
    }
    ExpectThat("it tells its new size", rig.device.QuerySrq(srq).value().depth, Ge(depth));
    Expect("it has that much room", fill(depth - 3));
    Expect("old and new receives complete once", empty(depth));
  }
}

}  // namespace
}  // namespace ibconform::suites
