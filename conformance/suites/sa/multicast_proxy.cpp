// Changing another port's membership of a multicast group.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Record StoredMembership(Host& asker, const Host& member) {
  const Record query = Membership(TestMgid(), member.gid()).Unmasked(mc_member::kJoinState);
  return Given({req::kProxyJoin, "the membership is stored"}, asker.trusted_sa().Get(query))
      .record();
}

CONFORMANCE_TEST(sa_proxy, is_recorded, Verifies(req::kProxyJoin), Needs(Role::kSa)) {
  Host& proxy = test.host(0);
  CreateGroup(proxy);
  Given({req::kProxyJoin, "the proxy joins another port"},
        proxy.sa().Set(Membership(TestMgid(), test.host(1).gid())));
  const Record stored = StoredMembership(proxy, test.host(1));
  ExpectField("ProxyJoin is set", stored, mc_member::kProxyJoin, 1);
  ExpectField("the bits after it are not", stored, mc_member::kReserved1, 0);
}

CONFORMANCE_TEST(sa_proxy, cannot_be_claimed, Verifies(req::kProxyJoin), Needs(Role::kSa)) {
  CreateGroup(test.host(0));
  Host& host = test.host(1);
  const Record own = Membership(TestMgid(), host.gid());
  Given({req::kGroupJoined, "the port joins"},
        host.sa().Set(own.With(mc_member::kProxyJoin, 1).WithReservedBitsSet()));
  ExpectField("ProxyJoin is clear", StoredMembership(host, host), mc_member::kProxyJoin, 0);
  ExpectStatus("another port cannot remove it", test.host(0).sa().Delete(own),
               Status::kRequestInvalid);
}

CONFORMANCE_TEST(sa_proxy, own_join_is_protected, Verifies(req::kProxyJoin), Needs(Role::kSa)) {
  Host& owner = test.host(0);
  CreateGroup(owner);
  const SaClient other = test.host(1).sa();
  ExpectStatus("another port cannot add to it",
               other.Set(Membership(TestMgid(), owner.gid(), kNonMember)), Status::kRequestInvalid);
  ExpectStatus("another port cannot remove it", other.Delete(Membership(TestMgid(), owner.gid())),
               Status::kRequestInvalid);
  ExpectMembers("it stays as it was", owner, TestMgid(), {{owner.gid(), kFullMember}});
}

// Any LID of a port is that port.
CONFORMANCE_TEST(sa_proxy, other_lid_is_no_proxy, Verifies(req::kProxyJoin), kOwnSubnet) {
  test.Start({.settings = SmSettings().With(setting::kLmc, 2)});
  CreateGroup(test.host(0));
  Host& host = test.host(1);
  Address address = host.sa().address();
  address.path_bits = 2;
  const Record own = Membership(TestMgid(), host.gid());
  Given({req::kGroupJoined, "the port joins"}, host.sa().At(address).Set(own));
  ExpectStatus("another port cannot remove it", test.host(0).sa().Delete(own),
               Status::kRequestInvalid);
  address.path_bits = 1;
  ExpectOk("a third LID of the port can", host.sa().At(address).Delete(own));
}

CONFORMANCE_TEST(sa_proxy, open_to_the_partition, Verifies(req::kProxyJoin), kOwnSubnet) {
  test.Start(Partitioned());
  Host& proxy = test.host(kRed0);
  Host& member = test.host(kLimitedRed0);
  CreateGroup(proxy, Creation(TestMgid(), proxy.gid(), kRed));
  const auto as = [&](uint8_t state) { return Membership(TestMgid(), member.gid(), state); };
  if (!ExpectOk("a member of the partition can join another", proxy.sa().Set(as(kFullMember))))
    return;

  ExpectStatus("a stranger cannot remove it", test.host(kBlue0).sa().Delete(as(kFullMember)),
               Status::kRequestInvalid);
  ExpectStatus("a stranger cannot add to it", test.host(kBlue0).sa().Set(as(kNonMember)),
               Status::kRequestInvalid);
  ExpectOk("a third member can add to it", test.host(kRed1).sa().Set(as(kNonMember)));
  ExpectOk("a third member can take from it", test.host(kRed1).sa().Delete(as(kFullMember)));
  ExpectOk("the port itself can remove the rest", member.sa().Delete(as(kNonMember)));
  ExpectMembers("the proxy's own stays", proxy, TestMgid(), {{proxy.gid(), kFullMember}});
}

}  // namespace
}  // namespace ibconform::suites
