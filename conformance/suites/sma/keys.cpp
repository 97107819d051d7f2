// M_Key protection and its lease.
#include "conformance/rigs/agents/device.h"
#include "conformance/spec/requirements/sma.h"

namespace ibconform::suites {
namespace {

// Gives the port a key, and returns a client that knows it. Its traps go to the tester, because a
// TrapRepress from an SM that lacks the key would be one more violation.
SmpClient Protect(const Device& device, const Saved& saved, unsigned level, unsigned lease = 0) {
  Given("the port has no M_Key", saved.record().IsZero(port_info::kMKey));
  Given({req::kSmaKeepsSettings, "the key can be set"},
        device.smp.Set(saved.record()
                           .With(port_info::kMasterSmLid, device.tester.lid())
                           .With(port_info::kMKey, Saved::kTestMKey)
                           .With(port_info::kMKeyProtectBits, level)
                           .With(port_info::kMKeyLeasePeriod, lease)));
  return device.smp.WithMKey(Saved::kTestMKey);
}

Reply TryWithoutKey(const Device& device, Method method, const Record& attribute) {
  const SmpClient stranger = device.smp.WithMKey(Saved::kTestMKey ^ 1);
  return stranger.Try(stranger.Request(method, attribute), attribute.layout());
}

void CheckLevel(const Device& device, unsigned level) {
  const Saved saved(device, port_info::kLayout);
  const SmpClient owner = Protect(device, saved, level);
  const Reply get = TryWithoutKey(device, Method::kGet, saved.record());
  if (level >= 2) {
    Expect({req::kSmaMKey, "a Get with a wrong key is dropped"}, !get.answered());
  } else if (ExpectOk({req::kSmaMKey, "a Get with a wrong key is answered"}, get)) {
    ExpectField({req::kSmaMKey, "only level 0 shows the key"}, get.record(), port_info::kMKey,
                level == 0 ? Saved::kTestMKey : 0);
  }
  Expect({req::kSmaMKey, "a Set with a wrong key is dropped"},
         !TryWithoutKey(device, Method::kSet, saved.record()).answered());

  const Reply after = owner.Get(port_info::kLayout);
  if (!ExpectOk({req::kSmaMKey, "the right key is accepted"}, after)) return;
  ExpectField({req::kSmaMKey, "the owner sees the key, unchanged"}, after.record(),
              port_info::kMKey, Saved::kTestMKey);
  ExpectThat({req::kSmaCountsViolations, "what was dropped is counted"},
             after.record().Get(port_info::kMKeyViolations),
             Ge(saved.record().Get(port_info::kMKeyViolations) + (level >= 2 ? 2 : 1)));
}

DERIVED_TESTS(sma_mkey) {
  for (unsigned level = 0; level < 4; ++level) {
    DeriveForDevices("sma_mkey", "level_" + std::to_string(level),
                     Verifies(req::kSmaMKey, req::kSmaCountsViolations), ChangesDevice(),
                     [level](Device& device) { CheckLevel(device, level); });
  }
}

DEVICE_TEST(sma_mkey, zero_accepts_any_key, Verifies(req::kSmaMKey), ChangesDevice()) {
  const Saved saved(device, port_info::kLayout);
  Given({req::kSmaKeepsSettings, "the level can be set"},
        device.smp.Set(saved.record().With(port_info::kMKeyProtectBits, 2)));
  ExpectOk("a Set with some key succeeds", device.smp.WithMKey(77).Set(saved.record()));
}

// Makes a violation, and returns whether the port is still protected two seconds later.
bool StaysProtected(const Device& device, unsigned lease, bool owner_shows_up) {
  const Saved saved(device, port_info::kLayout);
  const SmpClient owner = Protect(device, saved, 2, lease);
  Given({req::kSmaMKey, "a wrong key is dropped"},
        !TryWithoutKey(device, Method::kGet, saved.record()).answered());
  if (owner_shows_up)
    Given({req::kSmaMKey, "the right key is accepted"}, owner.Get(port_info::kLayout));
  device.subnet.Watch(2s);
  return !TryWithoutKey(device, Method::kGet, saved.record()).answered();
}

DEVICE_TEST(sma_mkey, lease, Verifies(req::kSmaMKeyLease), ChangesDevice()) {
  Expect("a period of 0 never runs out", StaysProtected(device, 0, false));
  Expect("the right key ends the countdown", StaysProtected(device, 1, true));
  Expect("protection ends with the lease", !StaysProtected(device, 1, false));
}

}  // namespace
}  // namespace ibconform::suites
