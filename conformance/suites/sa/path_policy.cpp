// Paths that depend on how the SM is set up.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

void ExpectDroppedSlsAvoided(Scenario& test, PathAsker ask, const fabric::Topology& topology,
                             const char* to) {
  test.Start({.topology = topology,
              .settings = SmSettings()
                              .With(setting::kQos, 1)
                              .With(setting::kSlToVl, "0,15,1,1,0,0,0,0,15,0,0,0,0,0,0,15")});
  Host& host = test.host(0);
  Given("the port drops SL 1", host.port().VlOf(1) == kManagementVl);
  const Record query = PathQuery(host.port(), test.subnet().port(to));
  for (uint8_t sl = 0; sl < 16; ++sl) {
    const bool dropped = host.port().VlOf(sl) == kManagementVl;
    Expect(fmt::format("SL {} has {} path", sl, dropped ? "no" : "a"),
           ask(host.sa(), query.With(path_record::kSl, sl)).records().empty() == dropped);
  }
}

PATH_TEST(dropped_sls, Verifies(req::kPathHasLane), kOwnSubnet) {
  ExpectDroppedSlsAvoided(test, ask, TwoSwitches(2), "host1");
}

// Only the source's own map can drop them here.
PATH_TEST(dropped_sls_without_a_switch, Verifies(req::kPathHasLane), kOwnSubnet) {
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  topology.Connect(sm, topology.AddHost("host"));
  ExpectDroppedSlsAvoided(test, ask, topology, "sm");
}

CONFORMANCE_TEST(sa_path, through_a_router, Verifies(req::kPathThroughRouter), kOwnSubnet) {
  const Gid remote{0xFEC0'0000'0000'7777, Guid(0x0200'1BC0'0000'0001)};
  Subnet& subnet = test.Start(
      Varied(SmSettings().With(setting::kRoutedPrefix, fmt::format("{:#x}", remote.prefix))));
  Host& host = test.host(0);
  const Record query = PathQuery(host.port(), host.port()).With(path_record::kDgid, remote);
  ExpectNothingFound("another prefix has no path",
                     host.sa().Get(query.WithBitFlipped(path_record::kDgid, 64)));

  const Reply reply = host.sa().Get(query);
  if (!ExpectOk("the routed prefix has one", reply)) return;
  ExpectField("it keeps the GID", reply.record(), path_record::kDgid, remote);
  ExpectField("it leads to the router", reply.record(), path_record::kDlid,
              subnet.port("router").lid());
  Expect("its packets may leave the subnet", reply.record().Get(path_record::kHopLimit) > 1);
}

}  // namespace
}  // namespace ibconform::suites
