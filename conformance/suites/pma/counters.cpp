// Requests to a PMA, and what its counters count.
#include "conformance/rigs/agents/device.h"
#include "conformance/spec/requirements/pma.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kAllPortSelect = 1U << 8;
constexpr uint64_t kExtendedCounters = 3U << 9;  // With or without the unicast and multicast ones.
constexpr uint64_t kWordsOfAMad = 72;            // From the LRH to the ICRC.

Record PmaRequest(const Device& device, Method method, const Record& attribute) {
  return device.tester.NewRequest(MadClass::kPerformance, method, attribute.layout().attribute)
      .With(pma::kData, attribute);
}

Reply CallPma(const Device& device, const Record& request, const Layout& answer,
              Duration timeout = kTimeout) {
  const auto arrival = device.tester.Call({.lid = device.port.lid()}, request.bytes(), timeout);
  return arrival ? Reply(*arrival, answer, pma::kData) : Reply();
}

Reply AskPma(const Device& device, Method method, const Record& attribute) {
  return CallPma(device, PmaRequest(device, method, attribute), attribute.layout());
}

// Both attributes of counters start with the same fields.
Record Selecting(const Device& device, const Layout& counters = port_counters::kLayout) {
  return Record(counters).Set(port_counters::kPortSelect, device.link.number());
}

Record ReadCounters(const Device& device, const Layout& counters = port_counters::kLayout) {
  return Given({req::kPmaAnswersGet, "the counters can be read"},
               AskPma(device, Method::kGet, Selecting(device, counters)))
      .record();
}

void RequirePmaCapability(const Device& device, uint64_t any_of, const std::string& name) {
  const Reply info = AskPma(device, Method::kGet, Record(class_port_info::kLayout));
  if (!(Given({req::kPmaAnswersGet, "ClassPortInfo can be read"}, info)
            .record()
            .Get(class_port_info::kCapabilityMask) &
        any_of)) {
    NotApplicable("the PMA does not advertise " + name);
  }
}

void RequireCounters(const Device& device, const Layout& counters) {
  if (&counters == &extended_counters::kLayout) {
    RequirePmaCapability(device, kExtendedCounters, "extended counters");
  }
}

DEVICE_TEST(pma_get, class_port_info, Verifies(req::kPmaAnswersGet), Needs(Role::kPma)) {
  const Reply reply = AskPma(device, Method::kGet, Record(class_port_info::kLayout));
  if (!ExpectOk("it is answered", reply)) return;
  ExpectField("the base version is 1", reply.record(), class_port_info::kBaseVersion, 1);
  ExpectField("the class version is 1", reply.record(), class_port_info::kClassVersion, 1);
}

void CheckCountersGet(const Device& device, const Layout& counters) {
  RequireCounters(device, counters);
  const Record asked = Selecting(device, counters);
  const Reply reply = AskPma(device, Method::kGet, asked);
  if (!ExpectOk({req::kPmaAnswersGet, "it is answered"}, reply)) return;
  ExpectFields({req::kPmaAnswersGet, "the port is the one asked for"}, reply.record(), asked,
               {port_counters::kPortSelect});
  const Record odd = PmaRequest(device, Method::kGet, asked.WithReservedBitsSet());
  ExpectOk({req::kPmaReservedBits, "reserved bits are ignored"},
           CallPma(device, odd.WithReservedBitsSet(), counters));
  Expect({req::kPmaReservedBits, "reserved bits are zero"},
         reply.record().IsZero(port_counters::kReserved1));
}

// Other traffic may add to the counts, so these are lower bounds unless the fabric is ours.
void CheckTraffic(const Device& device, const Layout& counters, bool exact) {
  constexpr uint64_t kRequests = 20;
  if (!device.has_one_way()) NotApplicable("the requests need not pass this port");
  RequireCounters(device, counters);
  if (exact) device.subnet.AwaitQuiet();
  const Record before = ReadCounters(device, counters);
  for (unsigned i = 1; i < kRequests; ++i) ReadCounters(device, counters);
  const Record after = ReadCounters(device, counters);
  for (const Field& field : counters.fields) {
    const bool is_data = field.name == "PortXmitData" || field.name == "PortRcvData";
    if (!is_data && field.name != "PortXmitPkts" && field.name != "PortRcvPkts") continue;
    if (after.SameIn(after.WithOnes(field), field)) NotApplicable("a counter is at its maximum");
    const uint64_t expected = kRequests * (is_data ? kWordsOfAMad : 1);
    const uint64_t counted = after.Get(field) - before.Get(field);
    ExpectEqual(std::string(field.name) + " counts the traffic",
                exact ? counted : std::min(counted, expected), expected);
  }
}

DERIVED_TESTS(pma_attributes) {
  for (const Layout* counters : {&port_counters::kLayout, &extended_counters::kLayout}) {
    const std::string name(counters->name);
    DeriveForDevices("pma_get", name, Verifies(req::kPmaAnswersGet, req::kPmaReservedBits),
                     Needs(Role::kPma),
                     [=](Device& device) { CheckCountersGet(device, *counters); });
    DeriveForDevices("pma_traffic", name, Verifies(req::kPmaCountsTraffic), Needs(Role::kPma),
                     [=](Device& device) { CheckTraffic(device, *counters, false); });
    DeriveForDevices("pma_traffic", name + "_exactly", Verifies(req::kPmaCountsTraffic),
                     Needs(Role::kPma, Ability::kFabricControl),
                     [=](Device& device) { CheckTraffic(device, *counters, true); });
  }
}

DEVICE_TEST(pma_unsupported, requests, Verifies(req::kPmaRefusesUnsupported), Needs(Role::kPma)) {
  const auto changed = [&](const Field& field, uint64_t value, Duration timeout) {
    const Record request = PmaRequest(device, Method::kGet, Selecting(device));
    return CallPma(device, request.With(field, value), port_counters::kLayout, timeout);
  };
  ExpectStatus("an unknown attribute is refused", changed(mad::kAttribute, 0x0FED, kTimeout),
               Status::kUnsupportedAttribute);
  const Record no_port =
      Selecting(device).With(port_counters::kPortSelect, device.port.node().port_count() + 1);
  ExpectStatus("a port past the last is refused", AskPma(device, Method::kGet, no_port),
               Status::kInvalidField);
  // The GSI may drop these before the agent sees them, or answer that nobody took them.
  if (const Reply reply = changed(mad::kClassVersion, 9, kQuietTime); reply.answered()) {
    ExpectStatus("the version is refused", reply,
                 {Status::kBadVersion, Status::kUnsupportedAttribute});
  }
  if (const Reply reply = changed(mad::kMethod, 0x12, kQuietTime); reply.answered()) {
    ExpectStatus("the method is refused", reply,
                 {Status::kUnsupportedMethod, Status::kUnsupportedAttribute});
  }
}

DEVICE_TEST(pma_clear, only_a_set_clears, Verifies(req::kPmaClearsSelected),
            Needs(Role::kPma, Ability::kDeviceChanges)) {
  const Record clear = Selecting(device).With(port_counters::kCounterSelect, 1U << 15);
  for (int i = 0; i < 20; ++i) ReadCounters(device);
  const Record before = ReadCounters(device);
  const auto kept = [&](const Field& field) {
    return ReadCounters(device).Get(field) >= before.Get(field);
  };
  ExpectOk("the Get succeeds", AskPma(device, Method::kGet, clear));
  Expect("a Get clears nothing", kept(port_counters::kPortRcvPkts));
  ExpectOk("the Set succeeds", AskPma(device, Method::kSet, clear));
  Expect("PortRcvPkts starts again", !kept(port_counters::kPortRcvPkts));
  Expect("PortXmitPkts goes on", kept(port_counters::kPortXmitPkts));
}

void Preset(Port& port, uint64_t value) {
  for (size_t i = 0; i < fabric::kCounterCount; ++i) {
    port.SetCounter(static_cast<fabric::Counter>(i), value);
  }
}

// The counters that CounterSelect names, from bit 0 up.
std::vector<Field> SelectableIn(const Layout& layout) {
  std::vector<Field> fields;
  for (const Field& field : layout.fields.subspan(3)) {
    if (field.reserved() || field.name == "CounterSelect2" || field.name == "QP1Dropped") continue;
    if (fields.size() < 16) fields.push_back(field);
  }
  return fields;
}

// Works on a port without a cable, whose counters stand still.
void CheckClearing(Scenario& test, const Layout& counters, unsigned bit) {
  const Device device(test, DeviceKind::kSwitch);
  Port& idle = device.port.node().port(device.port.node().port_count());
  Given("the last port has no cable", !idle.peer());
  Preset(idle, 5);
  const Record asked = Record(counters).Set(port_counters::kPortSelect, idle.number());
  const Record before =
      Given({req::kPmaAnswersGet, "the counters can be read"}, AskPma(device, Method::kGet, asked))
          .record();
  ExpectOk("the Set succeeds",
           AskPma(device, Method::kSet, asked.With(port_counters::kCounterSelect, 1U << bit)));
  const Field field = SelectableIn(counters)[bit];
  ExpectField("the counter had counted", before, field, 5);
  ExpectRecord("just that counter is cleared", AskPma(device, Method::kGet, asked).record(),
               before.With(field, 0));
}

DERIVED_TESTS(pma_clear) {
  for (const Layout* counters : {&port_counters::kLayout, &extended_counters::kLayout}) {
    const std::vector<Field> fields = SelectableIn(*counters);
    const std::string prefix = counters == &port_counters::kLayout ? "" : "extended_";
    for (unsigned bit = 0; bit < fields.size(); ++bit) {
      DeriveTest("pma_clear", prefix + std::string(fields[bit].name),
                 Verifies(req::kPmaClearsSelected), Needs(Role::kPma, Ability::kFabricControl),
                 [=](Scenario& test) { CheckClearing(test, *counters, bit); });
    }
  }
}

DEVICE_TEST(pma_traffic, counters_saturate, Verifies(req::kPmaSaturates),
            Needs(Role::kPma, Ability::kFabricControl)) {
  Preset(device.link, uint64_t{1} << 32);
  const Record counters = ReadCounters(device);
  for (const Field& field : SelectableIn(port_counters::kLayout)) {
    ExpectFields("the counter is at its maximum", counters, counters.WithOnes(field), {field});
  }
}

CONFORMANCE_TEST(pma_get, all_ports, Verifies(req::kPmaAllPorts),
                 Needs(Role::kPma, Ability::kFabricControl)) {
  const Device device(test, DeviceKind::kSwitch);
  RequirePmaCapability(device, kAllPortSelect, "AllPortSelect");
  Preset(device.port.node().port(1), 3);
  Preset(device.port.node().port(device.port.node().port_count()), 4);
  const Reply reply =
      AskPma(device, Method::kGet, Selecting(device).With(port_counters::kPortSelect, 0xFF));
  if (!ExpectOk("it is answered", reply)) return;
  ExpectField("the ports are summed", reply.record(), port_counters::kSymbolErrorCounter, 7);
}

}  // namespace
}  // namespace ibconform::suites
