// The way of a trap from the firmware to the SM, and of its repress back.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/harness/infinihost.h"
#include "conformance/spec/requirements/mthca.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kPortsKey = 0x1BC0FFEE;

// An InfiniHost on a subnet that is up, and a stranger on another port.
struct TrapScene {
  TrapScene(Scenario& test, std::string_view node, const SmSettings& settings)
      : subnet(test.Start({.start_sm = false})), port(subnet.port(node)), stranger(test.host(1)) {
    subnet.infinihost(port);
    subnet.StartSm(subnet.sm_port(), settings.With(setting::kMKey, kPortsKey));
    subnet.AwaitUp();
  }

  Record Settings() const {
    return port.info().With(port_info::kPortState, 0).With(port_info::kPhysicalState, 0);
  }
  SmpClient Sma(uint64_t key) const { return stranger.smp(port.lid()).WithMKey(key); }

  std::vector<Frame> Traps() const {
    return subnet.wire().Sent([&](const Frame& frame) {
      return frame.port == &port && frame.Is(Method::kTrap) &&
             frame.packet.mad().Part(smp::kData, notice::kLayout).Get<Trap>(notice::kTrapNumber) ==
                 Trap::kBadMKey;
    });
  }

  // Returns the trap that a Set with a wrong M_Key brings.
  Frame Offend() const {
    const SmpClient sma = Sma(0xBAD);
    stranger.Send(sma.address(), sma.Request(Method::kSet, Settings()));
    if (!Expect({req::kTrapForwarding, "the trap is sent"},
                subnet.Poll([&] { return !Traps().empty(); })))
      StopAfterFailure();
    return Traps().front();
  }

  Subnet& subnet;
  Port& port;
  Host& stranger;
};

void CheckWholePath(Scenario& test, std::string_view node, uint8_t sl) {
  const TrapScene scene(test, node,
                        SmSettings().With(setting::kSmSl, sl).With(setting::kSubnetTimeout, 14));
  Given("the SM sets MasterSMSL", scene.port.Get(port_info::kMasterSmSl) == sl);
  const Frame trap = scene.Offend();
  const Envelope envelope = trap.packet.envelope();
  const Record content = trap.packet.mad().Part(smp::kData, notice::kLayout);
  ExpectField({req::kTrapForwarding, "the trap names the offender"},
              content.Part(notice::kDetails, trap256::kLayout), trap256::kLid,
              scene.stranger.lid());
  ExpectEqual({req::kTrapForwarding, "it comes from the port's LID"}, envelope.source,
              scene.port.lid());
  ExpectEqual({req::kTrapForwarding, "it goes to MasterSMLID"}, envelope.destination,
              scene.subnet.sm_port().lid());
  ExpectEqual({req::kTrapForwarding, "it goes on MasterSMSL"}, envelope.sl, sl);
  Expect({req::kTrapForwarding, "it goes on VL15, with no GRH"},
         envelope.vl == kManagementVl && !envelope.global);

  const auto is_repressed = [&] { return !scene.subnet.truth().HasUnrepressedTraps(scene.port); };
  if (!Expect({req::kSmRepressesHcaTrap, "the repress reaches the firmware"},
              scene.subnet.WaitFor(is_repressed)))
    return;
  scene.subnet.Watch(kQuietTime);
  const size_t sent = scene.Traps().size();
  scene.subnet.Watch(3 * TimeoutOf(14));
  ExpectEqual({req::kTrapForwarding, "the trap is not repeated"}, scene.Traps().size(), sent);
  const auto answers_trap = [&](const Frame& frame) {
    return frame.port == &scene.port && frame.Is(Method::kGetResp, notice::kLayout);
  };
  Expect({req::kTrapForwarding, "the repress gets no answer"},
         scene.subnet.wire().Sent(answers_trap).empty());
}

// Here the adapter and its driver are equipment, so that any SM can be at the path's end.
DERIVED_TESTS(mthca_trap) {
  for (const uint8_t sl : {0, 15}) {
    for (const bool local : {false, true}) {
      DeriveTest("mthca_trap", fmt::format("{}_sm_on_sl_{}", local ? "local" : "remote", sl),
                 Verifies(req::kSmRepressesHcaTrap, req::kTrapForwarding),
                 Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle),
                 [=](Scenario& test) { CheckWholePath(test, local ? "sm" : "host0", sl); });
    }
  }
}

CONFORMANCE_TEST(mthca_trap, follows_port_info, Verifies(req::kTrapForwarding),
                 Needs(Role::kMthca, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  const TrapScene scene(test, "host0", {});
  scene.subnet.StopSm(scene.subnet.sm_port());
  const SmpClient sma = scene.Sma(kPortsKey);
  const Record moved = scene.Settings().With(port_info::kMasterSmLid, scene.stranger.lid());
  for (uint8_t sl = 0; sl < 16; ++sl) {
    Given("the port takes a new master", sma.Set(moved.With(port_info::kMasterSmSl, sl)));
    const Record invalid = moved.With(port_info::kMasterSmLid, 0x777)
                               .With(port_info::kMasterSmSl, 15 - sl)
                               .With(port_info::kPortState, 7);
    Given("the port refuses an invalid Set", !sma.Set(invalid).ok());
    const size_t before = scene.Traps().size();
    scene.Offend();
    if (!Expect("a new trap is sent",
                scene.subnet.Poll([&] { return scene.Traps().size() > before; })))
      return;
    const Packet trap = scene.Traps().back().packet;
    ExpectEqual("it goes to the LID last set with success", trap.destination(),
                scene.stranger.lid());
    ExpectEqual("it goes on the SL last set with success", trap.envelope().sl, sl);
    sma.Try(trap.mad().With(mad::kMethod, Method::kTrapRepress).With(smp::kMKey, kPortsKey),
            notice::kLayout);
    Expect("its repress reaches the firmware",
           !scene.subnet.truth().HasUnrepressedTraps(scene.port));
  }
}

}  // namespace
}  // namespace ibconform::suites
