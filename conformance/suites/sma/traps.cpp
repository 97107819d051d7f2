// The traps of an SMA. The tester poses as its master SM to get them.
#include "conformance/rigs/agents/device.h"
#include "conformance/spec/requirements/sma.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kTrapTimeout = 15;  // 134 ms.

class TrapCatcher {
 public:
  explicit TrapCatcher(const Device& device) : device_(device), saved_(device, port_info::kLayout) {
    device.RequireCapability(capability::kTrap, "traps");
    settings_ = saved_.record()
                    .With(port_info::kMasterSmLid, device.tester.lid())
                    .With(port_info::kSubnetTimeout, kTrapTimeout);
    Given({req::kSmaKeepsSettings, "the master SM's LID can be set"}, device.smp.Set(settings_));
  }

  void ViolateMKey() const {
    Given({req::kSmaKeepsSettings, "a key can be set"},
          device_.smp.Set(settings_.With(port_info::kMKey, Saved::kTestMKey)));
    const SmpClient stranger = device_.tester.smp(device_.port.lid()).WithMKey(0xBAD);
    device_.tester.Send(stranger.address(), stranger.Request(Method::kSet, settings_));
  }

  std::vector<Arrival> Caught(Trap number) const {
    std::vector<Arrival> traps;
    for (const Arrival& arrival : device_.tester.inbox()) {
      if (arrival.mad.Get<Method>(mad::kMethod) == Method::kTrap &&
          NoticeIn(arrival).Get<Trap>(notice::kTrapNumber) == number) {
        traps.push_back(arrival);
      }
    }
    return traps;
  }

  // Checks what all traps have in common, represses it, and compares these details.
  void ExpectTrap(Trap number, const Record& details, const std::vector<Field>& fields) const {
    const Requirement& rule = number > Trap::kBadMKey ? req::kSmaKeyTraps : req::kSmaTrapContent;
    if (!Expect({rule, "the trap is sent"}, Await(number))) return;
    const Arrival trap = Caught(number).front();
    const Record content = NoticeIn(trap);
    ExpectField({rule, "the notice is generic"}, content, notice::kIsGeneric, 1);
    ExpectField({rule, "the producer is the node's type"}, content, notice::kProducerType,
                device_.port.node().type());
    ExpectField({rule, "the issuer is the port"}, content, notice::kIssuerLid, device_.port.lid());
    ExpectFields({rule, "the details are the event's"},
                 content.Part(notice::kDetails, details.layout()), details, fields);
    Repress(trap);
  }

  bool Await(Trap number) const {
    return device_.subnet.WaitFor([&] { return !Caught(number).empty(); });
  }

  Reply Repress(const Arrival& trap) const {
    return device_.tester.smp(device_.port.lid())
        .Try(trap.mad.With(mad::kMethod, Method::kTrapRepress).With(smp::kMKey, Saved::kTestMKey),
             notice::kLayout);
  }

 private:
  static Record NoticeIn(const Arrival& trap) { return trap.mad.Part(smp::kData, notice::kLayout); }

  const Device& device_;
  Saved saved_;
  Record settings_{port_info::kLayout};
};

DEVICE_TEST(sma_traps, bad_m_key, Verifies(req::kSmaTrapContent, req::kSmaTrapMKey),
            ChangesDevice()) {
  const TrapCatcher catcher(device);
  catcher.ViolateMKey();
  catcher.ExpectTrap(Trap::kBadMKey,
                     Record(trap256::kLayout)
                         .Set(trap256::kLid, device.tester.lid())
                         .Set(trap256::kMethod, Method::kSet)
                         .Set(trap256::kAttribute, port_info::kLayout.attribute)
                         .Set(trap256::kMKey, 0xBAD),
                     {trap256::kLid, trap256::kMethod, trap256::kAttribute, trap256::kMKey});
  for (const Arrival& trap : catcher.Caught(Trap::kBadMKey)) {
    ExpectField({req::kSmaTrapMKey, "the trap does not give the key away"}, trap.mad, smp::kMKey,
                0);
  }
}

DEVICE_TEST(sma_traps, are_lid_routed, Verifies(req::kSmaTrapsByLid), ChangesDevice()) {
  const TrapCatcher catcher(device);
  catcher.ViolateMKey();
  Given({req::kSmaTrapContent, "the trap is sent"}, catcher.Await(Trap::kBadMKey));
  const Arrival trap = catcher.Caught(Trap::kBadMKey).front();
  ExpectField("its class is the LID-routed one", trap.mad, mad::kClass, MadClass::kSubnLidRouted);
  catcher.Repress(trap);
}

// The port has an address and a master, and only its state holds the trap back.
CONFORMANCE_TEST(sma_traps, none_before_active, Verifies(req::kSmaTrapsWhenActive),
                 Needs(Role::kSma, Ability::kFabricControl)) {
  Subnet& subnet = test.Start({.start_sm = false});
  const Device device(test, DeviceKind::kHost);
  const Record settings = device.Settings(port_info::kLayout)
                              .With(port_info::kLid, 7)
                              .With(port_info::kMasterSmLid, 1)
                              .With(port_info::kMKey, Saved::kTestMKey);
  Given({req::kSmaKeepsSettings, "the port takes an address and a key"}, device.smp.Set(settings));
  Given({req::kSmaMKey, "a Set without the key is dropped"},
        !device.smp.Try(device.smp.Request(Method::kSet, settings), port_info::kLayout).answered());
  ExpectEqual("no trap is sent",
              subnet.wire().Sent([](const Frame& frame) { return frame.Is(Method::kTrap); }).size(),
              0);
}

// An agent need not repeat a trap at all.
DEVICE_TEST(sma_traps, repeat_and_repress,
            Verifies(req::kSmaTrapRepeats, req::kSmaRepressUnanswered), ChangesDevice()) {
  const TrapCatcher catcher(device);
  catcher.ViolateMKey();
  Given({req::kSmaTrapContent, "the trap is sent"}, catcher.Await(Trap::kBadMKey));
  device.subnet.Watch(4 * TimeoutOf(kTrapTimeout));
  const std::vector<Arrival> traps = catcher.Caught(Trap::kBadMKey);
  ExpectThat({req::kSmaTrapRepeats, "repeats keep their distance"}, traps.size(), Le(6U));
  ExpectFields({req::kSmaTrapRepeats, "repeats keep the TID"}, traps.back().mad, traps.front().mad,
               {mad::kTid});

  const size_t before = device.tester.inbox().size();
  catcher.Repress(traps.front());
  const size_t sent = catcher.Caught(Trap::kBadMKey).size();
  ExpectEqual({req::kSmaRepressUnanswered, "TrapRepress gets no answer"},
              device.tester.inbox().size() - before, sent - traps.size());
  device.subnet.Watch(4 * TimeoutOf(kTrapTimeout));
  ExpectEqual({req::kSmaTrapRepeats, "the repeats stop"}, catcher.Caught(Trap::kBadMKey).size(),
              sent);
}

void CheckBadKey(const Device& device, Trap trap, PKey pkey, uint32_t qkey, const Field& counter) {
  const TrapCatcher catcher(device);
  // Switches must not catch the packet first.
  device.tester.port().peer()->Set(port_info::kPartitionEnforcementInbound, 0);
  device.link.peer()->Set(port_info::kPartitionEnforcementOutbound, 0);
  const uint64_t before = device.Read(port_info::kLayout).Get(counter);
  const Record request = device.tester.NewRequest(MadClass::kPerformance, Method::kGet,
                                                  class_port_info::kLayout.attribute);
  device.tester.Send({.lid = device.port.lid(), .qkey = qkey, .pkey = pkey}, request);
  catcher.ExpectTrap(trap,
                     Record(trap257::kLayout)
                         .Set(trap257::kSourceLid, device.tester.lid())
                         .Set(trap257::kDestinationLid, device.port.lid())
                         .Set(trap257::kKey, trap == Trap::kBadPKey ? pkey.value() : qkey),
                     {trap257::kSourceLid, trap257::kDestinationLid, trap257::kKey});
  Expect({req::kSmaCountsViolations, "the packet is dropped"},
         !device.tester.ResponseTo(request.bytes()));
  ExpectField({req::kSmaCountsViolations, "the violation is counted"},
              device.Read(port_info::kLayout), counter, before + 1);
}

Needs CausesEvents() { return Needs(Role::kSma, Ability::kFabricControl); }

CONFORMANCE_TEST(sma_traps, bad_p_key, Verifies(req::kSmaKeyTraps, req::kSmaCountsViolations),
                 CausesEvents()) {
  CheckBadKey(Device(test, DeviceKind::kHost), Trap::kBadPKey, PKey(0x8BAD), kGsiQKey,
              port_info::kPKeyViolations);
}

CONFORMANCE_TEST(sma_traps, bad_q_key, Verifies(req::kSmaKeyTraps, req::kSmaCountsViolations),
                 CausesEvents()) {
  CheckBadKey(Device(test, DeviceKind::kHost), Trap::kBadQKey, kDefaultPKey, 0xBAD,
              port_info::kQKeyViolations);
}

CONFORMANCE_TEST(sma_traps, bad_p_key_at_switch, Verifies(req::kSmaKeyTraps), CausesEvents()) {
  const Device device(test, DeviceKind::kSwitch);
  device.RequireCapability(capability::kSwitchPKeyTrap, "trap 259");
  const TrapCatcher catcher(device);
  device.link.Set(port_info::kPartitionEnforcementInbound, 1);
  device.tester.Send({.lid = test.host(1).lid(), .pkey = PKey(0x8BAD)}, Record(gmp::kLayout));
  catcher.ExpectTrap(Trap::kSwitchBadPKey,
                     Record(trap259::kLayout)
                         .Set(trap259::kPKey, 0x8BAD)
                         .Set(trap259::kSwitchLid, device.port.lid())
                         .Set(trap259::kPort, device.link.number()),
                     {trap259::kPKey, trap259::kSwitchLid, trap259::kPort});
}

CONFORMANCE_TEST(sma_traps, link_state, Verifies(req::kSmaTrapContent),
                 Needs(Role::kSma, Ability::kFabricControl, Hosts(3))) {
  const Device device(test, DeviceKind::kSwitch);
  const TrapCatcher catcher(device);
  device.subnet.control().LinkDown(test.host(2).port());  // It is on the tester's switch.
  catcher.ExpectTrap(Trap::kLinkStateChanged,
                     Record(trap128::kLayout).Set(trap128::kLid, device.port.lid()),
                     {trap128::kLid});
}

DEVICE_TEST(sma_traps, local_changes, Verifies(req::kSmaTrapContent), CausesEvents()) {
  device.RequireCapability(capability::kCapabilityMaskNotice | capability::kSystemImageGuid,
                           "traps 144 and 145");
  const TrapCatcher catcher(device);
  device.subnet.control().SetCapability(device.port, capability::kSmDisabled, true);
  catcher.ExpectTrap(
      Trap::kLocalChanges,
      Record(trap144::kLayout)
          .Set(trap144::kLid, device.port.lid())
          .Set(trap144::kCapabilityMask, device.port.Get(port_info::kCapabilityMask)),
      {trap144::kLid, trap144::kCapabilityMask});
  device.subnet.control().SetSystemImage(device.port.node(), Guid(0x1234));
  catcher.ExpectTrap(Trap::kSystemImageChanged,
                     Record(trap145::kLayout).Set(trap145::kSystemImageGuid, 0x1234),
                     {trap145::kSystemImageGuid});
}

}  // namespace
}  // namespace ibconform::suites
