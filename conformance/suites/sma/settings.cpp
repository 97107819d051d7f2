// Sets of PortInfo, SwitchInfo and the tables.
#include "conformance/rigs/agents/device.h"
#include "conformance/spec/requirements/sma.h"

namespace ibconform::suites {
namespace {

void CheckKept(const Device& device, const Record& wanted, uint32_t modifier, const Field& field) {
  const Reply reply = device.smp.Set(wanted, modifier);
  if (!ExpectOk("the Set succeeds", reply)) return;
  ExpectFields("the response has the new value", reply.record(), wanted, {field});
  ExpectFields("a Get has the new value", device.Read(wanted.layout(), modifier), wanted, {field});
}

void CheckWritable(const Device& device, const Layout& attribute, uint32_t modifier,
                   const Field& field) {
  const Saved saved(device, attribute, modifier);
  CheckKept(device, saved.record().WithBitFlipped(field), modifier, field);
}

// The agent may refuse the Set, or ignore the field.
void CheckReadOnly(const Device& device, const Layout& attribute, const Field& field) {
  const Saved saved(device, attribute);
  Expect("the Set is answered", device.smp.Set(saved.record().WithBitFlipped(field)).answered());
  ExpectFields("the field is as it was", device.Read(attribute), saved.record(), {field});
}

DERIVED_TESTS(sma_fields) {
  for (const Field& field : {port_info::kGidPrefix, port_info::kMKeyLeasePeriod,
                             port_info::kMasterSmSl, port_info::kSubnetTimeout}) {
    DeriveForDevices(
        "sma_writable", std::string(field.name), Verifies(req::kSmaKeepsSettings), ChangesDevice(),
        [field](Device& device) { CheckWritable(device, port_info::kLayout, 0, field); });
  }
  for (const Field& field :
       {port_info::kCapabilityMask, port_info::kLinkWidthSupported, port_info::kLinkWidthActive,
        port_info::kLinkSpeedSupported, port_info::kLinkSpeedActive, port_info::kVlCap,
        port_info::kVlArbitrationHighCap, port_info::kVlArbitrationLowCap, port_info::kMtuCap,
        port_info::kGuidCap, port_info::kRespTimeValue}) {
    DeriveForDevices("sma_readonly", std::string(field.name), Verifies(req::kSmaReadOnly),
                     ChangesDevice(),
                     [field](Device& device) { CheckReadOnly(device, port_info::kLayout, field); });
  }
  for (const Field& field : {switch_info::kLinearFdbCap, switch_info::kMulticastFdbCap,
                             switch_info::kPartitionEnforcementCap, switch_info::kEnhancedPort0}) {
    DeriveTest("sma_readonly", field.name, Verifies(req::kSmaReadOnly), ChangesDevice(),
               [field](Scenario& test) {
                 CheckReadOnly(Device(test, DeviceKind::kSwitch), switch_info::kLayout, field);
               });
  }
}

DEVICE_TEST(sma_tables, first_guid_is_fixed, Verifies(req::kSmaReadOnly), ChangesDevice()) {
  CheckReadOnly(device, guid_info::kLayout, guid_info::kGuids[0]);
}

CONFORMANCE_TEST(sma_tables, alias_guid, Verifies(req::kSmaKeepsSettings), ChangesDevice()) {
  const Device device(test, DeviceKind::kHost);
  if (device.Read(port_info::kLayout).Get(port_info::kGuidCap) < 2)
    NotApplicable("it has one GUID");
  CheckWritable(device, guid_info::kLayout, 0, guid_info::kGuids[1]);
}

DEVICE_TEST(sma_tables, last_pkey, Verifies(req::kSmaKeepsSettings), ChangesDevice()) {
  const auto last = device.Read(node_info::kLayout).Get<unsigned>(node_info::kPartitionCap) - 1;
  if (last == 0) NotApplicable("the port has room for one P_Key");
  const Saved saved(device, pkey_table::kLayout, last / 32);
  const Field entry = pkey_table::kKeys[last % 32];
  CheckKept(device, saved.record().With(entry, 0xFABC), last / 32, entry);
}

DEVICE_TEST(sma_tables, lanes, Verifies(req::kSmaKeepsSettings), ChangesDevice()) {
  const uint8_t number = device.link.number();
  device.RequireSeveralVls();
  CheckWritable(device, sl_to_vl::kLayout, device.is_switch() ? number : 0, sl_to_vl::kVls[14]);
  CheckWritable(device, vl_arbitration::kLayout, 1U << 16 | number, vl_arbitration::kEntries[0]);
}

DEVICE_TEST(sma_writable, led, Verifies(req::kSmaKeepsSettings), ChangesDevice()) {
  device.RequireCapability(capability::kLedInfo, "an LED");
  CheckWritable(device, led_info::kLayout, 0, led_info::kLedMask);
}

// The last entries are the least likely to be in use.
CONFORMANCE_TEST(sma_tables, last_routes, Verifies(req::kSmaKeepsSettings), ChangesDevice()) {
  const Device device(test, DeviceKind::kSwitch);
  const Record capacities = device.Read(switch_info::kLayout);
  if (const auto count = capacities.Get<unsigned>(switch_info::kLinearFdbCap)) {
    const Saved saved(device, lft::kLayout, (count - 1) / 64);
    const Field entry = lft::kPorts[(count - 1) % 64];
    CheckKept(device, saved.record().With(entry, 1), (count - 1) / 64, entry);
  }
  if (const auto count = capacities.Get<unsigned>(switch_info::kMulticastFdbCap)) {
    const Saved saved(device, mft::kLayout, (count - 1) / 32);
    const Field entry = mft::kPortMasks[(count - 1) % 32];
    CheckKept(device, saved.record().With(entry, 0b10), (count - 1) / 32, entry);
  }
}

struct BadValue {
  const char* name;
  Field field;
  uint64_t value;
};

DERIVED_TESTS(sma_invalid) {
  for (const BadValue& bad : {BadValue{"lid_zero", port_info::kLid, 0},
                              {"lid_multicast", port_info::kLid, kFirstMulticastLid},
                              {"sm_lid_multicast", port_info::kMasterSmLid, kFirstMulticastLid},
                              {"reserved_width", port_info::kLinkWidthEnabled, 0x40},
                              {"reserved_speed", port_info::kLinkSpeedEnabled, 8},
                              {"reserved_mtu", port_info::kNeighborMtu, 6},
                              {"reserved_vls", port_info::kOperationalVls, 6},
                              {"reserved_down_state", port_info::kLinkDownDefaultState, 3},
                              {"state_init", port_info::kPortState, 2},
                              {"reserved_state", port_info::kPortState, 9},
                              {"physical_state_link_up", port_info::kPhysicalState, 5}}) {
    DeriveForDevices("sma_invalid", bad.name, Verifies(req::kSmaChecksValues), ChangesDevice(),
                     [bad](Device& device) {
                       const bool is_address = bad.field.width == 16;
                       const uint32_t number = (is_address ? device.port : device.link).number();
                       const Saved saved(device, port_info::kLayout, number);
                       const Record before = device.Read(port_info::kLayout, number);
                       ExpectStatus(
                           "the value is refused",
                           device.smp.Set(saved.record().With(bad.field, bad.value), number),
                           Status::kInvalidField);
                       ExpectFields("the field is as it was",
                                    device.Read(port_info::kLayout, number), before, {bad.field});
                     });
  }
}

DEVICE_TEST(sma_writable, zero_changes_nothing, Verifies(req::kSmaKeepsSettings), ChangesDevice()) {
  const uint8_t number = device.link.number();
  const Saved saved(device, port_info::kLayout, number);
  const Record before = device.Read(port_info::kLayout, number);
  const std::vector<Field> fields{
      port_info::kLinkWidthEnabled, port_info::kLinkSpeedEnabled, port_info::kLinkDownDefaultState,
      port_info::kOperationalVls,   port_info::kPortState,        port_info::kPhysicalState};
  Record zeros = saved.record();
  for (const Field& field : fields) zeros.Set(field, 0);
  ExpectOk("the Set succeeds", device.smp.Set(zeros, number));
  ExpectFields("all is as it was", device.Read(port_info::kLayout, number), before, fields);
}

CONFORMANCE_TEST(sma_writable, client_reregister_is_echoed, Verifies(req::kSmaEchoesReregister),
                 ChangesDevice()) {
  const Device device(test, DeviceKind::kHost);
  device.RequireCapability(capability::kClientReregister, "ClientReregister");
  for (const unsigned bit : {1, 0}) {
    const Record wanted =
        device.Settings(port_info::kLayout).With(port_info::kClientReregister, bit);
    ExpectField(
        "the bit is echoed",
        Given({req::kSmaKeepsSettings, "the Set succeeds"}, device.smp.Set(wanted)).record(),
        port_info::kClientReregister, bit);
  }
}

}  // namespace
}  // namespace ibconform::suites
