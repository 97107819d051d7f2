// InformInfoRecord, which shows the subscriptions.
#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"

namespace ibconform::suites {
namespace {

Records InformRecordsOf(const SaClient& sa, const Host& subscriber) {
  return TableOf(
      sa, Record(inform_record::kLayout).Set(inform_record::kSubscriberGid, subscriber.gid()));
}

// Two hosts subscribe, so that each field but Subscribe and QPN has several values.
void SubscribeVariously(Scenario& test) {
  RequireRecords(test.host(0), inform_record::kLayout);
  const Host& other = test.host(1);
  const Record changes =
      Narrowed(Subscription(Trap::kLocalChanges), inform_info::kRespTimeValue, 9);
  const Subscriber first(test.host(0), FromGid(changes, other.gid()));
  first.Subscribe(VendorSubscription(kSomeVendor, kSomeDevice));
  first.Subscribe(Narrowed(SubscriptionToAll(), inform_info::kType, NoticeType::kUrgent));
  const Subscriber second(test.host(1), FromLids(changes, other.lid(), other.lid()));
}

CONFORMANCE_TEST(events_record, follows_subscriptions, Verifies(req::kInformRecords),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  RequireRecords(host, inform_record::kLayout);
  const Subscriber subscriber(host);
  for (const Record& subscription :
       {FromGid(Subscription(Trap::kLocalChanges), test.host(1).gid()),
        FromLids(Subscription(Trap::kLinkStateChanged), host.lid(), host.lid() + 1),
        VendorSubscription(kSomeVendor, kSomeDevice)}) {
    subscriber.Subscribe(subscription);
    subscriber.Subscribe(subscription);
    const Records records = InformRecordsOf(test.host(1).sa(), host);
    if (!ExpectEqual("a subscription has one record", records.size(), 1)) return;
    ExpectRecord("it holds the InformInfo", records[0].Part(inform_record::kInfo), subscription);
    ExpectField("it names the subscriber", records[0], inform_record::kSubscriberGid, host.gid());
    subscriber.Cancel(subscription);
    ExpectEqual("cancelling removes it", InformRecordsOf(test.host(1).sa(), host).size(), 0);
  }
}

CONFORMANCE_TEST(events_record, qpn_for_trusted_only, Verifies(req::kInformRecordHidesQpn),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  RequireRecords(host, inform_record::kLayout);
  const Subscriber subscriber(host, Subscription(Trap::kPortInService));
  subscriber.Subscribe(VendorSubscription(kSomeVendor, kSomeDevice));
  const auto expect_qpn = [&](const char* check, const SaClient& sa, Qpn qp) {
    const Records records = InformRecordsOf(sa, host);
    Given({req::kInformRecords, "both have a record"}, records.size() == 2);
    for (const Record& record : records) {
      ExpectField(check, record.Part(inform_record::kInfo), inform_info::kQpn, qp);
    }
  };
  expect_qpn("another port sees 0", test.host(1).sa(), Qpn(0));
  expect_qpn("the subscriber sees 0", host.sa(), Qpn(0));
  expect_qpn("a trusted request still sees the QP", test.host(1).trusted_sa(), kGsiQp);
}

CONFORMANCE_TEST(events_record, enum_tells_them_apart, Verifies(req::kInformRecordEnum),
                 Needs(Role::kSa)) {
  SubscribeVariously(test);
  const Records records = InformRecordsOf(test.host(0).sa(), test.host(0));
  std::set<uint64_t> enums;
  for (const Record& record : records) enums.insert(record.Get(inform_record::kEnum));
  Given({req::kInformRecords, "there are several records"}, records.size() > 1);
  ExpectEqual("each has its own", enums.size(), records.size());
}

DERIVED_TESTS(events_record) {
  for (const Field& field : Components(inform_record::kLayout)) {
    DeriveTest("events_record", "by_" + std::string(field.name), Verifies(req::kSaComponentMask),
               Needs(Role::kSa), [field](Scenario& test) {
                 SubscribeVariously(test);
                 const SaClient sa = test.host(0).trusted_sa();
                 ExpectMatchingBy(sa, TableOf(sa, Record(inform_record::kLayout)), field);
               });
  }
}

}  // namespace
}  // namespace ibconform::suites
