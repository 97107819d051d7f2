// The SA's ClassPortInfo, held against what the SA really does.
#include <algorithm>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Verifies Advertising() { return Verifies(req::kSaClassPortInfo, req::kSaAdvertises); }

void ExpectAdvertisedIf(bool works, Host& host, const SaFeature& feature) {
  const bool advertised = Advertises(host, feature);
  Expect({req::kSaClassPortInfo, "if advertised, it works"}, works || !advertised);
  Expect({req::kSaAdvertises, "if it works, it is advertised"}, advertised || !works);
}

CONFORMANCE_TEST(sa_features, versions, Verifies(req::kSaClassPortInfo), Needs(Role::kSa)) {
  const Reply reply = test.host(0).sa().Get(Record(class_port_info::kLayout));
  if (!ExpectOk("it is given", reply)) return;
  ExpectField("the base version is 1", reply.record(), class_port_info::kBaseVersion, 1);
  ExpectField("the class version is 2", reply.record(), class_port_info::kClassVersion, 2);
}

// Only the redirect status gives these fields a meaning, so zeros will do too.
CONFORMANCE_TEST(sa_features, redirects_nowhere_else, Verifies(req::kSaNamesItself),
                 Needs(Role::kSa)) {
  const Record info = Given({req::kSaClassPortInfo, "it is given"},
                            test.host(0).sa().Get(Record(class_port_info::kLayout)))
                          .record();
  ExpectThat("the QP is none or QP1", info.Get(class_port_info::kRedirectQp), AnyOf(0U, 1U));
  ExpectThat("the Q_Key is none or the well-known one", info.Get(class_port_info::kRedirectQKey),
             AnyOf(0U, kGsiQKey));
}

CONFORMANCE_TEST(sa_features, request_does_not_leak, Verifies(req::kSaReservedIgnored),
                 Needs(Role::kSa)) {
  const SaClient sa = test.host(0).sa();
  Record noisy(class_port_info::kLayout);
  for (const Field& field : class_port_info::kFields) noisy = noisy.WithOnes(field);
  const Record plain =
      Given({req::kSaClassPortInfo, "it is given"}, sa.Get(Record(class_port_info::kLayout)))
          .record();
  ExpectTable("the request's data does not change it", sa.Get(noisy), {plain});
}

// With bit 31 of the modifier, a port matches if it has all capabilities that the query names.
bool MatchesBitwise(Scenario& test, const Field& mask) {
  const SaClient sa = test.host(0).sa();
  const Field field = Inside(port_record::kInfo, mask);
  const Records table = TableOf(sa, Record(port_record::kLayout));
  std::vector<uint64_t> wanted{0};
  for (unsigned bit = 0; bit < field.width; ++bit) {
    wanted.insert(wanted.end(), {Mask(bit), Mask(bit) | Mask((bit + 1) % field.width)});
  }
  return std::ranges::all_of(wanted, [&](uint64_t bits) {
    const Record request =
        sa.Request(Method::kGetTable, Record(port_record::kLayout).Set(field, bits));
    const Reply reply = sa.Call(request.With(mad::kModifier, Mask(31)), port_record::kLayout);
    const Records expected =
        Where(table, [&](const Record& record) { return (record.Get(field) & bits) == bits; });
    return reply.ok() && std::ranges::is_permutation(reply.records(), expected);
  });
}

CONFORMANCE_TEST(sa_features, capability_mask_match, Advertising(), Needs(Role::kSa)) {
  ExpectAdvertisedIf(MatchesBitwise(test, port_info::kCapabilityMask), test.host(0),
                     sa_feature::kCapabilityMatch);
}

CONFORMANCE_TEST(sa_features, capability_mask2_match, Advertising(), kOwnSubnet) {
  test.Start({.prepare = [](Fabric& fabric) {
    for (const auto& [name, bits] : {std::pair{"host0", 0x0030}, std::pair{"host1", 0x0420}}) {
      Port& port = fabric.FindEndPort(name);
      port.Set(port_info::kCapabilityMask,
               port.Get(port_info::kCapabilityMask) | capability::kCapabilityMask2);
      port.Set(port_info::kCapabilityMask2, bits);
    }
  }});
  ExpectAdvertisedIf(MatchesBitwise(test, port_info::kCapabilityMask2), test.host(0),
                     sa_feature::kCapability2Match);
}

CONFORMANCE_TEST(sa_features, multicast, Advertising(), Needs(Role::kSa)) {
  Host& host = test.host(0);
  ExpectAdvertisedIf(host.sa().Set(Creation(TestMgid(), host.gid())).ok(), host,
                     sa_feature::kMulticast);
}

CONFORMANCE_TEST(sa_features, send_only_full_member, Advertising(), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record creation =
      Creation(TestMgid(), host.gid()).With(mc_member::kJoinState, kSendOnlyFullMember);
  ExpectAdvertisedIf(host.sa().Set(creation).ok(), host, sa_feature::kSendOnlyFullMember);
}

CONFORMANCE_TEST(sa_features, multipath, Advertising(), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Reply reply = AskByMultiPath(host.sa(), PathQuery(host.port(), test.host(1).port()));
  ExpectAdvertisedIf(!reply.records().empty(), host, sa_feature::kMultiPath);
}

CONFORMANCE_TEST(sa_features, alias_guids, Advertising(), Needs(Role::kSa)) {
  Host& host = test.host(0);
  if (host.port().Get(port_info::kGuidCap) < 2) NotApplicable("the port has no room for an alias");
  const Record alias = Record(guid_record::kLayout)
                           .Set(guid_record::kLid, host.lid())
                           .Set(guid_record::kBlock, 0)
                           .Set(Inside(guid_record::kTable, guid_info::kGuids[1]), 0);
  ExpectAdvertisedIf(host.sa().Set(alias).ok(), host, sa_feature::kAliasGuids);
}

CONFORMANCE_TEST(sa_features, multicast_services, Advertising(), Needs(Role::kSa)) {
  Host& host = test.host(0);
  CreateGroup(host);
  ExpectAdvertisedIf(host.sa().Set(Service(TestMgid())).ok(), host, sa_feature::kMulticastServices);
}

CONFORMANCE_TEST(sa_features, extended_speeds, Advertising(), kOwnSubnet) {
  Subnet& subnet = test.Start(Varied());
  const Reply reply = test.host(0).sa().Get(PathQuery(subnet.port("edr0"), subnet.port("edr1")));
  const uint64_t rate =
      Given({req::kPathEnds, "a path is given"}, reply).record().Get(path_record::kRate);
  ExpectAdvertisedIf(MegabitsOfRateCode(rate) == 100'000, test.host(0),
                     sa_feature::kExtendedSpeeds);
}

}  // namespace
}  // namespace ibconform::suites
