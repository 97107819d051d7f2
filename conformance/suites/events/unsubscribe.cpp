// Set(InformInfo) with Subscribe 0.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"

namespace ibconform::suites {
namespace {

Record CreationNotice(Scenario& test, uint64_t group) {
  CreateGroup(test.host(1), TestMgid(group));
  return NoticeAbout(test.subnet(), Trap::kGroupCreated, TestMgid(group));
}

CONFORMANCE_TEST(events_unsubscribe, ends_reports, Verifies(req::kCancelEndsReports),
                 Needs(Role::kSa)) {
  const Record subscription = Subscription(Trap::kGroupCreated);
  const Subscriber subscriber(test.host(0), subscription);
  const Subscriber bystander(test.host(1), subscription);
  subscriber.AwaitReport(CreationNotice(test, 1));

  ExpectOk("it can be cancelled", test.host(0).sa().Set(Cancelling(subscription)));
  const Record later = CreationNotice(test, 2);
  bystander.ExpectReport("another port's like subscription stays", later);
  subscriber.ExpectNoReport("no more Reports come", later);

  subscriber.Subscribe(subscription);
  subscriber.ExpectReport("subscribing again brings them back", CreationNotice(test, 3));
}

CONFORMANCE_TEST(events_unsubscribe, unknown_refused,
                 Verifies(req::kCancelEndsReports, req::kRefusalClearsSubscribe),
                 Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0));
  const Reply reply = test.host(0).sa().Set(Cancelling(Subscription(Trap::kGroupCreated)));
  ExpectUnknown({req::kCancelEndsReports, "it is refused"}, reply);
  ExpectField({req::kRefusalClearsSubscribe, "the answer has Subscribe 0"}, reply.record(),
              inform_info::kSubscribe, 0);
  subscriber.ExpectNoReport({req::kCancelEndsReports, "it does not subscribe"},
                            CreationNotice(test, 1));
}

CONFORMANCE_TEST(events_unsubscribe, only_by_subscriber, Verifies(req::kSubscriptionIdentity),
                 Needs(Role::kSa)) {
  const Record subscription = Subscription(Trap::kGroupCreated);
  const Subscriber subscriber(test.host(0), subscription);
  ExpectUnknown("another port cannot cancel it", test.host(1).sa().Set(Cancelling(subscription)));
  subscriber.ExpectReport("Reports still come", CreationNotice(test, 1));
}

// A wildcard in a cancellation is a value like any other.
CONFORMANCE_TEST(events_unsubscribe, wildcard_cancels_only_itself,
                 Verifies(req::kCancelEndsReports), Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0), Subscription(Trap::kGroupCreated));
  ExpectUnknown("it is refused", test.host(0).sa().Set(Cancelling(SubscriptionToAll())));
  subscriber.ExpectReport("Reports still come", CreationNotice(test, 1));
}

CONFORMANCE_TEST(events_unsubscribe, needs_the_qpn, Verifies(req::kSourceQpSubscribes),
                 Needs(Role::kSa)) {
  const Record subscription = Subscription(Trap::kGroupCreated);
  const Subscriber subscriber(test.host(0), subscription);
  ExpectUnknown("QPN 0 names no subscription",
                test.host(0).sa().Set(Cancelling(subscription, Qpn(0))));
  subscriber.ExpectReport("Reports still come", CreationNotice(test, 1));
}

// The QP that subscribed may be gone by then.
CONFORMANCE_TEST(events_unsubscribe, from_another_qp, Verifies(req::kCancelFromAnyQp),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  const Qpn qp{0x012345};
  const Record subscription = Subscription(Trap::kGroupCreated);
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(0).sa().FromQp(qp).Set(subscription));
  ExpectOk("QP1 can cancel it", test.host(0).sa().Set(Cancelling(subscription, qp)));
}

CONFORMANCE_TEST(events_unsubscribe, with_other_resp_time, Verifies(req::kRespTimeNoIdentity),
                 Needs(Role::kSa)) {
  const Record subscription = Subscription(Trap::kPortInService);
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        test.host(0).sa().Set(subscription));
  ExpectOk("it can be cancelled", test.host(0).sa().Set(Narrowed(Cancelling(subscription),
                                                                 inform_info::kRespTimeValue, 0)));
}

// The first, the last and those between are each found and unlinked.
CONFORMANCE_TEST(events_unsubscribe, in_any_order, Verifies(req::kCancelEndsReports),
                 Needs(Role::kSa)) {
  const SaClient sa = test.host(0).sa();
  Records held;
  for (unsigned device = 1; device <= 24; ++device) {
    held.push_back(VendorSubscription(kSomeVendor, device));
    Given({req::kSubscriptionConfirmed, "the subscription is accepted"}, sa.Set(held.back()));
  }
  while (!held.empty()) {
    std::swap(held[test.Random(0, held.size() - 1)], held.back());
    if (!ExpectOk("each can be cancelled", sa.Set(Cancelling(held.back())))) return;
    if (!ExpectUnknown("none can be cancelled twice", sa.Set(Cancelling(held.back())))) return;
    held.pop_back();
  }
}

}  // namespace
}  // namespace ibconform::suites
