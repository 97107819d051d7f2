// Which subscriptions are one, and which are two.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"

namespace ibconform::suites {
namespace {

void ExpectApartInOrder(const std::string& order, const SaClient& sa, const Record& first,
                        const Record& second) {
  Given({req::kSubscriptionConfirmed, "the first is accepted"}, sa.Set(first));
  if (!ExpectUnknown(order + ", one does not cancel the other", sa.Set(Cancelling(second)))) {
    Given({req::kSubscriptionConfirmed, "the first is accepted again"}, sa.Set(first));
  }
  Given({req::kSubscriptionConfirmed, "the second is accepted"}, sa.Set(second));
  ExpectOk(order + ", the later does not replace the earlier", sa.Set(Cancelling(first)));
  ExpectOk(order + ", the later outlives the earlier", sa.Set(Cancelling(second)));
}

// A comparison that looks at only one side's fields goes wrong in only one order.
void ExpectApart(Scenario& test, const Record& a, const Record& b) {
  ExpectApartInOrder("forwards", test.host(0).sa(), a, b);
  ExpectApartInOrder("backwards", test.host(0).sa(), b, a);
}

// SAs agree on which of the fields that name a notice keep subscriptions apart, and on no others.
const Requirement& RuleOf(const Field& field) {
  const std::array agreed{inform_info::kTrapNumber, inform_info::kProducerType, inform_info::kQpn};
  return std::ranges::count(agreed, field.bit, &Field::bit) > 0 ? req::kSubscriptionIdentity
                                                                : req::kFiltersKeepApart;
}

DERIVED_TESTS(events_identity) {
  const auto derive = [](const char* name, const Record& base, const Field& field, auto a, auto b) {
    DeriveTest("events_identity", name, Verifies(RuleOf(field)), Needs(Role::kSa),
               [=](Scenario& test) {
                 ExpectApart(test, Narrowed(base, field, a), Narrowed(base, field, b));
               });
  };
  const Record generic = Subscription(Trap::kLocalChanges);
  const Record vendor = VendorSubscription(kSomeVendor, kSomeDevice);
  derive("is_generic", generic, inform_info::kIsGeneric, 0, 1);
  derive("type", generic, inform_info::kType, NoticeType::kInformational, kAny);
  derive("trap_number", generic, inform_info::kTrapNumber, Trap::kPortInService,
         Trap::kPortOutOfService);
  derive("producer_type", generic, inform_info::kProducerType, Producer::kHost, Producer::kSwitch);
  derive("vendor_type", vendor, inform_info::kType, NoticeType::kFatal, NoticeType::kUrgent);
  derive("device_id", vendor, inform_info::kTrapNumber, 0x0101, 0x0201);
  derive("vendor_id", vendor, inform_info::kProducerType, 0x02A5C3, 0x06A5C3);
}

CONFORMANCE_TEST(events_identity, gid, Verifies(req::kFiltersKeepApart), Needs(Role::kSa)) {
  const Record changes = Subscription(Trap::kLocalChanges);
  ExpectApart(test, FromGid(changes, test.host(0).gid()), FromGid(changes, test.host(1).gid()));
}

CONFORMANCE_TEST(events_identity, lid_range_begin, Verifies(req::kFiltersKeepApart),
                 Needs(Role::kSa)) {
  const Record changes = Subscription(Trap::kLocalChanges);
  const auto [low, high] = std::minmax({test.host(0).lid(), test.host(1).lid()});
  ExpectApart(test, FromLids(changes, low, high), FromLids(changes, high, high));
}

CONFORMANCE_TEST(events_identity, lid_range_end, Verifies(req::kFiltersKeepApart),
                 Needs(Role::kSa)) {
  const Record changes = Subscription(Trap::kLocalChanges);
  const auto [low, high] = std::minmax({test.host(0).lid(), test.host(1).lid()});
  ExpectApart(test, FromLids(changes, low, low), FromLids(changes, low, high));
}

// The two ask for different notices, though their LID ranges are the same.
CONFORMANCE_TEST(events_identity, gid_or_none, Verifies(req::kFiltersKeepApart), Needs(Role::kSa)) {
  const Record changes = Subscription(Trap::kLocalChanges);
  ExpectApart(test, FromGid(changes, test.host(1).gid()), changes);
}

CONFORMANCE_TEST(events_identity, gid_overrides_lid_range, Verifies(req::kFiltersKeepApart),
                 Needs(Role::kSa)) {
  const SaClient sa = test.host(0).sa();
  const Record by_gid = FromGid(Subscription(Trap::kLocalChanges), test.host(1).gid());
  Given({req::kSubscriptionConfirmed, "the first is accepted"}, sa.Set(FromLids(by_gid, 1, 2)));
  Given({req::kSubscriptionConfirmed, "the second is accepted"}, sa.Set(FromLids(by_gid, 3, 4)));
  ExpectOk("any LID range cancels it", sa.Set(Cancelling(FromLids(by_gid, 5, 6))));
  ExpectUnknown("the two were one", sa.Set(Cancelling(FromLids(by_gid, 1, 2))));
}

CONFORMANCE_TEST(events_identity, source_qp, Verifies(req::kSubscriptionIdentity),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  const Qpn qp{0x010001};
  const SaClient first = test.host(0).sa();
  const SaClient second = first.FromQp(qp);
  const Record subscription = Subscription(Trap::kPortInService);
  Given({req::kSubscriptionConfirmed, "the first is accepted"}, first.Set(subscription));
  Given({req::kSubscriptionConfirmed, "the second is accepted"}, second.Set(subscription));
  ExpectOk("the later does not replace the earlier", first.Set(Cancelling(subscription)));
  ExpectOk("the later outlives the earlier", second.Set(Cancelling(subscription, qp)));
}

// A cancellation that is wrong in any one bit of these fields finds nothing.
void ExpectEachBitCounts(Host& host, const Record& subscription, const std::vector<Field>& fields) {
  const SaClient sa = host.sa();
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"}, sa.Set(subscription));
  for (const Field& field : fields) {
    for (unsigned bit = 0; bit < field.width; ++bit) {
      const Record near = Cancelling(subscription).WithBitFlipped(field, bit).WithComponents(0);
      if (ExpectRefused({RuleOf(field), fmt::format("each bit of {} counts", field.name)},
                        sa.Set(near)))
        continue;
      Given({req::kSubscriptionConfirmed, "the subscription is accepted again"},
            sa.Set(subscription));
      break;
    }
  }
  ExpectOk({req::kSubscriptionIdentity, "the exact cancellation finds it"},
           sa.Set(Cancelling(subscription)));
}

CONFORMANCE_TEST(events_identity, each_bit_of_generic,
                 Verifies(req::kSubscriptionIdentity, req::kFiltersKeepApart), Needs(Role::kSa)) {
  const Lid lid = test.host(1).lid();
  // A range that ends at 0, or where it begins, has two spellings.
  ExpectEachBitCounts(test.host(0), FromLids(Subscription(Trap::kLocalChanges), lid, 0xBFFF),
                      {inform_info::kLidRangeBegin, inform_info::kLidRangeEnd, inform_info::kType,
                       inform_info::kTrapNumber, inform_info::kQpn, inform_info::kProducerType});
}

CONFORMANCE_TEST(events_identity, each_bit_of_vendor,
                 Verifies(req::kSubscriptionIdentity, req::kFiltersKeepApart), Needs(Role::kSa)) {
  ExpectEachBitCounts(test.host(0),
                      FromGid(VendorSubscription(kSomeVendor, kSomeDevice), test.host(1).gid()),
                      {inform_info::kGid, inform_info::kType, inform_info::kTrapNumber,
                       inform_info::kQpn, inform_info::kProducerType});
}

}  // namespace
}  // namespace ibconform::suites
