// What a group of a partitions.conf gets that the file does not state.
#include "conformance/spec/requirements/configured_groups.h"

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sm_partition_file, lifetime_and_hop_limit_of_a_group,
                 Verifies(req::kConfiguredGroupsFit), Needs(Role::kSm, Role::kSa)) {
  constexpr uint64_t kSubnetTimeout = 14;
  constexpr Gid kSiteLocal{0xFF15'0000'0000'0000, Guid(1)};
  test.Start({.settings = SmSettings()
                              .With(setting::kSubnetTimeout, kSubnetTimeout)
                              .With(setting::kPartitions,
                                    "Default=0x7fff:\nmgid=ff12::1, scope=5\nALL=full;")});
  Require(test.host(0), sa_feature::kMulticast);
  const Record group =
      Given("the group exists", test.host(0).sa().Get(OfGroup(kSiteLocal))).record();
  ExpectField("its packets live as long as the subnet's", group, mc_member::kLifeTime,
              kSubnetTimeout);
  Expect("they may pass routers", group.Get(mc_member::kHopLimit) > 1);
}

}  // namespace
}  // namespace ibconform::suites
