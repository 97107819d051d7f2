// What a Report holds, where it goes, and how often.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// An SA may wait for the subscriber's response time and a round trip, each a second or more.
constexpr Duration kTimeForRepeat = 20s;

Record NewGroupNotice(Host& creator, uint64_t group = 1) {
  CreateGroup(creator, TestMgid(group));
  return NoticeAbout(creator.subnet(), Trap::kGroupCreated, TestMgid(group));
}

void ExpectForwardedWhole(Scenario& test, const Record& subscription, const Record& sent) {
  const Subscriber subscriber(test.host(0));
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(0).trusted_sa().Set(subscription));
  subscriber.ExpectReportCount("one Report comes", Raise(test.subnet(), sent), 1);
  for (const Arrival& report : ReportsOf(test.host(0), sent)) {
    ExpectRecord("it carries the notice and the issuer's GID",
                 report.mad.Part(sa::kData, notice::kLayout), sent,
                 {notice::kToggle, notice::kCount});
  }
}

DERIVED_TESTS(events_report) {
  for (const auto& [trap, issuer] :
       std::vector<std::pair<Trap, std::string>>{{Trap::kLinkStateChanged, "switch1"},
                                                 {Trap::kLocalChanges, "host1"},
                                                 {Trap::kSystemImageChanged, "switch0"},
                                                 {Trap::kBadMKey, "host1"},
                                                 {Trap::kBadPKey, "host1"},
                                                 {Trap::kBadQKey, "host0"},
                                                 {Trap::kSwitchBadPKey, "switch1"}}) {
    DeriveTest("events_report", fmt::format("trap_{}", static_cast<int>(trap)),
               Verifies(req::kNoticeForwarded), Needs(Role::kSa, Ability::kFabricControl),
               [number = trap, name = issuer](Scenario& test) {
                 ExpectForwardedWhole(test, Subscription(number),
                                      NoticeFrom(test.subnet().port(name), number));
               });
  }
}

CONFORMANCE_TEST(events_report, vendor_notice, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  ExpectForwardedWhole(test, VendorSubscription(kSomeVendor, kSomeDevice),
                       VendorNoticeFrom(test.host(1).port()));
}

// A trap has no room for the issuer's GID, so the SA makes it up from what it knows.
CONFORMANCE_TEST(events_report, issuer_gid_has_subnet_prefix, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  test.Start({.settings = SmSettings().With(setting::kSubnetPrefix, 0xFEC0'0000'0000'1234)});
  const Port& issuer = test.host(1).port();
  ExpectForwardedWhole(test, FromGid(SubscriptionToAll(), issuer.gid()), NoticeFrom(issuer));
}

CONFORMANCE_TEST(events_report, link_errors, Verifies(req::kLinkErrorsForwarded),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  Records notices;
  for (const Trap trap : {Trap::kLinkIntegrity, Trap::kBufferOverrun, Trap::kFlowControlWatchdog}) {
    notices.push_back(Raise(test.subnet(), NoticeFrom(test.subnet().port("switch1"), trap)));
  }
  subscriber.ExpectReports("each is reported", notices);
}

CONFORMANCE_TEST(events_report, header, Verifies(req::kReportFormat, req::kReportAddress),
                 Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0));
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(0).trusted_sa().Set(Subscription(Trap::kGroupCreated)));
  const Arrival first = subscriber.AwaitReport(NewGroupNotice(test.host(1), 1));
  const Arrival second = subscriber.AwaitReport(NewGroupNotice(test.host(1), 2));

  const Record expected = Record(sa::kLayout)
                              .Set(mad::kBaseVersion, 1)
                              .Set(mad::kClassVersion, 2)
                              .Set(mad::kAttribute, notice::kLayout.attribute);
  ExpectFields({req::kReportFormat, "it is a plain request with a Notice"}, first.mad, expected,
               {mad::kBaseVersion, mad::kClassVersion, mad::kStatus, mad::kAttribute,
                mad::kModifier, rmpp::kActive});
  ExpectField({req::kReportFormat, "it does not give the SA's key away"}, first.mad, sa::kSmKey, 0);
  Expect({req::kReportFormat, "each has its own TID"}, !first.mad.SameIn(second.mad, mad::kTid));
  Expect({req::kReportAddress, "it comes from the SM's port"},
         test.subnet().sm_port().Owns(first.from.lid));
}

CONFORMANCE_TEST(events_report, to_subscribing_qp, Verifies(req::kReportAddress),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  const Qpn qp{0xA1B2C3};
  const Subscriber subscriber(test.host(0));
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(0).sa().FromQp(qp).Set(Subscription(Trap::kGroupCreated)));
  const Record created = NewGroupNotice(test.host(1));
  if (!subscriber.ExpectReport("a Report comes", created)) return;
  ExpectEqual("it goes to that QP", subscriber.AwaitReport(created).from.local_qp, qp);
}

CONFORMANCE_TEST(events_report, to_subscribing_lid, Verifies(req::kReportAddress),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  test.Start({.settings = SmSettings().With(setting::kLmc, 2)});
  const Subscriber subscriber(test.host(0));
  Address address = test.host(0).sa().address();
  address.path_bits = 3;
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(0).sa().At(address).Set(Subscription(Trap::kGroupCreated)));
  const Record created = NewGroupNotice(test.host(1));
  if (!subscriber.ExpectReport("a Report comes", created)) return;
  ExpectEqual("it goes to that LID of the port", subscriber.AwaitReport(created).from.path_bits, 3);
}

CONFORMANCE_TEST(events_report, in_subscribing_partition, Verifies(req::kReportAddress),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  test.Start(Partitioned());
  const Subscriber subscriber(test.host(kRed0));
  Address address = test.host(kRed0).sa().address();
  address.pkey = kRed;
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(kRed0).sa().At(address).Set(SubscriptionToAll()));
  const Record notice = Raise(test.subnet(), NoticeFrom(test.host(kRed1).port()));
  if (!subscriber.ExpectReport("a Report comes", notice)) return;
  ExpectEqual("it has that partition's key",
              Full(subscriber.AwaitReport(notice).from.pkey.value_or(kDefaultPKey)), kRed);
}

CONFORMANCE_TEST(events_report, to_each_subscriber, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa, Hosts(4))) {
  std::vector<Subscriber> subscribers;
  subscribers.reserve(4);
  for (size_t host = 0; host < 4; ++host) {
    subscribers.emplace_back(test.host(host), Subscription(Trap::kGroupCreated));
  }
  Records notices;
  for (uint64_t group = 1; group <= 12; ++group) {
    notices.push_back(NewGroupNotice(test.host(0), group));
  }
  for (const Subscriber& subscriber : subscribers) {
    if (!subscriber.ExpectReports("each gets each notice", notices)) return;
  }
}

// Two events may look the same.
CONFORMANCE_TEST(events_report, each_time, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  const Record notice = NoticeFrom(test.host(1).port());
  for (int time = 0; time < 3; ++time) Raise(test.subnet(), notice);
  subscriber.ExpectReportCount("each trap gives a Report", notice, 3);
}

CONFORMANCE_TEST(events_report, repeated_until_answered, Verifies(req::kReportRepeated),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        host.sa().Set(Subscription(Trap::kGroupCreated)));
  const Record created = NewGroupNotice(test.host(1));
  const auto repeated = [&] { return ReportsOf(host, created).size() >= 2; };
  if (!Expect("it is repeated", test.subnet().WaitFor(repeated, kTimeForRepeat))) return;

  const std::vector<Arrival> reports = ReportsOf(host, created);
  ExpectFields("the repeat is the same", reports[1].mad, reports[0].mad, {mad::kTid, sa::kData});
  Acknowledge(host, reports[1]);
  test.subnet().Watch(3 * (reports[1].at - reports[0].at));
  // One more may have crossed the ReportResp.
  Expect("a ReportResp ends the repeats", ReportsOf(host, created).size() <= reports.size() + 1);
}

CONFORMANCE_TEST(events_report, silent_subscriber_blocks_nobody, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa, Hosts(3))) {
  const Record subscription = Subscription(Trap::kGroupCreated);
  Given({req::kSubscriptionConfirmed, "a silent host subscribes first"},
        test.host(0).sa().Set(subscription));
  const Subscriber subscriber(test.host(1), subscription);
  Given({req::kSubscriptionConfirmed, "a silent host subscribes last"},
        test.host(2).sa().Set(subscription));
  Records notices;
  for (uint64_t group = 1; group <= 8; ++group) {
    notices.push_back(NewGroupNotice(test.host(1), group));
  }
  subscriber.ExpectReports("the other gets each notice", notices);
}

CONFORMANCE_TEST(events_report, subscriber_gone, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa, Ability::kFabricControl, Hosts(3))) {
  const Subscriber leaver(test.host(0), SubscriptionToAll());
  const Subscriber stayer(test.host(1), SubscriptionToAll());
  const Record gone = NoticeAbout(test.subnet(), Trap::kPortOutOfService, test.host(0).gid());
  test.subnet().control().LinkDown(test.host(0).port());
  stayer.AwaitReport(gone);
  stayer.ExpectReport("the others are still told",
                      Raise(test.subnet(), NoticeFrom(test.host(2).port())));
}

CONFORMANCE_TEST(events_report, stray_response_ignored, Verifies(req::kNoticeForwarded),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Subscriber subscriber(host, Subscription(Trap::kGroupCreated));
  const Arrival report = subscriber.AwaitReport(NewGroupNotice(test.host(1), 1));
  Acknowledge(host, report);
  host.Send(host.sa().address(), host.sa().Request(Method::kReportResp, Record(notice::kLayout)));
  subscriber.ExpectReport("Reports still come", NewGroupNotice(test.host(1), 2));
}

}  // namespace
}  // namespace ibconform::suites
