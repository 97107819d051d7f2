// The node whose agents a test judges. It is asked from another node, as a real one would be.
#pragma once

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/sma.h"

namespace ibconform::suites {

enum class DeviceKind : uint8_t { kHost, kSwitch, kInfinihost, kLocal };

// Brings the subnet up with an InfiniHost and its driver in the second host.
inline Subnet& StartWithInfinihost(Scenario& test) {
  Subnet& subnet = test.Start({.topology = TwoSwitches(3), .start_sm = false});
  subnet.infinihost(subnet.port("host1"));
  subnet.StartSm(subnet.sm_port());
  subnet.AwaitUp();
  return subnet;
}

inline Needs ChangesDevice() { return Needs(Role::kSma, Ability::kDeviceChanges); }

struct Device {
  // A second host, the switch at the end of the tester's cable, or the tester's own port.
  Device(Scenario& test, DeviceKind kind)
      : subnet(kind == DeviceKind::kInfinihost ? StartWithInfinihost(test) : test.subnet()),
        tester(test.host(0)),
        link(LinkOf(test, kind)),
        port(link.end_port()),
        smp(tester.smp(DirectedRoute::Between(tester.port(), port))) {}

  static Port& LinkOf(Scenario& test, DeviceKind kind) {
    if (kind == DeviceKind::kInfinihost) return test.subnet().port("host1");
    Port& own = test.host(0).port();
    if (kind == DeviceKind::kLocal) return own;
    const Port& chosen =
        kind == DeviceKind::kHost ? test.subnet().remote_host() : test.subnet().remote_switch();
    Port* entry = &own;
    const DirectedRoute route = DirectedRoute::Between(own, chosen);
    for (const uint8_t exit : route.ports()) entry = entry->node().port(exit).peer();
    return *entry;
  }

  // Whether packets that are routed by LID must come and go by `link` too.
  bool has_one_way() const {
    return is_switch() ? link.peer() == &tester.port() : &link != &tester.port();
  }
  bool is_switch() const { return port.node().is_switch(); }

  // Ends the test as inconclusive if the attribute cannot be read.
  Record Read(const Layout& attribute, uint32_t modifier = 0) const {
    return Given({req::kSmaAnswersGet, "the attribute can be read"}, smp.Get(attribute, modifier))
        .record();
  }
  // The same, with the fields that ask for an action set to ask for none.
  Record Settings(const Layout& attribute, uint32_t modifier = 0) const {
    Record record = Read(attribute, modifier);
    if (&attribute == &switch_info::kLayout) record.Set(switch_info::kPortStateChange, 0);
    if (&attribute != &port_info::kLayout) return record;
    return record.Set(port_info::kPortState, 0)
        .Set(port_info::kPhysicalState, 0)
        .Set(port_info::kClientReregister, 0);
  }
  void RequireCapability(uint32_t bits, const std::string& name) const {
    if ((Read(port_info::kLayout).Get(port_info::kCapabilityMask) & bits) != bits) {
      NotApplicable("the port does not advertise " + name);
    }
  }

  void RequireSeveralVls() const {
    if (Read(port_info::kLayout, link.number()).Get(port_info::kVlCap) == 1)
      NotApplicable("the port has one data VL");
  }

  Subnet& subnet;
  Host& tester;
  Port& link;  // The port by which the tester's packets come in.
  Port& port;  // Its end port.
  SmpClient smp;
};

// Writes an attribute back as it was, however the test ends.
class Saved {
 public:
  // The M_Key that the tester gives a port. A port without a key accepts it too.
  static constexpr uint64_t kTestMKey = 0x1BC0FFEE;

  Saved(const Device& device, const Layout& attribute, uint32_t modifier = 0)
      : smp_(device.smp.WithMKey(kTestMKey)),
        modifier_(modifier),
        record_(device.Settings(attribute, modifier)) {}
  Saved(const Saved&) = delete;
  Saved& operator=(const Saved&) = delete;
  ~Saved() {
    try {
      if (smp_.Set(record_, modifier_).ok()) return;
    } catch (...) {  // NOLINT(bugprone-empty-catch): reported below.
    }
    Note(std::string(record_.layout().name) + " could not be restored");
  }

  const Record& record() const { return record_; }

 private:
  SmpClient smp_;
  uint32_t modifier_;
  Record record_;
};

// Registers "NAME_on_host", "NAME_on_switch" and "NAME_on_infinihost"; and "NAME_on_local", if the
// test only reads.
inline void DeriveForDevices(std::string_view group, const std::string& name,
                             const Verifies& verifies, const Needs& needs,
                             const std::function<void(Device&)>& body) {
  using enum DeviceKind;
  for (const auto& [each, suffix] :
       {std::pair(kHost, "_on_host"), std::pair(kSwitch, "_on_switch"),
        std::pair(kInfinihost, "_on_infinihost"), std::pair(kLocal, "_on_local")}) {
    const DeviceKind kind = each;
    if (kind == kLocal && !needs.abilities.empty()) continue;
    DeriveTest(group, name + suffix, verifies, needs, [kind, body](Scenario& test) {
      Device device(test, kind);
      body(device);
    });
  }
}

}  // namespace ibconform::suites

// Defines a test that runs on each kind of device. Its body sees the Device as `device`.
#define DEVICE_TEST(area_topic, name, verifies, needs)                          \
  void area_topic##_##name(Device& device);                                     \
  DERIVED_TESTS(area_topic##_##name) {                                          \
    DeriveForDevices(#area_topic, #name, verifies, needs, area_topic##_##name); \
  }                                                                             \
  void area_topic##_##name(Device& device)
