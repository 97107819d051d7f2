// A master is handed another's part of the subnet while it is in the middle of a sweep.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"

namespace ibconform::suites {
namespace {

bool ReregistersSince(const Subnet& subnet, const Port& port, Instant since) {
  return std::ranges::any_of(subnet.wire().arrived(), [&](const Frame& frame) {
    return frame.at >= since && frame.port == &port && smp_kind::kSetPortInfo.Fits(frame.packet) &&
           Read(Slice(frame.packet.payload(), smp::kData), port_info::kClientReregister) != 0;
  });
}

// The other was a standby when the sweep began. Clients may have registered with it since.
void HandOverMidSweep(Scenario& test, const SmpKind& step) {
  Subnet& subnet = test.Start({TwoSwitches(4), Patient()});
  OtherSm other(subnet.host(0), 0, SmState::kStandby);
  subnet.AwaitQuiet();
  Node& rebooted = subnet.port("switch1").node();
  subnet.control().Reboot(rebooted);
  const HeldSmp held(subnet, rebooted, step);
  held.Await();

  const Instant start = subnet.now();
  other.state = SmState::kMaster;
  const Reply reply = other.Command(subnet.sm_port(), SmCommand::kHandover);
  other.state = SmState::kStandby;
  if (!reply.ok()) NotApplicable("this SM takes no handover while it sweeps");
  held.AwaitRelease();
  Expect("a port that the sweep had no reason to touch is told to reregister",
         subnet.Poll([&] { return ReregistersSince(subnet, subnet.port("host2"), start); }));
}

DERIVED_TESTS(handovers_to_a_busy_master) {
  for (const SmpKind* step :
       {&smp_kind::kGetNodeInfo, &smp_kind::kSetRoutes, &smp_kind::kActivate}) {
    DeriveTest("sm_reregister", fmt::format("after_a_handover_at_{}", step->name),
               Verifies(req::kClientsReregister), SeveralSms(),
               [step](Scenario& test) { HandOverMidSweep(test, *step); });
  }
}

}  // namespace
}  // namespace ibconform::suites
