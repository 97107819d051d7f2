// What a sweep sets whatever it finds, what it leaves alone, and how often there is one.
#include "conformance/spec/requirements/sweeps.h"

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// Two ports that are alike but for what an earlier SM has left in one field.
struct Leftover {
  Field field;
  uint64_t one;
  uint64_t other;
  bool on_switch;
};

const std::vector<Leftover> kLeftovers{
    {port_info::kHoqLife, 1, 31, true},         {port_info::kVlStallCount, 1, 2, true},
    {port_info::kLocalPhyErrors, 0, 15, true},  {port_info::kOverrunErrors, 0, 15, true},
    {port_info::kLinkSpeedEnabled, 4, 7, true}, {port_info::kSubnetTimeout, 1, 31, false},
    {port_info::kMasterSmSl, 1, 2, false},      {port_info::kMKeyLeasePeriod, 1, 999, false},
    {port_info::kLinkWidthEnabled, 2, 3, true},
};

void ReplacesLeftover(Scenario& test, const Leftover& row) {
  const auto port_at = [&](const Fabric& fabric, const char* host) -> Port& {
    return row.on_switch ? *fabric.FindEndPort(host).peer() : fabric.FindEndPort(host);
  };
  Subnet& subnet = test.Start({.prepare = [&](Fabric& fabric) {
    port_at(fabric, "host0").Set(row.field, row.one);
    port_at(fabric, "host1").Set(row.field, row.other);
  }});
  ExpectFields("both ports end with one value", port_at(subnet.truth(), "host0").info(),
               port_at(subnet.truth(), "host1").info(), {row.field});
}

DERIVED_TESTS(leftovers) {
  for (const Leftover& row : kLeftovers) {
    DeriveTest("sm_leftover", row.field.name, Verifies(req::kLeftoversAreReplaced), SmOnFabric(),
               [&row](Scenario& test) { ReplacesLeftover(test, row); });
  }
}

CONFORMANCE_TEST(sm_leftover, life_time_of_switch, Verifies(req::kLeftoversAreReplaced),
                 SmOnFabric()) {
  const Subnet& subnet = test.Start({.prepare = [](Fabric& fabric) {
    fabric.FindEndPort("switch0").node().SetSwitchInfo(switch_info::kLifeTimeValue, 1);
    fabric.FindEndPort("switch1").node().SetSwitchInfo(switch_info::kLifeTimeValue, 31);
  }});
  ExpectFields("both switches end with one value", subnet.port("switch0").node().switch_info(),
               subnet.port("switch1").node().switch_info(), {switch_info::kLifeTimeValue});
}

// A host reboots and gets its LID back, so nothing on the other leaves needs to change.
void SparesTheRest(Scenario& test, const Layout& attribute) {
  Subnet& subnet = test.Start({Redundant(), SmSettings().With(setting::kQos, 1)});
  subnet.AwaitQuiet();
  const Instant start = subnet.now();
  subnet.control().Reboot(subnet.port("host2").node());
  Given({req::kPortsAreActive, "the SM sweeps"},
        subnet.WaitFor([&] { return subnet.port("host2").state() == PortState::kActive; }));
  subnet.AwaitQuiet();
  const auto sets = std::ranges::count_if(subnet.wire().arrived(), [&](const Frame& frame) {
    const bool is_far = frame.port == &subnet.port("leaf1") || frame.port == &subnet.port("host1");
    return frame.at >= start && is_far && frame.Is(Method::kSet, attribute);
  });
  ExpectEqual("nodes that are in order get no Set", sets, 0);
}

DERIVED_TESTS(needless_sets) {
  for (const Layout* attribute : {&port_info::kLayout, &pkey_table::kLayout, &lft::kLayout,
                                  &sl_to_vl::kLayout, &vl_arbitration::kLayout}) {
    DeriveTest("sm_sweep", "spares_" + std::string(attribute->name),
               Verifies(req::kOnlyDifferencesAreSet), SmOnFabric(),
               [attribute](Scenario& test) { SparesTheRest(test, *attribute); });
  }
}

// How often the SM asks this switch for its SwitchInfo, as any sweep does.
size_t SweepsWithin(Subnet& subnet, std::string_view name, Duration span) {
  const Instant start = subnet.now();
  subnet.Watch(span);
  return std::ranges::count_if(subnet.wire().arrived(), [&](const Frame& frame) {
    return frame.at >= start && frame.port == &subnet.port(name) &&
           frame.Is(Method::kGet, switch_info::kLayout);
  });
}

size_t IdleSweepsWithin(Scenario& test, unsigned interval, Duration span) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kSweepSeconds, interval)});
  subnet.AwaitQuiet();
  return SweepsWithin(subnet, "switch1", span);
}

CONFORMANCE_TEST(sm_sweep, at_its_interval, Verifies(req::kSweepIntervalIsKept), SmOnFabric()) {
  ExpectThat("there is about one sweep a second", IdleSweepsWithin(test, 1, 3500ms),
             AllOf(Ge(2U), Le(12U)));
}

// One may still be due from the start.
CONFORMANCE_TEST(sm_sweep, none_with_interval_zero, Verifies(req::kSweepIntervalIsKept),
                 SmOnFabric()) {
  ExpectThat("an idle subnet is left alone", IdleSweepsWithin(test, 0, 1500ms), Le(2U));
}

CONFORMANCE_TEST(sm_sweep, pauses_despite_a_silent_node, Verifies(req::kSweepsPause),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  subnet.control().Silence(subnet.port("newcomer").node());
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf2", 8));
  subnet.Watch(2s);
  ExpectThat("there are a few sweeps a second at most", SweepsWithin(subnet, "leaf1", 2s), Le(12U));
}

}  // namespace
}  // namespace ibconform::suites
