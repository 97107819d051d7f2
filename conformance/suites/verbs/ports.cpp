// Multicast groups, and what a consumer learns of its port.
#include "conformance/spec/requirements/verbs.h"
#include "conformance/suites/verbs_rig/verbs_rig.h"

namespace ibconform::suites {
namespace {

// No switch of a live subnet is likely to forward this one.
constexpr Lid kUnusedMlid{0xFFFE};

Gid GroupNumber(uint64_t number) { return {0xFF12'1BC0'FFFF'0000, Guid(number)}; }

// An adapter gives its own QPs a copy of what it sends to a group, so no switch need know of it.
size_t CopiesOf(const VerbsRig& rig, const Gid& group, verbs::Cq receive_cq, Qpn sender) {
  verbs::SendRequest request = rig.SendTo(kMulticastQp);
  request.ah = rig.NewAh(
      rig.pd, {.port = rig.port.number(), .lid = kUnusedMlid, .global = {{.destination = group}}});
  rig.Post(sender, request);
  rig.Completions(rig.cq, 1);
  const std::vector<verbs::Completion> copies = rig.Completions(receive_cq, 0);
  for (const verbs::Completion& copy : copies) rig.Post(copy.qp, rig.Receive());
  return copies.size();
}

Qpn NewMember(const VerbsRig& rig, verbs::Cq receive_cq) {
  rig.RequireInfiniband();
  const Qpn qp = rig.Looped({verbs::QpType::kUd, rig.pd, rig.cq, receive_cq});
  rig.Post(qp, rig.Receive());
  rig.Post(qp, rig.Receive());
  return qp;
}

CONFORMANCE_TEST(verbs_multicast, attach_and_detach,
                 Verifies(req::kMulticastAttach, req::kAttachedQpStays), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Cq cq = rig.NewCq(15);
  const Qpn first = NewMember(rig, cq);
  const Qpn second = NewMember(rig, cq);
  const Gid group = GroupNumber(1);
  for (const Qpn qp : {first, second, first})
    Expect("a QP can attach, even twice", rig.device.Attach(qp, group, kUnusedMlid));
  ExpectEqual("each QP gets one copy", CopiesOf(rig, group, cq, first), 2);
  ExpectEqual("and none of another group", CopiesOf(rig, GroupNumber(2), cq, first), 0);
  Expect("an RC QP cannot attach",
         !rig.device.Attach(rig.NewQp(rig.Plan(verbs::QpType::kRc)), group, kUnusedMlid));
  if (!Expect({req::kAttachedQpStays, "an attached QP stays"}, !rig.device.DestroyQp(second)))
    return;
  Expect("a QP can detach", rig.device.Detach(second, group, kUnusedMlid));
  Expect("but only once", !rig.device.Detach(second, group, kUnusedMlid));
  ExpectEqual("the other still gets its copy", CopiesOf(rig, group, cq, first), 1);
  Expect({req::kAttachedQpStays, "a detached QP goes"}, rig.device.DestroyQp(second));
}

// So many that some share a place in any hash table of the usual size.
CONFORMANCE_TEST(verbs_multicast, many_groups, Verifies(req::kMulticastAttach),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Cq cq = rig.NewCq(15);
  const Qpn qp = NewMember(rig, cq);
  std::vector<Gid> groups(100);
  for (Gid& group : groups) {
    group = GroupNumber(test.Random(1, ~uint64_t{0}));
    Given("the QP can attach", rig.device.Attach(qp, group, kUnusedMlid));
  }
  for (size_t i = 0; i < groups.size(); i += 2)
    Expect("the QP can detach", rig.device.Detach(qp, groups[i], kUnusedMlid));
  for (size_t i = 0; i < groups.size(); ++i)
    ExpectEqual("only the groups that it is still in reach it", CopiesOf(rig, groups[i], cq, qp),
                i % 2);
}

// Entries leave the head, the middle and the end of their chains, and their places are used again.
CONFORMANCE_TEST(verbs_multicast, groups_come_and_go, Verifies(req::kMulticastAttach),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Cq cq = rig.NewCq(15);
  const Qpn qp = NewMember(rig, cq);
  constexpr size_t kAtOnce = 60;
  std::vector<Gid> groups;
  for (size_t i = 0; i < 1500; ++i) {
    groups.push_back(GroupNumber(test.Random(1, ~uint64_t{0})));
    const bool attached = rig.device.Attach(qp, groups.back(), kUnusedMlid);
    if (i <= kAtOnce) Given("the device has room for the groups", attached);
    if (!Expect("the QP can attach", attached)) return;
    if (groups.size() <= kAtOnce) continue;
    std::swap(groups[test.Random(0, groups.size() - 1)], groups.back());
    if (!Expect("the QP can detach", rig.device.Detach(qp, groups.back(), kUnusedMlid))) return;
    groups.pop_back();
  }
  for (const Gid& group : groups)
    ExpectEqual("each group that it is still in reaches it", CopiesOf(rig, group, cq, qp), 1);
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

CONFORMANCE_TEST(verbs_port, first_gid, Verifies(req::kFirstGidIsFixed),
                 Needs(Role::kVerbs, Ability::kDeviceChanges)) {
  const VerbsRig rig(test);
  const Gid own = rig.port.gid();
  Expect("entry 0 is the port's GID",
         rig.device.QueryPort(rig.port.number()).value().gids.at(0) == own);
  test.host(1)
      .smp(rig.port.lid())
      .Set(Record(guid_info::kLayout).With(guid_info::kGuids[0], 0xBAD));
  Expect("an SM cannot change it",
         rig.device.QueryPort(rig.port.number()).value().gids.at(0) == own);
}

CONFORMANCE_TEST(verbs_port, query, Verifies(req::kPortQuery),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  const VerbsRig rig(test);
  const auto query = [&] { return rig.device.QueryPort(rig.port.number()).value(); };
  const verbs::PortStatus up = query();
  ExpectEqual("the state is the port's", up.state, rig.port.Get(port_info::kPortState));
  Expect("so are its LID and its SM's",
         up.lid == rig.port.lid() && up.sm_lid == rig.subnet.sm_port().lid());
  ExpectEqual("the P_Key table has its size", up.pkeys.size(), rig.port.pkey_capacity());
  ExpectEqual("the GID table has its size", up.gids.size(), rig.port.Get(port_info::kGuidCap));
  ExpectEqual("the device has its node's GUID", rig.device.Query().node_guid,
              rig.port.node().guid());
  rig.subnet.control().LinkDown(rig.port);
  Expect("the state follows the link",
         rig.subnet.Poll([&] { return query().state == rig.port.Get(port_info::kPortState); }));
}

CONFORMANCE_TEST(verbs_port, link_events, Verifies(req::kPortEvents),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  VerbsRig rig(test);
  rig.subnet.control().LinkDown(rig.port);
  ExpectEqual("the port's failure is told", rig.CountEvents(verbs::EventType::kPortError, 1), 1);
  rig.subnet.control().LinkUp(rig.port);
  rig.subnet.AwaitUp();
  ExpectEqual("its return is told", rig.CountEvents(verbs::EventType::kPortActive, 1), 1);
}

CONFORMANCE_TEST(verbs_port, sm_events, Verifies(req::kPortEvents),
                 Needs(Role::kVerbs, Ability::kSmLifeCycle, Ability::kDeviceChanges)) {
  using enum verbs::EventType;
  VerbsRig rig(test);
  rig.subnet.StopSm(rig.subnet.sm_port());
  Host& tester = test.host(1);
  const SmpClient sma = tester.smp(DirectedRoute::Between(tester.port(), rig.port));
  const Record info = rig.port.info()
                          .With(port_info::kPortState, 0)
                          .With(port_info::kPhysicalState, 0)
                          .With(port_info::kClientReregister, 0);
  Given("the port takes a Set", sma.Set(info.With(port_info::kClientReregister, 1)));
  ExpectEqual("ClientReregister is told", rig.CountEvents(kClientReregister, 1), 1);
  ExpectEqual("the same LID is no news", rig.CountEvents(kLidChange, 1, 0), 0);
  Given("the port takes a Set", sma.Set(info.With(port_info::kLid, 0x777)));
  ExpectEqual("a new LID is told", rig.CountEvents(kLidChange, 1), 1);
  Given("the port takes a Set",
        sma.Set(Record(pkey_table::kLayout).With(pkey_table::kKeys[3], 0x8123)));
  ExpectEqual("new P_Keys are told", rig.CountEvents(kPKeyChange, 1), 1);
  const verbs::PortStatus status = rig.device.QueryPort(1).value();
  Expect("Query Port has the news", status.lid == 0x777 && status.pkeys.at(3) == 0x8123);
}

}  // namespace
}  // namespace ibconform::suites
