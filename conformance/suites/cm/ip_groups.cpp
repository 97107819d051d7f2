// Multicast groups that programs join. The SA knows one member for all users of a port.
#include "conformance/rigs/multicast/groups.h"
#include "conformance/suites/cm/ip_site.h"

namespace ibconform::suites {
namespace {

class Member {
 public:
  Member(IpSite& site, PortSpace space, const IpAddress& group)
      : id(site.program.Bound(space, site.own(ipoib::FamilyOf(group)))),
        site_(site),
        group_(Mapped(group)) {}

  void Ask(bool only_sends = false) {
    const std::optional<rdma::Membership> asked = site_.cm.Join(id, group_, only_sends);
    Given({req::kIpCmGroups, "the join is taken"}, asked.has_value());
    membership_ = *asked;
  }
  rdma::Event Await(const char* name, News news, Duration timeout = kTimeout) {
    const Check check(req::kIpCmGroups, name);
    rdma::Event event = site_.program.Await(check, id, news, timeout);
    ExpectEqual(check, event.id, membership_);
    return event;
  }
  rdma::Event Join(bool only_sends = false) {
    Ask(only_sends);
    return Await("the join is told", News::kJoined);
  }
  void Leave() const { site_.cm.Leave(membership_); }

  rdma::Id id;

 private:
  IpSite& site_;
  Gid group_;
  rdma::Membership membership_ = 0;
};

// The SA's record of the tested port in the group. It is all zeros if there is none.
Record MemberRecord(IpSite& site, const Gid& mgid) {
  for (const Record& member :
       site.link.peer().host.trusted_sa().GetTable(OfGroup(mgid)).records()) {
    if (member.GetGid(mc_member::kPortGid) == site.link.port.gid()) return member;
  }
  return Record(mc_member::kLayout);
}

// It must come to be so, and stay so.
void ExpectJoinState(IpSite& site, const Check& check, const Gid& mgid, uint64_t join_state,
                     Duration timeout = kTimeout) {
  const auto actual = [&] { return MemberRecord(site, mgid).Get(mc_member::kJoinState); };
  site.link.subnet.Poll([&] { return actual() == join_state; }, timeout);
  site.link.subnet.Watch(kQuietTime);
  ExpectEqual(check, actual(), join_state);
}

// Returns the group's MGID.
Gid ExpectAddressOfGroup(IpSite& site, const rdma::Event& joined, uint32_t qkey) {
  const verbs::GlobalRoute route = joined.address.global.value_or(verbs::GlobalRoute());
  const Record group = MemberRecord(site, route.destination);
  ExpectField({req::kIpCmGroups, "the port is a full member"}, group, mc_member::kJoinState,
              kFullMember);
  Expect({req::kIpCmDatagrams, "the group and its user have the port space's Q_Key"},
         group.Get(mc_member::kQKey) == qkey && joined.qkey == qkey);
  ExpectEqual({req::kIpCmDatagrams, "the QPN is that of multicast"}, joined.offer.qp, kMulticastQp);
  ExpectAddress(
      req::kIpCmDatagrams, "the address", joined.address, site.link.port,
      {.source = site.link.port.lid(),
       .destination = group.Get<Lid>(mc_member::kMlid),
       .sl = group.Get<uint8_t>(mc_member::kSl),
       .global = GlobalRoute{.destination = route.destination,
                             .traffic_class = group.Get<uint8_t>(mc_member::kTrafficClass),
                             .flow_label = group.Get<uint32_t>(mc_member::kFlowLabel)}});
  Expect({req::kIpCmDatagrams, "it has the group's rate and hop limit"},
         joined.address.static_rate == group.Get(mc_member::kRate) &&
             route.hop_limit == group.Get(mc_member::kHopLimit));
  return route.destination;
}

void ExpectJoinsAndLeaves(IpSite& site) {
  const Record& broadcast = site.link.broadcast();
  for (const IpAddress& group : {ipoib::SomeGroup(), ipoib::Ip("ff05::1234:5678")}) {
    Member of_ipoib(site, PortSpace::kIpoib, group);
    const Gid mgid =
        ExpectAddressOfGroup(site, of_ipoib.Join(), broadcast.Get<uint32_t>(mc_member::kQKey));
    ExpectFields({req::kIpCmSharesIpoibsGroups, "the group is as IPoIB would make it"},
                 MemberRecord(site, mgid), broadcast.With(mc_member::kMgid, site.link.Mgid(group)),
                 {mc_member::kMgid, mc_member::kSl, mc_member::kMtu, mc_member::kRate,
                  mc_member::kTrafficClass, mc_member::kFlowLabel, mc_member::kHopLimit});
    Member of_udp(site, PortSpace::kUdp, group);
    const Gid other = ExpectAddressOfGroup(site, of_udp.Join(), kUdpQKey);

    of_ipoib.Leave();
    ExpectJoinState(site, {req::kIpCmGroups, "the port leaves with its id"}, mgid, 0);
    site.cm.Destroy(of_udp.id);
    ExpectJoinState(site, {req::kIpCmGroups, "it leaves when the id is destroyed"}, other, 0);
  }
}

void ExpectUsersToShare(IpSite& site) {
  const IpAddress group = ipoib::SomeGroup();
  const Gid mgid = site.link.Mgid(group);
  Member first(site, PortSpace::kIpoib, group);
  Member second(site, PortSpace::kIpoib, group);
  const Lid mlid = first.Join().address.lid;
  ExpectEqual({req::kIpCmGroups, "the second user gets the same MLID"}, second.Join().address.lid,
              mlid);
  first.Leave();
  ExpectJoinState(site, {req::kIpCmGroups, "the port stays while one is left"}, mgid, kFullMember);

  first.Ask(/*only_sends=*/true);
  const std::optional<rdma::Event> answer = site.program.Next(first.id);
  if (answer && answer->news == News::kMulticastError) {
    Note("a join as a send-only full member was refused, as an SA may");
    return;
  }
  ExpectJoinState(site, {req::kIpCmGroups, "a sender adds its way of joining"}, mgid,
                  kFullMember | kSendOnlyFullMember);
  second.Leave();
  ExpectJoinState(site, {req::kIpCmGroups, "the last listener takes only its own away"}, mgid,
                  kSendOnlyFullMember);
  first.Leave();
  ExpectJoinState(site, {req::kIpCmGroups, "the port leaves with the last user"}, mgid, 0);
}

CONFORMANCE_TEST(cm_ip, joins_and_leaves,
                 Verifies(req::kIpCmGroups, req::kIpCmDatagrams, req::kIpCmSharesIpoibsGroups),
                 IpCmNeeds()) {
  IpSite site(test);
  ExpectJoinsAndLeaves(site);
  ExpectUsersToShare(site);
}

CONFORMANCE_TEST(cm_ip, sa_is_slow_or_refuses_a_join,
                 Verifies(req::kIpCmGroups, req::kIpCmRepeatsALeave), IpCmNeeds()) {
  enum class Fault : uint8_t { kNone, kRefusal, kLateAnswer, kLostRequests };
  IpSite site(test);
  const Gid mgid = site.link.Mgid(ipoib::SomeGroup());
  Fault fault = Fault::kNone;  // It strikes once.
  Instant deaf_until;
  site.Intercept(mc_member::kLayout, [&](std::span<uint8_t> mad) {
    if (ReadGid(mad, Inside(sa::kData, mc_member::kMgid)) != mgid ||
        IsAnswer(mad) != (fault == Fault::kLateAnswer))
      return fabric::Disposition{};
    const Fault struck = std::exchange(fault, Fault::kNone);
    if (struck == Fault::kRefusal) Write(mad, Inside(sa::kData, mc_member::kJoinState), 0);
    // For longer than one query to the SA, with its own retries, is likely to last.
    if (struck == Fault::kLostRequests) deaf_until = site.link.subnet.now() + 4s;
    return fabric::Disposition{.drop = site.link.subnet.now() < deaf_until,
                               .delay = struck == Fault::kLateAnswer ? 500ms : 0ms};
  });
  const auto await_fault = [&] {
    Given("the fault strikes", site.link.subnet.WaitFor([&] { return fault == Fault::kNone; }));
  };
  Member member(site, PortSpace::kIpoib, ipoib::SomeGroup());

  fault = Fault::kRefusal;
  member.Ask();
  Expect({req::kIpCmGroups, "its status is not zero"},
         member.Await("a refusal is told", News::kMulticastError).status);
  member.Leave();

  fault = Fault::kLateAnswer;
  member.Ask();
  await_fault();
  member.Leave();
  ExpectJoinState(site, {req::kIpCmGroups, "a join that is cancelled is undone"}, mgid, 0);
  ExpectEqual({req::kIpCmGroups, "it is not told"}, site.program.SkipEvents(), 0);

  member.Join();
  fault = Fault::kLostRequests;
  member.Leave();
  await_fault();
  ExpectJoinState(site, {req::kIpCmRepeatsALeave, "a leave that is lost is repeated"}, mgid, 0,
                  ipoib::kRecoveryTime);
}

CONFORMANCE_TEST(cm_ip, membership_is_lost_with_the_sm, Verifies(req::kIpCmGroups),
                 ipoib::IpoibNeeds(Role::kCm, Ability::kSmLifeCycle)) {
  IpSite site(test);
  Member member(site, PortSpace::kIpoib, ipoib::SomeGroup());
  member.Join();
  site.link.ReplaceSm();
  member.Await("the loss is told", News::kMulticastError, ipoib::kRecoveryTime);
  site.link.AwaitRejoined();
  member.Leave();
  member.Join();
  const Gid mgid = site.link.Mgid(ipoib::SomeGroup());
  ExpectJoinState(site, "the new SA is asked for the next join", mgid, kFullMember);
  member.Leave();
  ExpectJoinState(site, "the lost membership does not keep the port in the group", mgid, 0);
}

}  // namespace
}  // namespace ibconform::suites
