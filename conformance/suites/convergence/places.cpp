// The SM on each kind of node, and the changes of a subnet with all its settings in force.
#include <fmt/format.h>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/sm/changes.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

DERIVED_TESTS(changes_of_a_site) {
  for (const SubnetChange& change : SubnetChanges()) {
    DeriveTest("sm_site", change.name, Verifies(req::kSettingsOutlastChanges), SiteNeeds(),
               [&change](Scenario& test) {
                 Site site(test);
                 change.make(site.subnet());
                 site.ExpectInOrder(req::kSettingsOutlastChanges);
               });
  }
}

void ComesUp(Scenario& test, SmPlace place) {
  Site(test, place).ExpectInOrder(req::kWorksFromAnyNode);
}

// With no periodic sweep, only the traps of the SM's own switch can tell it.
void FollowsItsSwitch(Scenario& test, SmPlace place) {
  Site site(test, place, SmSettings().With(setting::kSweepSeconds, 600));
  const char* leaf = place == SmPlace::kSecondPort ? "leaf1" : "leaf0";
  site.fabric().Connect(site.port("newcomer"), SwitchPort(site.subnet(), leaf, 8));
  if (!site.ExpectInOrder(req::kWorksFromAnyNode)) return;
  site.fabric().LinkDown(SwitchPort(site.subnet(), leaf, 1));
  site.ExpectInOrder(req::kWorksFromAnyNode);
}

void OutlastsBeingCutOff(Scenario& test, SmPlace place) {
  Site site(test, place);
  const Node& node = site.subnet().sm_port().node();
  std::vector<Port*> cabled;
  for (unsigned number = 1; number <= node.port_count(); ++number) {
    if (node.port(number).peer()) cabled.push_back(&node.port(number));
  }
  for (Port* port : cabled) site.fabric().LinkDown(*port);
  site.subnet().Watch(3s);
  for (Port* port : cabled) site.fabric().LinkUp(*port);
  site.ExpectInOrder(req::kWorksFromAnyNode);
}

void TakesOver(Scenario& test, SmPlace place) {
  Site site(test, place);
  OtherSm master(site.host("host2"), 15, SmState::kStandby);
  GivenHandedOver(master);
  site.fabric().Reboot(site.port("spine0").node());
  GivenTakenOver(master);
  site.ExpectInOrder(req::kWorksFromAnyNode);
}

// Every field of the trap with which it asks a lesser master to look again.
void SignsItsTrap(Scenario& test, SmPlace place) {
  Site site(test, place);
  OtherSm master(site.host("host2"), 15, SmState::kStandby);
  GivenHandedOver(master);
  master.traps.clear();
  master.priority = 0;
  const Port& sm = site.subnet().sm_port();
  if (!site.subnet().Poll([&] { return !master.traps.empty(); }))
    NotApplicable("this SM sends no trap of its own");

  const Record& trap = master.traps.back();
  ExpectRecord({req::kOwnNoticesAreTrue, "the trap has the header of one"}, trap,
               Record(smp::kLayout)
                   .Set(mad::kBaseVersion, 1)
                   .Set(mad::kClass, MadClass::kSubnLidRouted)
                   .Set(mad::kClassVersion, 1)
                   .Set(mad::kMethod, Method::kTrap)
                   .Set(mad::kAttribute, notice::kLayout.attribute),
               {mad::kTid, smp::kData});
  const Record sent = trap.Part(smp::kData, notice::kLayout);
  const Record wanted = NoticeFrom(sm, Trap::kLocalChanges);
  ExpectRecord({req::kOwnNoticesAreTrue, "the notice names the SM's node and port"}, sent, wanted,
               {notice::kDetails, notice::kIssuerGid});
  ExpectFields({req::kOwnNoticesAreTrue, "the details have the port's LID and capabilities"},
               sent.Part(notice::kDetails, trap144::kLayout),
               wanted.Part(notice::kDetails, trap144::kLayout),
               {trap144::kLid, trap144::kCapabilityMask});
}

// Every field of the notices about ports and groups, and of a trap that it passes on.
void SignsItsNotices(Scenario& test, SmPlace place) {
  Site site(test, place);
  Subnet& subnet = site.subnet();
  const Subscriber subscriber(site.host("host0"), SubscriptionToAll());
  const auto expect = [&](Trap trap, const Gid& subject) {
    const Record wanted =
        NoticeAbout(subnet, trap, subject).With(notice::kType, NoticeType::kSubnetManagement);
    const Arrival report = subscriber.AwaitReport(wanted);
    const std::string which = fmt::format("trap {}", static_cast<unsigned>(trap));
    ExpectRecord({req::kOwnNoticesAreTrue, which + " names the SM and its subject"},
                 report.mad.Part(sa::kData, notice::kLayout), wanted,
                 {notice::kToggle, notice::kCount, notice::kDetails});
    Expect({req::kOwnNoticesAreTrue, which + " comes from the SM's port"},
           subnet.sm_port().Owns(report.from.lid));
  };
  const Gid newcomer{kSitePrefix, site.port("newcomer").guid()};
  site.fabric().Connect(site.port("newcomer"), SwitchPort(subnet, "leaf2", 8));
  expect(Trap::kPortInService, newcomer);
  site.fabric().LinkDown(site.port("newcomer"));
  expect(Trap::kPortOutOfService, newcomer);

  const Record own = Raise(subnet, NoticeFrom(subnet.sm_port()));
  ExpectRecord({req::kOwnNoticesAreTrue, "a trap of the SM's own port is passed on as it is"},
               subscriber.AwaitReport(own).mad.Part(sa::kData, notice::kLayout), own);
  if (!Advertises(site.host("host0"), sa_feature::kMulticast)) return;
  CreateGroup(site.host("host1"), TestMgid(2));
  expect(Trap::kGroupCreated, TestMgid(2));
  LeaveGroup(site.host("host1"), TestMgid(2));
  expect(Trap::kGroupDeleted, TestMgid(2));
}

DERIVED_TESTS(places) {
  for (const auto& [name, place] :
       {std::pair("host", SmPlace::kHost), std::pair("router", SmPlace::kRouter),
        std::pair("second_port", SmPlace::kSecondPort),
        std::pair("base_port_0", SmPlace::kBasePort0),
        std::pair("enhanced_port_0", SmPlace::kEnhancedPort0)}) {
    const auto derive = [where = name, at = place](const char* what, const Requirement& rule,
                                                   void (*body)(Scenario&, SmPlace)) {
      DeriveTest("sm_place", fmt::format("{}_{}", where, what), Verifies(rule), SiteNeeds(),
                 [=](Scenario& test) { body(test, at); });
    };
    derive("comes_up", req::kWorksFromAnyNode, ComesUp);
    derive("follows_its_switch", req::kWorksFromAnyNode, FollowsItsSwitch);
    derive("is_cut_off", req::kWorksFromAnyNode, OutlastsBeingCutOff);
    derive("takes_over", req::kWorksFromAnyNode, TakesOver);
    derive("signs_its_trap", req::kOwnNoticesAreTrue, SignsItsTrap);
    derive("signs_its_notices", req::kOwnNoticesAreTrue, SignsItsNotices);
  }
}

}  // namespace
}  // namespace ibconform::suites
