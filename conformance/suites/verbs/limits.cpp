// The limits that a device states, and the room that it grants.
#include <algorithm>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites {
namespace {

using verbs::QpCapacity;
using verbs::QpType;

template <uint32_t QpCapacity::* kMember>
bool GrantsQp(const VerbsRig& rig, uint32_t amount) {
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.capacity = {.sends = 1, .receives = 1, .send_sges = 1, .receive_sges = 1};
  plan.capacity.*kMember = amount;
  return rig.device.CreateQp(plan).has_value();
}

template <std::optional<uint8_t> verbs::QpAttributes::* kMember>
bool GrantsDepth(const VerbsRig& rig, uint32_t amount) {
  if (amount > UINT8_MAX) return false;
  const Qpn qp = rig.NewQp(rig.Plan(QpType::kRc));
  rig.Bring(qp, QpType::kRc, verbs::QpState::kInit);
  return std::ranges::all_of(std::array{verbs::QpState::kRtr, verbs::QpState::kRts},
                             [&](verbs::QpState state) {
                               verbs::QpAttributes attributes = rig.StepTo(state, QpType::kRc, qp);
                               if (attributes.*kMember) attributes.*kMember = amount;
                               return rig.device.ModifyQp(qp, attributes);
                             });
}

struct StatedLimit {
  const char* name;
  uint32_t verbs::Limits::* most;
  bool (*grants)(const VerbsRig&, uint32_t amount);
};

const std::vector<StatedLimit> kStatedLimits{
    {"sends", &verbs::Limits::queue_depth, GrantsQp<&QpCapacity::sends>},
    {"receives", &verbs::Limits::queue_depth, GrantsQp<&QpCapacity::receives>},
    {"gather_list", &verbs::Limits::sges, GrantsQp<&QpCapacity::send_sges>},
    {"scatter_list", &verbs::Limits::sges, GrantsQp<&QpCapacity::receive_sges>},
    {"cq_entries", &verbs::Limits::cq_entries,
     [](const VerbsRig& r, uint32_t n) { return r.device.CreateCq(n).has_value(); }},
    {"srq_depth", &verbs::Limits::srq_depth,
     [](const VerbsRig& r, uint32_t n) { return r.device.CreateSrq(r.pd, n, 1).has_value(); }},
    {"srq_scatter_list", &verbs::Limits::srq_sges,
     [](const VerbsRig& r, uint32_t n) { return r.device.CreateSrq(r.pd, 1, n).has_value(); }},
    {"initiator_depth", &verbs::Limits::initiator_depth,
     GrantsDepth<&verbs::QpAttributes::initiator_depth>},
    {"responder_resources", &verbs::Limits::responder_resources,
     GrantsDepth<&verbs::QpAttributes::responder_resources>},
};

DERIVED_TESTS(verbs_limit) {
  // A queue that is deeper than this may fail for lack of memory, which is no fault of the device.
  constexpr uint32_t kAffordable = 1U << 17;
  for (const StatedLimit& limit : kStatedLimits) {
    DeriveTest("verbs_limit", limit.name, Verifies(req::kLimitsAreTrue, req::kModestRequests),
               Needs(Role::kVerbs), [&limit](Scenario& test) {
                 const VerbsRig rig(test);
                 const uint32_t most = rig.device.Query().*limit.most;
                 if (most == 0) NotApplicable("the device has none");
                 Expect({req::kModestRequests, "one is granted"}, limit.grants(rig, 1));
                 if (most <= kAffordable)
                   Expect({req::kLimitsAreTrue, "the stated limit is granted"},
                          limit.grants(rig, most));
                 Expect({req::kLimitsAreTrue, "one more is refused"}, !limit.grants(rig, most + 1));
               });
  }
}

CONFORMANCE_TEST(verbs_limit, srq_limit, Verifies(req::kLimitsAreTrue), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Srq srq = rig.NewSrq(8);
  const uint32_t depth = rig.device.QuerySrq(srq).value().depth;
  Expect("a limit of the SRQ's depth is taken", rig.device.SetSrqLimit(srq, depth));
  Expect("one far above it is refused", !rig.device.SetSrqLimit(srq, 4 * depth));
}

// No limit is stated for this, but a QP must have what it has granted.
CONFORMANCE_TEST(verbs_limit, inline_data, Verifies(req::kLimitsAreTrue), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  for (uint32_t size = 16; size <= 4096; size *= 2) {
    verbs::QpPlan plan = rig.Plan(QpType::kRc);
    plan.capacity = {
        .sends = 2, .receives = 2, .send_sges = 1, .receive_sges = 1, .inline_bytes = size};
    const std::optional<Qpn> qp = rig.device.CreateQp(plan);
    if (!qp) break;
    rig.Bring(*qp, QpType::kRc, verbs::QpState::kRts);
    rig.Post(*qp, rig.Receive());
    Expect("as much as was granted is taken",
           rig.device.PostSend(*qp, {.inline_data = Bytes(size, 0x5A)}));
    rig.Completions(rig.cq, 2);
    Expect("it arrives whole", std::ranges::equal(rig.Read(4096, size), Bytes(size, 0x5A)));
  }
  Expect("a megabyte is refused", !GrantsQp<&QpCapacity::inline_bytes>(rig, 1U << 20));
}

}  // namespace
}  // namespace ibconform::suites
