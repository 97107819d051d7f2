// Traps 64 to 67, which the SM issues itself.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"

namespace ibconform::suites {
namespace {

const Needs kPullsCables(Role::kSa, Ability::kFabricControl, Hosts(4));

// The port's GID is known before it has a prefix.
Record PortNotice(Subnet& subnet, Trap trap, const Port& port) {
  return NoticeAbout(subnet, trap, {subnet.sm_port().gid().prefix, port.guid()});
}

void ExpectIssuedOnce(Host& host, const Subscriber& subscriber, const Record& expected) {
  subscriber.ExpectReportCount("one Report comes", expected, 1);
  for (const Arrival& report : ReportsOf(host, expected)) {
    const Record notice = report.mad.Part(sa::kData, notice::kLayout);
    ExpectFields("the SM is its issuer", notice, expected,
                 {notice::kProducerType, notice::kIssuerLid, notice::kIssuerGid});
    // OpenSM gives the first of these, and opa-fm the second.
    const auto type = notice.Get<NoticeType>(notice::kType);
    Expect("its type is subnet management or informational",
           type == NoticeType::kSubnetManagement || type == NoticeType::kInformational);
  }
}

SubnetPlan WithOtherPrefix(const char* unplugged = nullptr) {
  return {.settings = SmSettings().With(setting::kSubnetPrefix, 0xFEC0'0000'0000'1234),
          .prepare = [=](Fabric& fabric) {
            if (unplugged) fabric.LinkDown(fabric.FindEndPort(unplugged));
          }};
}

CONFORMANCE_TEST(events_ports, new_port, Verifies(req::kPortsReported), kPullsCables) {
  Subnet& subnet = test.Start(WithOtherPrefix("host3"));
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  Port& port = subnet.port("host3");
  subnet.control().LinkUp(port);
  ExpectIssuedOnce(test.host(0), subscriber, PortNotice(subnet, Trap::kPortInService, port));
  subscriber.ExpectNoReports("ports that were there are not reported",
                             {PortNotice(subnet, Trap::kPortInService, test.host(1).port()),
                              PortNotice(subnet, Trap::kPortInService, subnet.port("switch1")),
                              PortNotice(subnet, Trap::kPortOutOfService, port)});
}

CONFORMANCE_TEST(events_ports, lost_port, Verifies(req::kPortsReported), kPullsCables) {
  Subnet& subnet = test.Start(WithOtherPrefix());
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  Port& port = test.host(3).port();
  subnet.control().LinkDown(port);
  ExpectIssuedOnce(test.host(0), subscriber, PortNotice(subnet, Trap::kPortOutOfService, port));
  subscriber.ExpectNoReports("ports that stay are not reported",
                             {PortNotice(subnet, Trap::kPortOutOfService, test.host(1).port()),
                              PortNotice(subnet, Trap::kPortOutOfService, subnet.port("switch1")),
                              PortNotice(subnet, Trap::kPortInService, port)});
}

// The subscription also has to outlive the sweeps between.
CONFORMANCE_TEST(events_ports, port_comes_and_goes, Verifies(req::kPortsReported), kPullsCables) {
  Subnet& subnet = test.subnet();
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  Port& port = test.host(1).port();
  for (size_t round = 1; round <= 2; ++round) {
    subnet.control().LinkDown(port);
    subscriber.ExpectReportCount("each loss is reported",
                                 PortNotice(subnet, Trap::kPortOutOfService, port), round);
    subnet.control().LinkUp(port);
    subscriber.ExpectReportCount("each return is reported",
                                 PortNotice(subnet, Trap::kPortInService, port), round);
  }
}

CONFORMANCE_TEST(events_ports, switch_with_its_hosts, Verifies(req::kPortsReported), kPullsCables) {
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  const auto near = topology.AddSwitch("near");
  const auto far = topology.AddSwitch("far");
  topology.Connect({near, 8}, {far, 8});
  topology.Connect(sm, near);
  topology.Connect(topology.AddHost("subscriber"), near);
  topology.Connect(topology.AddHost("a"), far);
  topology.Connect(topology.AddHost("b"), far);
  Subnet& subnet = test.Start({.topology = topology});
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  const auto all_behind = [&](Trap trap) {
    return Records{PortNotice(subnet, trap, subnet.port("far")),
                   PortNotice(subnet, trap, subnet.port("a")),
                   PortNotice(subnet, trap, subnet.port("b"))};
  };

  Port& trunk = subnet.control().node(near).port(8);
  subnet.control().LinkDown(trunk);
  subscriber.ExpectReports("each end port is reported lost", all_behind(Trap::kPortOutOfService));
  subnet.control().LinkUp(trunk);
  subscriber.ExpectReports("each end port is reported found", all_behind(Trap::kPortInService));
}

// The node stays, so an SM that compares only nodes sees nothing.
CONFORMANCE_TEST(events_ports, second_port_of_a_host, Verifies(req::kPortsReported), kPullsCables) {
  fabric::Topology topology = TwoSwitches(2);
  const auto a_switch = static_cast<fabric::NodeIndex>(topology.nodes.size() - 1);
  const auto dual = topology.AddHost("dual", 2);
  topology.Connect(dual, a_switch);
  topology.Connect(dual, a_switch);
  Subnet& subnet = test.Start({.topology = topology});
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  const Port& first = subnet.control().node(dual).port(1);
  Port& second = subnet.control().node(dual).port(2);

  subnet.control().LinkDown(second);
  subscriber.ExpectReport("its loss is reported",
                          PortNotice(subnet, Trap::kPortOutOfService, second));
  subnet.control().LinkUp(second);
  subscriber.ExpectReport("its return is reported",
                          PortNotice(subnet, Trap::kPortInService, second));
  subscriber.ExpectNoReports("the first port is not reported",
                             {PortNotice(subnet, Trap::kPortOutOfService, first),
                              PortNotice(subnet, Trap::kPortInService, first)});
}

// A subscriber's first act is to ask for a path.
CONFORMANCE_TEST(events_ports, reported_port_is_usable, Verifies(req::kPortsReported),
                 kPullsCables) {
  Subnet& subnet = test.Start(WithOtherPrefix("host3"));
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  Port& port = subnet.port("host3");
  subnet.control().LinkUp(port);
  subscriber.AwaitReport(PortNotice(subnet, Trap::kPortInService, port));
  const Record query = Record(path_record::kLayout)
                           .Set(path_record::kSgid, test.host(0).gid())
                           .Set(path_record::kDgid, port.gid());
  Expect("a path to it is given", subnet.Poll([&] { return test.host(0).sa().Get(query).ok(); }));
}

CONFORMANCE_TEST(events_groups, created, Verifies(req::kGroupsReported), Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  CreateGroup(test.host(1));
  JoinGroup(test.host(1));
  JoinGroup(test.host(0));
  ExpectIssuedOnce(test.host(0), subscriber,
                   NoticeAbout(test.subnet(), Trap::kGroupCreated, TestMgid()));
}

CONFORMANCE_TEST(events_groups, created_with_chosen_mgid, Verifies(req::kGroupsReported),
                 Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  const Gid chosen = CreateGroup(test.host(1), Gid{}).GetGid(mc_member::kMgid);
  subscriber.ExpectReport("the Report names it",
                          NoticeAbout(test.subnet(), Trap::kGroupCreated, chosen));
}

CONFORMANCE_TEST(events_groups, deleted, Verifies(req::kGroupsReported), Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  const Record deleted = NoticeAbout(test.subnet(), Trap::kGroupDeleted, TestMgid());
  CreateGroup(test.host(1));
  JoinGroup(test.host(0));
  LeaveGroup(test.host(1));
  subscriber.ExpectReportCount("nothing is reported while a full member stays", deleted, 0);
  JoinGroup(test.host(1), TestMgid(), kNonMember);
  LeaveGroup(test.host(0));
  ExpectIssuedOnce(test.host(0), subscriber, deleted);
}

CONFORMANCE_TEST(events_groups, created_again, Verifies(req::kGroupsReported), Needs(Role::kSa)) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  for (size_t round = 1; round <= 2; ++round) {
    CreateGroup(test.host(1));
    subscriber.ExpectReportCount("each creation is reported",
                                 NoticeAbout(test.subnet(), Trap::kGroupCreated, TestMgid()),
                                 round);
    LeaveGroup(test.host(1));
    subscriber.ExpectReportCount("each deletion is reported",
                                 NoticeAbout(test.subnet(), Trap::kGroupDeleted, TestMgid()),
                                 round);
  }
}

CONFORMANCE_TEST(events_groups, last_member_unplugged, Verifies(req::kLostMemberLeaves),
                 kPullsCables) {
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  CreateGroup(test.host(1));
  test.subnet().control().LinkDown(test.host(1).port());
  subscriber.ExpectReport("the deletion is reported",
                          NoticeAbout(test.subnet(), Trap::kGroupDeleted, TestMgid()));
}

CONFORMANCE_TEST(events_groups, refused_creation, Verifies(req::kGroupsReported),
                 Needs(Role::kSa)) {
  Require(test.host(0), sa_feature::kMulticast);
  const Subscriber subscriber(test.host(0), SubscriptionToAll());
  const Record impossible = Creation(TestMgid(), test.host(1).gid())
                                .With(mc_member::kMtuSelector, Selector::kGreaterThan)
                                .With(mc_member::kMtu, Mtu::k4096);
  Given({req::kGroupRealizable, "the creation is refused"},
        !test.host(1).sa().Set(impossible).ok());
  subscriber.ExpectNoReports("nothing is reported",
                             {NoticeAbout(test.subnet(), Trap::kGroupCreated, TestMgid()),
                              NoticeAbout(test.subnet(), Trap::kGroupDeleted, TestMgid())});
}

}  // namespace
}  // namespace ibconform::suites
