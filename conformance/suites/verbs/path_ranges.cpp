// The numbers in a QP's paths: the highest that fit their fields, and the next.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

using PathEdit = std::function<void(verbs::QpAttributes&, uint32_t value)>;

// Whether the step to RTR is taken with this value. `more` names an optional attribute to give.
bool TakesPathWith(const VerbsRig& rig, std::string_view more, const PathEdit& edit,
                   uint32_t value) {
  const Qpn qp = rig.NewQp(rig.Plan(verbs::QpType::kRc));
  rig.Bring(qp, verbs::QpType::kRc, verbs::QpState::kInit);
  verbs::QpAttributes given = rig.StepTo(verbs::QpState::kRtr, verbs::QpType::kRc, qp);
  given.alternate = rig.Attributes(more, verbs::QpState::kInit, qp).alternate;
  edit(given, value);
  return rig.device.ModifyQp(qp, given);
}

void ExpectHighest(const VerbsRig& rig, const std::string& name, uint32_t highest,
                   const PathEdit& edit, std::string_view more = "") {
  Expect("the highest " + name + " is taken", TakesPathWith(rig, more, edit, highest));
  Expect("a higher " + name + " is refused", !TakesPathWith(rig, more, edit, highest + 1));
}

CONFORMANCE_TEST(verbs_range, primary_path, Verifies(req::kQpStepLimits), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  rig.RequireInfiniband();
  ExpectHighest(rig, "SL", 15, [](auto& given, uint32_t sl) { given.path->sl = sl; });
  ExpectHighest(rig, "flow label", 0xF'FFFF, [&](auto& given, uint32_t label) {
    given.path->global = {.destination = rig.port.gid(), .flow_label = label, .hop_limit = 1};
  });
  // A device may hold lower ones against its LMC.
  const PathEdit set_bits = [](auto& given, uint32_t bits) { given.path->path_bits = bits; };
  Expect("more than seven path bits are refused", !TakesPathWith(rig, "", set_bits, 128));
}

CONFORMANCE_TEST(verbs_range, alternate_path, Verifies(req::kQpStepLimits), Needs(Role::kVerbs)) {
  constexpr std::string_view kMore = "alternate ";
  const VerbsRig rig(test);
  rig.RequireInfiniband();
  if (!TakesPathWith(rig, kMore, [](auto&, uint32_t) {}, 0))
    NotApplicable("the device has no alternate paths");
  ExpectHighest(
      rig, "timeout", 31, [](auto& given, uint32_t code) { given.alternate->timeout = code; },
      kMore);
  const PathEdit set_index = [](auto& given, uint32_t at) { given.alternate->pkey_index = at; };
  Expect("an index past the P_Key table is refused",
         !TakesPathWith(rig, kMore, set_index, rig.port.pkey_capacity()));
  const PathEdit set_sl = [](auto& given, uint32_t sl) { given.alternate->path.sl = sl; };
  Expect("a higher SL is refused", !TakesPathWith(rig, kMore, set_sl, 16));
}

}  // namespace
}  // namespace ibconform::suites
