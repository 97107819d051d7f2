// TrapRepress, which stops a trap's sender from repeating it.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/suites/events/notices.h"

namespace ibconform::suites {
namespace {

const Needs kWatchesTraps(Role::kSm, Ability::kFabricControl);

std::vector<Frame> FramesOf(Subnet& subnet, Method method, uint64_t tid) {
  return subnet.wire().Sent([&](const Frame& frame) {
    return frame.Is(method) && Read(frame.packet.payload(), mad::kTid) == tid;
  });
}

bool ExpectRepressed(Subnet& subnet, const std::string& what, const Record& notice) {
  Port& issuer = *subnet.truth().PortWithLid(notice.Get<Lid>(notice::kIssuerLid));
  const uint64_t tid = subnet.control().RaiseTrap(issuer, notice);
  const auto repressed = [&] { return !FramesOf(subnet, Method::kTrapRepress, tid).empty(); };
  if (!Expect(what + " is repressed", subnet.Poll(repressed))) return false;

  const Packet repress = FramesOf(subnet, Method::kTrapRepress, tid).front().packet;
  const Record expected = FramesOf(subnet, Method::kTrap, tid)
                              .front()
                              .packet.mad()
                              .With(smp::kMKey, issuer.Get(port_info::kMKey));
  ExpectFields(what + " comes back with the sender's M_Key", repress.mad(), expected,
               {mad::kBaseVersion, mad::kClass, mad::kClassVersion, mad::kAttribute, mad::kModifier,
                smp::kMKey, smp::kData});
  return Expect(what + " is then no longer repeated",
                subnet.WaitFor([&] { return !subnet.truth().HasUnrepressedTraps(issuer); }));
}

CONFORMANCE_TEST(events_repress, each_trap, Verifies(req::kTrapRepressed), kWatchesTraps) {
  Subnet& subnet = test.subnet();
  const auto raise = [&](const Port& issuer, const std::vector<int>& traps) {
    for (const int trap : traps) {
      const std::string name =
          fmt::format("trap {} of a {}", trap, issuer.node().is_switch() ? "switch" : "host");
      if (!ExpectRepressed(subnet, name, NoticeFrom(issuer, static_cast<Trap>(trap)))) return;
    }
  };
  raise(subnet.port("switch1"), {128, 129, 130, 131, 144, 145, 256, 259});
  raise(subnet.port("host1"), {129, 130, 144, 145, 256, 257, 258});
}

CONFORMANCE_TEST(events_repress, unknown_traps, Verifies(req::kTrapRepressed), kWatchesTraps) {
  const Port& issuer = test.subnet().port("host1");
  ExpectRepressed(test.subnet(), "a vendor's trap", VendorNoticeFrom(issuer));
  ExpectRepressed(test.subnet(), "an undefined trap",
                  NoticeFrom(issuer).With(notice::kTrapNumber, 0x7777));
}

CONFORMANCE_TEST(events_repress, with_m_key, Verifies(req::kTrapRepressed), kWatchesTraps) {
  Subnet& subnet =
      test.Start({.settings = SmSettings().With(setting::kMKey, 0x1122'3344'5566'7788)});
  ExpectRepressed(subnet, "a host's trap", NoticeFrom(subnet.port("host1")));
  ExpectRepressed(subnet, "a switch's trap", NoticeFrom(subnet.port("switch1")));
}

// An SM may ignore a port that babbles, but silence would only make it repeat itself.
CONFORMANCE_TEST(events_repress, many_alike, Verifies(req::kTrapRepressed), kWatchesTraps) {
  for (const Trap trap : {Trap::kSystemImageChanged, Trap::kLinkIntegrity}) {
    // It may also stop routing through the port that the details name, so that is a spare one.
    Record notice = NoticeFrom(test.subnet().port("switch1"), trap);
    if (trap == Trap::kLinkIntegrity) notice.Set(Inside(notice::kDetails, trap129::kPort), 8);
    for (int time = 0; time < 14; ++time) {
      if (!ExpectRepressed(test.subnet(), "each", notice)) return;
    }
  }
}

// The details index the SM's tables.
CONFORMANCE_TEST(events_repress, unknown_port_in_details, Verifies(req::kTrapRepressed),
                 kWatchesTraps) {
  const Record notice = NoticeFrom(test.subnet().port("switch1"), Trap::kLinkIntegrity);
  for (const Field& field : {trap129::kLid, trap129::kPort}) {
    const Record wrong = notice.WithOnes(Inside(notice::kDetails, field));
    for (int time = 0; time < 12; ++time) {
      if (!ExpectRepressed(test.subnet(), "each", wrong)) return;
    }
  }
}

CONFORMANCE_TEST(events_repress, again_when_lost, Verifies(req::kTrapRepressed), kWatchesTraps) {
  Subnet& subnet = test.subnet();
  Fabric& fabric = subnet.control();
  bool first = true;
  fabric.Intercept(fabric::Stage::kLeavingSource, [&](const Port& /*port*/, Packet& packet) {
    const bool repress =
        packet.is_mad() && packet.mad().Get<Method>(mad::kMethod) == Method::kTrapRepress;
    return fabric::Disposition{.drop = repress && std::exchange(first, false)};
  });
  Port& issuer = subnet.port("host1");
  fabric.RaiseTrap(issuer, NoticeFrom(issuer));
  Expect("the repeated trap is repressed too",
         subnet.WaitFor([&] { return !fabric.HasUnrepressedTraps(issuer); }, 20s));
  Given("a TrapRepress was lost", !first);
}

}  // namespace
}  // namespace ibconform::suites
