// Which notices a subscription takes.
#include <algorithm>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

const Needs kRaisesTraps(Role::kSa, Ability::kFabricControl);

// Host 0 subscribes, and then all these notices are raised.
void ExpectFilter(Scenario& test, const Record& subscription, const Records& wanted,
                  const Records& unwanted) {
  const Subscriber subscriber(test.host(0), subscription);
  for (const Record& notice : unwanted) Raise(test.subnet(), notice);
  for (const Record& notice : wanted) Raise(test.subnet(), notice);
  subscriber.ExpectReports("notices that match are reported", wanted);
  subscriber.ExpectNoReports("others are not", unwanted);
}

struct Samples {
  explicit Samples(Scenario& test)
      : host(test.host(1).port()), a_switch(test.subnet().port("switch1")) {}

  const Port& host;
  const Port& a_switch;
  Record host_image = NoticeFrom(host);
  Record host_changes = NoticeFrom(host, Trap::kLocalChanges);
  Record switch_image = NoticeFrom(a_switch);
  Record switch_link = NoticeFrom(a_switch, Trap::kLinkStateChanged);
  Record vendor = VendorNoticeFrom(host);
};

CONFORMANCE_TEST(events_filter, all_generic, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test, SubscriptionToAll(),
               {some.host_image, some.host_changes, some.switch_image, some.switch_link},
               {some.vendor});
}

CONFORMANCE_TEST(events_filter, trap_number, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  const Record same_low_byte = some.host_image.WithBitFlipped(notice::kTrapNumber, 10);
  ExpectFilter(test, Subscription(Trap::kSystemImageChanged), {some.host_image, some.switch_image},
               {some.host_changes, some.switch_link, same_low_byte});
}

CONFORMANCE_TEST(events_filter, type, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test, Narrowed(SubscriptionToAll(), inform_info::kType, NoticeType::kUrgent),
               {some.switch_link}, {some.host_image, some.switch_image});
}

// Zero is a type, and no wildcard.
CONFORMANCE_TEST(events_filter, type_fatal, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test,
               Narrowed(VendorSubscription(kAny, kAny), inform_info::kType, NoticeType::kFatal),
               {some.vendor.With(notice::kType, NoticeType::kFatal)},
               {some.vendor, some.vendor.With(notice::kType, NoticeType::kUrgent)});
}

CONFORMANCE_TEST(events_filter, producer_type, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test, Narrowed(SubscriptionToAll(), inform_info::kProducerType, Producer::kSwitch),
               {some.switch_image, some.switch_link}, {some.host_image, some.host_changes});
}

CONFORMANCE_TEST(events_filter, all_fields_together, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  const Record subscription = Subscription(Trap::kSystemImageChanged)
                                  .With(inform_info::kType, NoticeType::kInformational)
                                  .With(inform_info::kProducerType, Producer::kHost);
  ExpectFilter(test, FromGid(subscription, some.host.gid()), {some.host_image},
               {some.host_changes, some.host_image.With(notice::kType, NoticeType::kUrgent),
                some.host_image.With(notice::kProducerType, Producer::kRouter),
                some.host_image.With(notice::kIsGeneric, 0), NoticeFrom(test.host(0).port())});
}

CONFORMANCE_TEST(events_filter, all_vendors, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test, VendorSubscription(kAny, kAny),
               {some.vendor, VendorNoticeFrom(some.a_switch, 0x02B6D4, 0x0001)}, {some.host_image});
}

CONFORMANCE_TEST(events_filter, vendor_id, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test, VendorSubscription(kSomeVendor, kAny),
               {some.vendor, some.vendor.WithBitFlipped(notice::kTrapNumber)},
               {some.vendor.WithBitFlipped(notice::kProducerType, 0),
                some.vendor.WithBitFlipped(notice::kProducerType, 8),
                some.vendor.WithBitFlipped(notice::kProducerType, 23)});
}

CONFORMANCE_TEST(events_filter, device_id, Verifies(req::kNoticeFiltered), kRaisesTraps) {
  const Samples some(test);
  ExpectFilter(test, VendorSubscription(kAny, kSomeDevice),
               {some.vendor, some.vendor.WithBitFlipped(notice::kProducerType)},
               {some.vendor.WithBitFlipped(notice::kTrapNumber, 0),
                some.vendor.WithBitFlipped(notice::kTrapNumber, 15)});
}

// DeviceID lies where TrapNumber does, and must not be read as one.
void ExpectDevicesReported(Scenario& test, const std::vector<uint16_t>& devices) {
  const Subscriber subscriber(test.host(0));
  Records notices;
  for (const uint16_t device : devices) {
    if (!ExpectOk("the subscription is accepted",
                  test.host(0).sa().Set(VendorSubscription(kSomeVendor, device)))) {
      return;
    }
    notices.push_back(
        Raise(test.subnet(), VendorNoticeFrom(test.host(1).port(), kSomeVendor, device)));
  }
  subscriber.ExpectReports("each is reported", notices);
}

CONFORMANCE_TEST(events_filter, device_id_like_agent_trap, Verifies(req::kNoticeFiltered),
                 kRaisesTraps) {
  ExpectDevicesReported(test, {128, 129, 144, 145, 256, 259});
}

CONFORMANCE_TEST(events_filter, device_id_like_sm_trap, Verifies(req::kNoticeFiltered),
                 kRaisesTraps) {
  ExpectDevicesReported(test, {64, 65, 66, 67});
}

// A notice from each of six ports, in the order of their LIDs. These lie on both sides of 256, so
// that a comparison in the wrong byte order shows.
Records NoticesByLid(Scenario& test) {
  fabric::Topology topology = TwoSwitches(4);
  PresetLids(topology);
  Subnet& subnet = test.Start({.topology = topology});
  Records notices;
  for (const Port* port : subnet.truth().EndPorts()) {
    if (port != &subnet.sm_port()) notices.push_back(NoticeFrom(*port));
  }
  std::ranges::sort(notices, {}, [](const Record& one) { return one.Get(notice::kIssuerLid); });
  return notices;
}

uint64_t IssuerLid(const Record& notice) { return notice.Get(notice::kIssuerLid); }

CONFORMANCE_TEST(events_filter, lid_range, Verifies(req::kIssuerFiltered), kRaisesTraps) {
  const Records from = NoticesByLid(test);
  ExpectFilter(test, FromLids(SubscriptionToAll(), IssuerLid(from[0]), IssuerLid(from[3])),
               {from[0], from[1], from[2], from[3]}, {from[4], from[5]});
}

CONFORMANCE_TEST(events_filter, just_outside_lid_range, Verifies(req::kIssuerFiltered),
                 kRaisesTraps) {
  const Records from = NoticesByLid(test);
  ExpectFilter(test, FromLids(SubscriptionToAll(), IssuerLid(from[1]) + 1, IssuerLid(from[4]) - 1),
               {from[2], from[3]}, {from[0], from[1], from[4], from[5]});
}

CONFORMANCE_TEST(events_filter, lid_range_of_one, Verifies(req::kIssuerFiltered), kRaisesTraps) {
  const Records from = NoticesByLid(test);
  ExpectFilter(test, FromLids(SubscriptionToAll(), IssuerLid(from[2]), IssuerLid(from[2])),
               {from[2]}, {from[1], from[3]});
}

CONFORMANCE_TEST(events_filter, lid_range_end_zero, Verifies(req::kRangeOfOneLid), kRaisesTraps) {
  const Records from = NoticesByLid(test);
  ExpectFilter(test, FromLids(SubscriptionToAll(), IssuerLid(from[2]), 0), {from[2]},
               {from[1], from[3]});
}

CONFORMANCE_TEST(events_filter, all_lids_ignores_end, Verifies(req::kIssuerFiltered),
                 kRaisesTraps) {
  const Records from = NoticesByLid(test);
  ExpectFilter(test, FromLids(SubscriptionToAll(), kAny, IssuerLid(from[1])), from, {});
}

CONFORMANCE_TEST(events_filter, gid, Verifies(req::kIssuerFiltered), kRaisesTraps) {
  const Records from = NoticesByLid(test);
  ExpectFilter(test, FromGid(SubscriptionToAll(), from[2].GetGid(notice::kIssuerGid)), {from[2]},
               {from[1], from[3], from[5]});
}

CONFORMANCE_TEST(events_filter, gid_overrides_lid_range, Verifies(req::kIssuerFiltered),
                 kRaisesTraps) {
  const Records from = NoticesByLid(test);
  const Record by_gid = FromGid(SubscriptionToAll(), from[1].GetGid(notice::kIssuerGid));
  ExpectFilter(test, FromLids(by_gid, IssuerLid(from[3]), IssuerLid(from[4])), {from[1]},
               {from[3], from[4]});
}

// The SM issues these, but a subscriber that names a port wants to hear of that port.
CONFORMANCE_TEST(events_filter, port_that_went, Verifies(req::kSubjectFiltered),
                 Needs(Role::kSa, Ability::kFabricControl, Hosts(4))) {
  Subnet& subnet = test.subnet();
  const Host& watched = test.host(2);
  const Record gone = Subscription(Trap::kPortOutOfService);
  const Subscriber by_gid(test.host(0), FromGid(gone, watched.gid()));
  const Subscriber by_lid(test.host(1), FromLids(gone, watched.lid(), watched.lid()));
  const Record wanted = NoticeAbout(subnet, Trap::kPortOutOfService, watched.gid());
  const Record unwanted = NoticeAbout(subnet, Trap::kPortOutOfService, test.host(3).gid());

  subnet.control().LinkDown(test.host(3).port());
  subnet.control().LinkDown(watched.port());
  const auto told = [&](size_t host) { return !ReportsOf(test.host(host), wanted).empty(); };
  subnet.WaitFor([&] { return told(0) && told(1); });
  Expect("a subscription by GID hears of that port", told(0));
  Expect("a subscription by LID hears of that port", told(1));
  by_gid.ExpectNoReport("a subscription by GID hears of no other", unwanted);
  by_lid.ExpectNoReport("a subscription by LID hears of no other", unwanted);
}

// The filters that do not look at an address apply to the SM's own notices too.
CONFORMANCE_TEST(events_filter, notices_of_the_sm, Verifies(req::kNoticeFiltered),
                 Needs(Role::kSa, Hosts(3))) {
  const auto from = [](Producer producer) {
    return Narrowed(SubscriptionToAll(), inform_info::kProducerType, producer);
  };
  const Subscriber to_managers(test.host(0), from(Producer::kClassManager));
  const Subscriber to_others(test.host(1), from(Producer::kSwitch));
  to_others.Subscribe(Narrowed(SubscriptionToAll(), inform_info::kType, NoticeType::kFatal));
  to_others.Subscribe(Subscription(Trap::kGroupDeleted));
  to_others.Subscribe(VendorSubscription(kAny, kAny));

  CreateGroup(test.host(2));
  const Record created = NoticeAbout(test.subnet(), Trap::kGroupCreated, TestMgid());
  to_managers.ExpectReport("their producer is the class manager", created);
  to_others.ExpectNoReport("other subscriptions do not take them", created);
}

}  // namespace
}  // namespace ibconform::suites
