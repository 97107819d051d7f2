// An SM learns less than it should have: one read is lost, or one trap tells of several changes.
#include <fmt/format.h>

#include "conformance/spec/requirements/convergence.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// A switch is plugged in, with a host on it. In the sweep for that, this request to this node is
// lost with all its repeats.
void LoseRead(Site& site, const char* name, const SmpKind& kind) {
  const Node& node = site.port(name).node();
  const auto tid = std::make_shared<std::optional<uint64_t>>();
  site.fabric().Intercept(
      fabric::Stage::kReachingDestination, [&node, &kind, tid](const Port& port, Packet& packet) {
        if (&port.node() != &node || !kind.Fits(packet)) return fabric::Disposition{};
        *tid = tid->value_or(Read(packet.payload(), mad::kTid));
        return fabric::Disposition{.drop = Read(packet.payload(), mad::kTid) == *tid};
      });
  site.fabric().Connect(SwitchPort(site.subnet(), "extra", 4),
                        SwitchPort(site.subnet(), "leaf2", 8));
  if (!site.subnet().WaitFor([&] { return tid->has_value(); }))
    NotApplicable("this SM's sweep has no such step");
  site.subnet().AwaitSilence(kQuietTime);
}

void DeriveLostReads(const char* what, const char* node,
                     std::initializer_list<const SmpKind*> kinds) {
  for (const SmpKind* kind : kinds) {
    DeriveTest("sm_lost", fmt::format("{}_{}", what, kind->name),
               Verifies(req::kLostRequestIsMadeUp), SiteNeeds(), [node, kind](Scenario& test) {
                 Site site(test);
                 LoseRead(site, node, *kind);
                 site.ExpectInOrder(req::kLostRequestIsMadeUp);
               });
  }
}

DERIVED_TESTS(lost_reads) {
  using namespace smp_kind;  // NOLINT(google-build-using-namespace)
  DeriveLostReads("new_host", "outpost",
                  {&kGetNodeInfo, &kGetDescription, &kGetPortInfo, &kGetPKeys});
  DeriveLostReads("new_switch", "extra",
                  {&kGetNodeInfo, &kGetDescription, &kGetSwitchInfo, &kGetPortInfo, &kGetPKeys});
  DeriveLostReads("known_host", "host1", {&kGetNodeInfo, &kGetPortInfo});
  DeriveLostReads("known_switch", "leaf1", {&kGetNodeInfo, &kGetSwitchInfo, &kGetPortInfo});
}

// A sound host must not be without routes until the next periodic sweep.
CONFORMANCE_TEST(sm_lost, known_host_is_sought_at_once, Verifies(req::kLostRequestIsMadeUp),
                 SiteNeeds()) {
  Site site(test, SmPlace::kHost, SmSettings().With(setting::kSweepSeconds, 600));
  // A switch would tell of what the SM does to the host's link.
  site.fabric().Intercept(fabric::Stage::kLeavingSource, [&](const Port& port, Packet& packet) {
    return fabric::Disposition{.drop = &port == &site.port("leaf1") &&
                                       Frame{{}, &port, packet}.Is(Method::kTrap)};
  });
  LoseRead(site, "host1", smp_kind::kGetNodeInfo);
  site.ExpectInOrder(req::kLostRequestIsMadeUp);
}

// The agent has gathered a new description and one more change into one trap.
void ExpectBothChangesFollowed(Scenario& test, const std::function<Record(Port&, Record)>& change) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kSweepSeconds, 600)});
  subnet.AwaitQuiet();
  Port& port = subnet.port("host1");
  const uint64_t capabilities = port.Get(port_info::kCapabilityMask);
  port.Set(port_info::kCapabilityMask, capabilities & ~capability::kOtherLocalChangesNotice);
  subnet.control().SetDescription(port.node(), "renamed");
  port.Set(port_info::kCapabilityMask, capabilities);

  const Record details = change(port, Record(trap144::kLayout)
                                          .Set(trap144::kLid, port.lid())
                                          .Set(trap144::kOtherLocalChanges, 1)
                                          .Set(trap144::kNodeDescriptionChange, 1));
  Raise(subnet, NoticeFrom(port, Trap::kLocalChanges)
                    .With(notice::kDetails, details.With(trap144::kCapabilityMask,
                                                         port.Get(port_info::kCapabilityMask))));
  ExpectConverged(req::kTrap144IsHeededWhole, subnet.host(0));
}

CONFORMANCE_TEST(sm_lost, description_and_capability, Verifies(req::kTrap144IsHeededWhole),
                 SiteNeeds()) {
  ExpectBothChangesFollowed(test, [](Port& port, const Record& details) {
    port.Set(port_info::kCapabilityMask,
             port.Get(port_info::kCapabilityMask) ^ capability::kCommunicationManagement);
    return details;
  });
}

CONFORMANCE_TEST(sm_lost, description_and_link_speed, Verifies(req::kTrap144IsHeededWhole),
                 SiteNeeds()) {
  ExpectBothChangesFollowed(test, [](Port& port, const Record& details) {
    port.Set(port_info::kLinkSpeedEnabled, 1);
    return details.With(trap144::kLinkSpeedEnabledChange, 1);
  });
}

}  // namespace
}  // namespace ibconform::suites
