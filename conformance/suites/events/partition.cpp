// Subscribers hear only of ports and groups that they can reach.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

const Needs kSetsPartitions(Role::kSa, Ability::kFabricControl);

CONFORMANCE_TEST(events_partition, subscribing_by_gid,
                 Verifies(req::kSubscriberReachesSources, req::kRefusalClearsSubscribe),
                 kSetsPartitions) {
  test.Start(Partitioned());
  const auto subscribe = [&](size_t from, size_t to) {
    return test.host(from).sa().Set(FromGid(SubscriptionToAll(), test.host(to).gid()));
  };
  ExpectOk({req::kSubscriberReachesSources, "a full member may name another"},
           subscribe(kRed0, kRed1));
  ExpectOk({req::kSubscriberReachesSources, "a full member may name a limited one"},
           subscribe(kRed0, kLimitedRed0));
  ExpectOk({req::kSubscriberReachesSources, "a limited member may name a full one"},
           subscribe(kLimitedRed0, kRed0));
  ExpectRefused({req::kSubscriberReachesSources, "a limited member may not name another"},
                subscribe(kLimitedRed0, kLimitedRed1));
  const Reply reply = subscribe(kRed0, kBlue0);
  if (!ExpectRefused({req::kSubscriberReachesSources, "a stranger may not be named"}, reply))
    return;
  ExpectField({req::kRefusalClearsSubscribe, "the refusal has Subscribe 0"}, reply.record(),
              inform_info::kSubscribe, 0);
}

CONFORMANCE_TEST(events_partition, subscribing_by_lid_range,
                 Verifies(req::kSubscriberReachesSources), kSetsPartitions) {
  SubnetPlan plan = Partitioned();
  PresetLids(plan.topology);
  test.Start(plan);
  const auto subscribe = [&](uint64_t begin, uint64_t end) {
    return test.host(kRed0).sa().Set(FromLids(SubscriptionToAll(), begin, end));
  };
  const Lid peer = test.host(kRed1).lid();
  const Lid first_stranger = test.host(kBlue0).lid();
  const Lid last_stranger = test.host(kBlue1).lid();
  const Lid next_peer = test.host(kLimitedRed0).lid();
  Given("the LIDs rise",
        peer < first_stranger && first_stranger < last_stranger && last_stranger < next_peer);

  ExpectOk("a range may end just before a stranger", subscribe(peer, first_stranger - 1));
  ExpectOk("a range may begin just after a stranger", subscribe(last_stranger + 1, next_peer));
  ExpectOk("a peer's LID alone may be named", subscribe(peer, 0));
  ExpectOk("all LIDs may be named", subscribe(kAny, 0));
  ExpectRefused("a range may not end at a stranger", subscribe(peer, first_stranger));
  ExpectRefused("a range may not begin at a stranger", subscribe(last_stranger, next_peer));
  ExpectRefused("a range may not span a stranger", subscribe(peer, next_peer));
  ExpectRefused("a range to the last LID may not span one", subscribe(peer, 0xBFFF));
  ExpectRefused("a stranger's LID alone may not be named", subscribe(first_stranger, 0));
}

CONFORMANCE_TEST(events_partition, traps_of_ports,
                 Verifies(req::kReportsStayInPartition, req::kForbiddenSubscriptionDropped),
                 kSetsPartitions) {
  Subnet& subnet = test.Start(Partitioned());
  const Subscriber full(test.host(kRed0), SubscriptionToAll());
  const Subscriber limited(test.host(kLimitedRed0), SubscriptionToAll());
  full.Subscribe(VendorSubscription(kAny, kAny));

  const Record of_stranger = Raise(subnet, NoticeFrom(test.host(kBlue0).port()));
  const Record of_strange_vendor = Raise(subnet, VendorNoticeFrom(test.host(kBlue0).port()));
  const Record of_limited = Raise(subnet, NoticeFrom(test.host(kLimitedRed1).port()));
  const Record of_full = Raise(subnet, NoticeFrom(test.host(kRed1).port()));
  full.ExpectReports({req::kForbiddenSubscriptionDropped, "a full member still hears of members"},
                     {of_limited, of_full});
  limited.ExpectReport({req::kReportsStayInPartition, "a limited member hears of a full one"},
                       of_full);
  full.ExpectNoReports({req::kReportsStayInPartition, "nobody hears of a stranger"},
                       {of_stranger, of_strange_vendor});
  limited.ExpectNoReport(
      {req::kReportsStayInPartition, "a limited member does not hear of another"}, of_limited);
}

// The SM issues these and all can reach it, so it is the port in the details that counts.
CONFORMANCE_TEST(events_partition, ports_that_come_and_go,
                 Verifies(req::kPortsReported, req::kSubjectsStayInPartition), kSetsPartitions) {
  Subnet& subnet = test.Start(Partitioned());
  const Subscriber peer(test.host(kBlue0), SubscriptionToAll());
  const Subscriber stranger(test.host(kRed0), SubscriptionToAll());
  Port& port = test.host(kBlue1).port();
  const Record gone = NoticeAbout(subnet, Trap::kPortOutOfService, port.gid());
  const Record back = NoticeAbout(subnet, Trap::kPortInService, port.gid());

  subnet.control().LinkDown(port);
  peer.ExpectReport({req::kPortsReported, "a peer hears that it went"}, gone);
  subnet.control().LinkUp(port);
  peer.ExpectReport({req::kPortsReported, "a peer hears that it came"}, back);
  stranger.ExpectNoReports({req::kSubjectsStayInPartition, "a stranger hears nothing"},
                           {gone, back});
}

CONFORMANCE_TEST(events_partition, groups,
                 Verifies(req::kGroupsReported, req::kSubjectsStayInPartition), kSetsPartitions) {
  Subnet& subnet = test.Start(Partitioned());
  const Subscriber full(test.host(kRed0), SubscriptionToAll());
  const Subscriber limited(test.host(kLimitedRed0), SubscriptionToAll());
  const Subscriber stranger(test.host(kBlue0), SubscriptionToAll());
  const Records notices{NoticeAbout(subnet, Trap::kGroupCreated, TestMgid()),
                        NoticeAbout(subnet, Trap::kGroupDeleted, TestMgid())};

  CreateGroup(test.host(kRed1), Creation(TestMgid(), test.host(kRed1).gid(), kRed));
  LeaveGroup(test.host(kRed1));
  full.ExpectReports({req::kGroupsReported, "a full member of the group's partition hears"},
                     notices);
  limited.ExpectReports({req::kGroupsReported, "a limited member hears"}, notices);
  stranger.ExpectNoReports({req::kSubjectsStayInPartition, "a stranger hears nothing"}, notices);
}

// The range held no stranger when it was checked.
CONFORMANCE_TEST(events_partition, stranger_enters_range,
                 Verifies(req::kForbiddenSubscriptionDropped, req::kReportsStayInPartition),
                 kSetsPartitions) {
  SubnetPlan plan = Partitioned();
  PresetLids(plan.topology);
  const Lid last = PlanOf(plan.topology, "host2").lid;
  plan.prepare = [](Fabric& fabric) { fabric.LinkDown(fabric.FindEndPort("host2")); };
  Subnet& subnet = test.Start(plan);
  const Port& peer = subnet.port("host1");
  Port& stranger = subnet.port("host2");
  const Subscriber subscriber(test.host(kRed0),
                              FromLids(Subscription(Trap::kSystemImageChanged), peer.lid(), last));

  subnet.control().LinkUp(stranger);
  subnet.AwaitUp();
  if (stranger.lid() < peer.lid() || stranger.lid() > last) {
    NotApplicable("the SM does not keep the LID of a port that comes later");
  }
  subscriber.ExpectNoReport({req::kReportsStayInPartition, "the stranger is not reported"},
                            Raise(subnet, NoticeFrom(stranger)));
  subscriber.ExpectNoReport({req::kForbiddenSubscriptionDropped, "the subscription is gone"},
                            Raise(subnet, NoticeFrom(peer)));
}

}  // namespace
}  // namespace ibconform::suites
