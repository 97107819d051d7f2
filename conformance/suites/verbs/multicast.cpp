// Attaching QPs to multicast groups.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites {
namespace {

// No switch of a live subnet is likely to forward this one.
constexpr Lid kUnusedMlid{0xFFFE};

Gid GroupNumber(uint64_t number) { return {0xFF12'1BC0'FFFF'0000, Guid(number)}; }

// An adapter gives its own QPs a copy of what it sends to a group, so no switch need know of it.
void ExpectCopies(const char* check, const VerbsRig& rig, const Gid& group, verbs::Cq receive_cq,
                  Qpn sender, size_t expected) {
  verbs::SendRequest request = rig.SendTo(kMulticastQp);
  request.ah = rig.NewAh(
      rig.pd, {.port = rig.port.number(), .lid = kUnusedMlid, .global = {{.destination = group}}});
  rig.Post(sender, request);
  rig.Completions(rig.cq, 1);
  const std::vector<verbs::Completion> copies = rig.Completions(receive_cq, expected);
  for (const verbs::Completion& copy : copies) rig.Post(copy.qp, rig.Receive());
  ExpectEqual({req::kMulticastAttach, check}, copies.size(), expected);
}

Qpn NewMember(const VerbsRig& rig, verbs::Cq receive_cq) {
  rig.RequireInfiniband();
  if (rig.device.Query().qps_per_group == 0) NotApplicable("the device has no multicast");
  verbs::QpPlan plan = rig.Plan(verbs::QpType::kUd);
  plan.receive_cq = receive_cq;
  const Qpn qp = rig.Looped(plan);
  rig.Post(qp, rig.Receive());
  rig.Post(qp, rig.Receive());
  return qp;
}

CONFORMANCE_TEST(verbs_multicast, attach_and_detach,
                 Verifies(req::kMulticastAttach, req::kAttachedQpStays, req::kAttachIsChecked),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Cq cq = rig.NewCq(15);
  const Qpn first = NewMember(rig, cq);
  const Qpn second = NewMember(rig, cq);
  if (rig.device.Query().qps_per_group < 2) NotApplicable("a group has room for one QP");
  const Gid group = GroupNumber(1);
  for (const Qpn qp : {first, second, first})
    Expect({req::kMulticastAttach, "a QP can attach, even twice"},
           rig.device.Attach(qp, group, kUnusedMlid));
  ExpectCopies("each QP gets one copy", rig, group, cq, first, 2);
  ExpectCopies("and none of another group", rig, GroupNumber(2), cq, first, 0);
  Expect({req::kMulticastAttach, "an RC QP cannot attach"},
         !rig.device.Attach(rig.NewQp(rig.Plan(verbs::QpType::kRc)), group, kUnusedMlid));
  if (!Expect({req::kAttachedQpStays, "an attached QP stays"}, !rig.device.DestroyQp(second)))
    return;
  Expect({req::kMulticastAttach, "a QP can detach"}, rig.device.Detach(second, group, kUnusedMlid));
  Expect({req::kAttachIsChecked, "but only once"}, !rig.device.Detach(second, group, kUnusedMlid));
  ExpectCopies("the other still gets its copy", rig, group, cq, first, 1);
  Expect({req::kAttachedQpStays, "a detached QP goes"}, rig.device.DestroyQp(second));
}

// Attaches the QP to this many groups, or to as many as the device has room for.
std::vector<Gid> AttachToGroups(Scenario& test, const VerbsRig& rig, Qpn qp, size_t most) {
  std::vector<Gid> groups;
  while (groups.size() < most) {
    const Gid group = GroupNumber(test.Random(1, ~uint64_t{0}));
    if (!rig.device.Attach(qp, group, kUnusedMlid)) break;
    groups.push_back(group);
  }
  Given({req::kMulticastAttach, "the QP can attach"}, !groups.empty());
  return groups;
}

// So many that some share a place in any hash table of the usual size.
CONFORMANCE_TEST(verbs_multicast, many_groups, Verifies(req::kMulticastAttach),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Cq cq = rig.NewCq(15);
  const Qpn qp = NewMember(rig, cq);
  const std::vector<Gid> groups = AttachToGroups(test, rig, qp, 100);
  for (size_t i = 0; i < groups.size(); i += 2)
    Expect("the QP can detach", rig.device.Detach(qp, groups[i], kUnusedMlid));
  for (size_t i = 0; i < groups.size(); ++i)
    ExpectCopies("only the groups that it is still in reach it", rig, groups[i], cq, qp, i % 2);
}

// Entries leave the head, the middle and the end of their chains, and their places are used again.
CONFORMANCE_TEST(verbs_multicast, groups_come_and_go, Verifies(req::kMulticastAttach),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Cq cq = rig.NewCq(15);
  const Qpn qp = NewMember(rig, cq);
  std::vector<Gid> groups = AttachToGroups(test, rig, qp, 60);
  for (size_t i = 0; i < 1500; ++i) {
    Gid& group = groups[test.Random(0, groups.size() - 1)];
    if (!Expect("the QP can detach", rig.device.Detach(qp, group, kUnusedMlid))) return;
    // In a table that is nearly full, the new group may find its own place taken.
    const Gid other = GroupNumber(test.Random(1, ~uint64_t{0}));
    if (rig.device.Attach(qp, other, kUnusedMlid)) {
      group = other;
    } else if (!Expect("the QP can attach", rig.device.Attach(qp, group, kUnusedMlid))) {
      return;
    }
  }
  for (const Gid& group : groups)
    ExpectCopies("each group that it is still in reaches it", rig, group, cq, qp, 1);
}

CONFORMANCE_TEST(verbs_multicast, only_to_groups, Verifies(req::kAttachIsChecked),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = NewMember(rig, rig.cq);
  Expect("a unicast GID is refused", !rig.device.Attach(qp, rig.port.gid(), kUnusedMlid));
  Expect("a unicast LID is refused", !rig.device.Attach(qp, GroupNumber(1), Lid(0xBFFF)));
  Expect("the first multicast LID is taken",
         rig.device.Attach(qp, GroupNumber(1), kFirstMulticastLid));
}

CONFORMANCE_TEST(verbs_multicast, full_group, Verifies(req::kLimitsAreTrue), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  rig.RequireInfiniband();
  const uint32_t most = rig.device.Query().qps_per_group;
  if (most == 0 || most > 256) NotApplicable("a group cannot be filled in good time");
  const auto attaches = [&] {
    return rig.device.Attach(rig.NewQp(rig.Plan(verbs::QpType::kUd)), GroupNumber(1), kUnusedMlid);
  };
  for (uint32_t i = 0; i < most; ++i) Expect("the stated limit is granted", attaches());
  Expect("one more is refused", !attaches());
}

}  // namespace
}  // namespace ibconform::suites
