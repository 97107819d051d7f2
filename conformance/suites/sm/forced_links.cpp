// Links that an operator holds below what they could do.
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/policies.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

struct ForcedLink {
  const char* name;
  const Setting& setting;
  uint64_t enabled;  // As PortInfo codes it.
  LinkRate capable;
  LinkRate forced;
};

const std::vector<ForcedLink> kForcedLinks{
    {"width_1x", setting::kLinkWidths, 1, {Width::k4x, Speed::kQdr}, {Width::k1x, Speed::kQdr}},
    {"width_4x", setting::kLinkWidths, 3, {Width::k12x, Speed::kDdr}, {Width::k4x, Speed::kDdr}},
    {"sdr", setting::kLinkSpeeds, 1, {Width::k4x, Speed::kQdr}, {Width::k4x, Speed::kSdr}},
    {"ddr", setting::kLinkSpeeds, 3, {Width::k4x, Speed::kQdr}, {Width::k4x, Speed::kDdr}},
    {"fdr", setting::kExtendedSpeeds, 1, {Width::k4x, Speed::kEdr}, {Width::k4x, Speed::kFdr}},
    {"no_extended_speed",
     setting::kExtendedSpeeds,
     30,
     {Width::k4x, Speed::kEdr},
     {Width::k4x, Speed::kQdr}},
};

// What an SM has enabled takes effect only when the link trains again.
void ExpectForced(Scenario& test, const ForcedLink& row) {
  Subnet& subnet =
      test.Start({Star(4, {1, 2, 3}, row.capable), SmSettings().With(row.setting, row.enabled)});
  Port& port = subnet.port("host0");
  subnet.control().LinkDown(port);
  subnet.control().LinkUp(port);
  ExpectInOrder(subnet);
  if (!ExpectEqual({req::kLinksAreForced, "the link trains to the forced rate"},
                   MegabitsOf(port.rate()), MegabitsOf(row.forced)))
    return;
  const Record query = Record(path_record::kLayout)
                           .Set(path_record::kSgid, subnet.host(1).gid())
                           .Set(path_record::kDgid, port.gid());
  Expect({req::kPathHolds, "paths are no faster than the link has become"}, subnet.Poll([&] {
    const std::vector<Record> paths = subnet.host(1).sa().Get(query).records();
    return !paths.empty() &&
           MegabitsOfRateCode(paths[0].Get(path_record::kRate)) <= MegabitsOf(row.forced);
  }));
}

DERIVED_TESTS(forced_links) {
  for (const ForcedLink& row : kForcedLinks) {
    DeriveTest("sm_forced", row.name, InOrderAnd({&req::kLinksAreForced, &req::kPathHolds}),
               Needs(Role::kSm, Role::kSa, Ability::kFabricControl),
               [&row](Scenario& test) { ExpectForced(test, row); });
  }
}

CONFORMANCE_TEST(sm_forced, two_vls, InOrderAnd({&req::kLinksAreForced}), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), SmSettings().With(setting::kMostVls, 2)});
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf2", 8));
  ExpectInOrder(subnet);
  for (const Port* port : ManagedSubnet(subnet.sm_port()).linked_ports)
    ExpectThat({req::kLinksAreForced, "no link uses more VLs"}, port->operational_vls(), Le(2U));
}

}  // namespace
}  // namespace ibconform::suites
