// The adapter's tables are finite, so its driver must take back what it has handed over.
#include <functional>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/mthca.h"
#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites {
namespace {

// Makes something, and returns what destroys it. That is empty if the driver refuses.
using Undo = std::function<bool()>;
using Maker = Undo (*)(const VerbsRig&);

template <class Thing, class Destroy>
Undo Undoing(const VerbsRig& rig, const std::optional<Thing>& thing, Destroy destroy) {
  if (!thing) return {};
  return [&rig, made = *thing, destroy] { return (rig.device.*destroy)(made); };
}

// In Reset the adapter would know nothing of it.
Undo MakeKnownQp(const VerbsRig& rig) {
  verbs::QpPlan plan = rig.Plan(verbs::QpType::kUd);
  plan.capacity = {.sends = 1, .receives = 1};
  const std::optional<Qpn> qp = rig.device.CreateQp(plan);
  if (qp) {
    Expect("a new QP can be taken to Init",
           rig.device.ModifyQp(
               *qp, {.state = verbs::QpState::kInit, .pkey_index = 0, .port = 1, .qkey = 1}));
  }
  return Undoing(rig, qp, &verbs::Device::DestroyQp);
}

const std::vector<std::pair<const char*, Maker>> kMakers{
    {"pds",
     [](const VerbsRig& r) {
       return Undoing(r, r.device.AllocatePd(), &verbs::Device::DeallocatePd);
     }},
    {"regions",
     [](const VerbsRig& r) {
       return Undoing(r, r.device.Register(r.pd, r.memory.buffer, 0), &verbs::Device::Deregister);
     }},
    {"windows",
     [](const VerbsRig& r) {
       return Undoing(r, r.device.AllocateWindow(r.pd), &verbs::Device::DeallocateWindow);
     }},
    {"cqs",
     [](const VerbsRig& r) { return Undoing(r, r.device.CreateCq(1), &verbs::Device::DestroyCq); }},
    {"srqs",
     [](const VerbsRig& r) {
       return Undoing(r, r.device.CreateSrq(r.pd, 1, 1), &verbs::Device::DestroySrq);
     }},
    {"qps", MakeKnownQp},
};

// Returns how many there was room for. All are gone again afterwards.
size_t FillAndEmpty(const VerbsRig& rig, Maker make) {
  constexpr size_t kEnough = 10'000;
  std::vector<Undo> made;
  while (made.size() < kEnough) {
    Undo undo = make(rig);
    if (!undo) break;
    made.push_back(std::move(undo));
  }
  if (!Expect("at least one can be made", !made.empty())) StopAfterFailure();
  for (const size_t place : {size_t{0}, made.size() / 2, made.size() - 1}) {
    Expect("each can be destroyed", made[place]());
    made[place] = make(rig);
    if (!Expect("its place can be taken again", made[place] != nullptr)) StopAfterFailure();
  }
  for (const Undo& undo : made) Expect("each can be destroyed", undo());
  return made.size();
}

DERIVED_TESTS(mthca_tables) {
  for (const auto& [name, maker] : kMakers) {
    DeriveTest(
        "mthca_tables", name, Verifies(req::kEntriesAreTakenBack), Needs(Role::kMthca),
        [make = maker](Scenario& test) {
          const VerbsRig rig(test);
          const size_t first = FillAndEmpty(rig, make);
          ExpectEqual("there is as much room the second time", FillAndEmpty(rig, make), first);
          Expect("what was made before still works",
                 rig.Reach(verbs::Opcode::kRdmaWrite, rig.memory) == verbs::WcStatus::kSuccess);
        });
  }
}

// More than the event queue of a driver with a few CQs is likely to hold.
CONFORMANCE_TEST(mthca_tables, events, Verifies(req::kEntriesAreTakenBack), Needs(Role::kMthca)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(verbs::QpType::kUd));
  for (int i = 0; i < 2500; ++i) {
    Given({req::kCqArming, "a CQ can be armed"}, rig.device.Arm(rig.cq, /*solicited_only=*/false));
    rig.Post(qp, rig.SendTo(qp));
    if (!Expect("each completion is notified",
                rig.subnet.Poll([&] { return rig.device.TakeNotification().has_value(); })))
      return;
    rig.device.Poll(rig.cq);
  }
}

}  // namespace
}  // namespace ibconform::suites
