// Packets for a group that the host does not listen to.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/group_members.h"
#include "conformance/spec/requirements/ipoib_multicast.h"

namespace ibconform::suites::ipoib {
namespace {

// Such a packet is not for the routers, whose own group is absent too.
void ReachesLateListener(Scenario& test, const IpAddress& group) {
  Link link(test);
  link.Reach(link.peer(), group, 1s);
  link.peer().Join(group);
  Expect("packets reach the new listener", link.Reach(link.peer(), group, kRecoveryTime));
}

DERIVED_TESTS(ipoib_absent_groups) {
  for (const Family family : kFamilies) {
    DeriveTest("ipoib_multicast", "listener_comes_later_to_" + NameOf(family) + "_local",
               Verifies(req::kIpoibSenderJoins), IpoibNeeds(), [=](Scenario& test) {
                 ReachesLateListener(test, Ip(family == Family::kIpv4 ? "224.0.0.77" : "ff02::4d"));
               });
  }
}

CONFORMANCE_TEST(ipoib_multicast, sender_is_no_receiver, Verifies(req::kIpoibSendsOnly),
                 IpoibNeeds()) {
  Link link(test);
  link.peer().Join(SomeGroup());
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), SomeGroup()));
  ExpectEqual("its JoinState has no bit of a receiver",
              link.JoinStateIn(SomeGroup()) & (kFullMember | kNonMember), 0);
}

}  // namespace
}  // namespace ibconform::suites::ipoib
