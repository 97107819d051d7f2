// Links of each width, and links with no known node at their far end.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/spec/requirements/lifetime.h"
#include "conformance/spec/requirements/policies.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/lifetime/long_run.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// A switch declares 2x at port 0 for all its ports.
void ExpectOnlyWidthEnabled(Scenario& test, Width width, unsigned code) {
  Subnet& subnet = test.Start(
      {Star(4, {1, 2, 3}, {width, Speed::kQdr}), SmSettings().With(setting::kLinkWidths, code)});
  ExpectField("a switch's port has just that width enabled", subnet.port("host0").peer()->info(),
              port_info::kLinkWidthEnabled, code);
}

DERIVED_TESTS(single_widths) {
  for (const auto& [width, code] : {std::pair(Width::k2x, 16U), std::pair(Width::k4x, 2U),
                                    std::pair(Width::k8x, 4U), std::pair(Width::k12x, 8U)}) {
    DeriveTest(
        "sm_forced", fmt::format("only_{}x", static_cast<unsigned>(width)),
        Verifies(req::kLinksAreForced), SmOnFabric(),
        [which = width, bit = code](Scenario& test) { ExpectOnlyWidthEnabled(test, which, bit); });
  }
}

// A link that is bad enough for a storm of traps may be too bad for the SM to see across it.
void ExpectDisabledWithoutPeer(Scenario& test, Trap trap) {
  Subnet& subnet = test.Start({Redundant(), SmSettings().With(setting::kDisableNoisyPorts, 1)});
  Port& edge = SwitchPort(subnet, "leaf2", 8);
  subnet.control().Silence(subnet.port("newcomer").node());
  subnet.control().Connect(subnet.port("newcomer"), edge);
  const Record details =
      Record(trap129::kLayout).Set(trap129::kLid, edge.lid()).Set(trap129::kPort, edge.number());
  for (unsigned i = 0; i < 300; ++i) {
    Raise(subnet, NoticeFrom(edge.end_port(), trap).With(notice::kDetails, details));
    subnet.Watch(100ms);
  }
  ExpectField("the switch's port is Disabled", edge.info(), port_info::kPhysicalState,
              PhysicalState::kDisabled);
}

DERIVED_TESTS(storms_without_a_peer) {
  for (const Trap trap : {Trap::kLinkIntegrity, Trap::kBufferOverrun, Trap::kFlowControlWatchdog}) {
    DeriveTest("sm_storm", fmt::format("of_trap_{}_without_a_peer", static_cast<unsigned>(trap)),
               Verifies(req::kNoisyPortsAreDisabled), LongRun(),
               [trap](Scenario& test) { ExpectDisabledWithoutPeer(test, trap); });
  }
}

}  // namespace
}  // namespace ibconform::suites
