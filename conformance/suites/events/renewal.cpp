// A port subscribes again to what it has already.
#include <set>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites {
namespace {

// The SA may keep the first subscription too.
CONFORMANCE_TEST(events_report, to_the_lid_of_a_renewal, Verifies(req::kReportAddress),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kLmc, 2)});
  Host& host = test.host(0);
  const Subscriber subscriber(host, Subscription(Trap::kGroupCreated));
  Address address = host.sa().address();
  address.path_bits = 3;
  Given({req::kSubscriptionConfirmed, "the renewal is accepted"},
        host.sa().At(address).Set(Subscription(Trap::kGroupCreated)));
  CreateGroup(test.host(1));
  const Record created = NoticeAbout(subnet, Trap::kGroupCreated, TestMgid());
  const auto is_at_new_lid = [](const Arrival& report) { return report.from.path_bits == 3; };
  Expect("a Report goes to the LID that the renewal came from", subnet.WaitFor([&] {
    return std::ranges::any_of(ReportsOf(host, created), is_at_new_lid);
  }));
}

bool EnumsDiffer(Host& host) {
  const Record query =
      Record(inform_record::kLayout).Set(inform_record::kSubscriberGid, host.gid());
  const std::vector<Record> records =
      Given({req::kInformRecords, "the SA lists the subscriptions"}, host.sa().GetTable(query))
          .records();
  std::set<uint64_t> enums;
  for (const Record& record : records) enums.insert(record.Get(inform_record::kEnum));
  return records.size() > 1 && enums.size() == records.size();
}

CONFORMANCE_TEST(events_record, enums_differ_after_renewals, Verifies(req::kInformRecordEnum),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  RequireRecords(host, inform_record::kLayout);
  const Subscriber subscriber(host);
  const auto subscribe_to_both = [&] {
    for (const Trap trap : {Trap::kGroupCreated, Trap::kGroupDeleted})
      subscriber.Subscribe(Subscription(trap));
  };
  subscribe_to_both();
  if (!EnumsDiffer(host)) NotApplicable("the SA does not number subscriptions");
  subscribe_to_both();
  Expect("each still has its own", EnumsDiffer(host));
}

}  // namespace
}  // namespace ibconform::suites
