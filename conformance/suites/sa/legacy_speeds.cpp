// A port at an extended speed may have anything in its old speed fields.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sa_records, extended_speed_port_that_shows_sdr, Verifies(req::kLegacySpeeds),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  constexpr uint64_t kSdr = 1;
  constexpr uint64_t kQdr = 4;
  static constexpr std::array kSpeeds{port_info::kLinkSpeedSupported, port_info::kLinkSpeedActive,
                                      port_info::kLinkSpeedEnabled};
  SubnetPlan plan = Varied();
  plan.prepare = [varied = plan.prepare](Fabric& fabric) {
    if (varied) varied(fabric);
    for (const Field& speed : kSpeeds) fabric.FindEndPort("edr1").Set(speed, kSdr);
  };
  const Port& port = test.Start(plan).port("edr1");
  Require(test.host(0), sa_feature::kExtendedSpeeds);
  const Record query = Record(port_record::kLayout).Set(port_record::kLid, port.lid());
  const Record info =
      Given({req::kRecordsAreTrue, "the record is given"}, test.host(0).sa().Get(query))
          .record()
          .Part(port_record::kInfo);
  for (const Field& speed : kSpeeds)
    Expect("a plain query shows QDR", info.Get(speed) & kQdr, std::string(speed.name));
}

}  // namespace
}  // namespace ibconform::suites
