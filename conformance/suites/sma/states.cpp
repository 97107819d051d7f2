// The steps between the states of a port.
#include "conformance/rigs/agents/device.h"
#include "conformance/spec/requirements/sma.h"

namespace ibconform::suites {
namespace {

// No SM runs here, because it would take the port to Active itself.
CONFORMANCE_TEST(sma_states, init_armed_active, Verifies(req::kSmaPortStates),
                 Needs(Role::kSma, Ability::kFabricControl)) {
  test.Start({.start_sm = false});
  const Device device(test, DeviceKind::kHost);
  const Record settings =
      device.Settings(port_info::kLayout).With(port_info::kLid, 7).With(port_info::kMasterSmLid, 1);
  const auto set = [&](PortState state) {
    return device.smp.Set(settings.With(port_info::kPortState, state));
  };
  const auto expect_state = [&](const char* check, PortState state) {
    ExpectField(check, device.Read(port_info::kLayout), port_info::kPortState, state);
  };
  ExpectStatus("Init to Active is refused", set(PortState::kActive), Status::kInvalidField);
  expect_state("the port stays in Init", PortState::kInit);
  ExpectOk("Init to Armed succeeds", set(PortState::kArmed));
  expect_state("the port is Armed", PortState::kArmed);
  device.link.peer()->Set(port_info::kPortState, PortState::kArmed);
  ExpectOk("Armed to Active succeeds", set(PortState::kActive));
  ExpectStatus("Active to Armed is refused", set(PortState::kArmed), Status::kInvalidField);
  expect_state("the port is Active", PortState::kActive);
}

CONFORMANCE_TEST(sma_states, disable_and_enable,
                 Verifies(req::kSmaPortStates, req::kSmaStateChange),
                 Needs(Role::kSma, Ability::kFabricControl)) {
  Subnet& subnet = test.Start({.start_sm = false});
  const Device device(test, DeviceKind::kSwitch);
  const uint8_t number = subnet.sm_port().peer()->number();
  const auto expect_change = [&](const char* check, bool changed) {
    ExpectField({req::kSmaStateChange, check}, device.Read(switch_info::kLayout),
                switch_info::kPortStateChange, changed);
  };
  for (const auto& step : {std::pair(PhysicalState::kDisabled, PortState::kDown),
                           std::pair(PhysicalState::kPolling, PortState::kInit)}) {
    const Record unchanged = device.Settings(switch_info::kLayout);
    Given({req::kSmaKeepsSettings, "SwitchInfo can be set"},
          device.smp.Set(unchanged.With(switch_info::kPortStateChange, 1)));
    expect_change("writing a one clears PortStateChange", false);
    const Record wanted =
        device.Settings(port_info::kLayout, number).With(port_info::kPhysicalState, step.first);
    ExpectOk({req::kSmaPortStates, "the Set succeeds"}, device.smp.Set(wanted, number));
    Expect({req::kSmaPortStates, "the link follows"}, subnet.Poll([&] {
      return device.Read(port_info::kLayout, number).Get<PortState>(port_info::kPortState) ==
             step.second;
    }));
  }
  Given({req::kSmaKeepsSettings, "SwitchInfo can be set"},
        device.smp.Set(device.Settings(switch_info::kLayout)));
  expect_change("a new link sets PortStateChange, and writing a zero leaves it", true);
}

}  // namespace
}  // namespace ibconform::suites
