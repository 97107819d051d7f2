// What an SM announces is true at that moment. A client acts on it at once: it sends when its port
// is Active, and asks for a path when it hears of a new port.
#include <fmt/format.h>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sm/changes.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

bool CanTalk(const Port& a, const Port& b) {
  return model::TraceRoute(a, b.lid()).end == &b && model::TraceRoute(b, a.lid()).end == &a;
}

// Judges each announcement against the true state. Switches answer slowly meanwhile, so an SM that
// does not wait for one step before the next is seen to.
class AnnouncementWatch : public fabric::Observer {
 public:
  explicit AnnouncementWatch(Site& site) : site_(site) {
    site.fabric().AddObserver(*this);
    site.fabric().Intercept(fabric::Stage::kReachingDestination, [](const Port& port,
                                                                    Packet& packet) {
      const bool is_table = smp_kind::kSetRoutes.Fits(packet) || smp_kind::kSetTrees.Fits(packet);
      return fabric::Disposition{.delay = port.node().is_switch() && is_table ? 5ms : 0ms};
    });
  }
  ~AnnouncementWatch() override { site_.fabric().RemoveObserver(*this); }

  void OnSent(const Port& source, const Packet& packet) override {
    if (!packet.is_mad() || !Frame{{}, &source, packet}.Is(Method::kReport)) return;
    const Record notice = packet.mad().Part(sa::kData, notice::kLayout);
    if (notice.Get<Trap>(notice::kTrapNumber) != Trap::kPortInService) return;
    const Gid subject = notice.Part(notice::kDetails, trap64::kLayout).GetGid(trap64::kGid);
    for (const Port* port : site_.fabric().EndPorts()) {
      if (port->guid() != subject.guid) continue;
      Judge("a port that is reported is Active", port->state() == PortState::kActive, *port);
      Judge("a port that is reported can be reached", CanTalk(site_.port("host0"), *port), *port);
    }
  }

  void OnArrived(const Port& port, const Packet& packet) override {
    if (port.node().is_switch() || !smp_kind::kSetPortInfo.Fits(packet)) return;
    const Record wanted = packet.mad().Part(smp::kData, port_info::kLayout);
    const Port& sm = site_.subnet().sm_port();
    if (!wanted.IsZero(port_info::kClientReregister) && &port != &sm) {
      Judge("a port that is told to reregister is told where",
            sm.Owns(wanted.Get<Lid>(port_info::kMasterSmLid)), port);
    }
    if (!smp_kind::kActivate.Fits(packet) || !port.peer()) return;
    ++activations_;
    Judge("a port that is activated has its P_Keys", site_.HasItsKeys(port), port);
    Judge("a port that is activated can reach the SM", CanTalk(port, sm), port);
    Judge("a port that is activated has its peer's MTU",
          wanted.Get(port_info::kNeighborMtu) == port.peer()->Get(port_info::kNeighborMtu), port);
    Flaws flaws;
    model::AuditEnforcement(port, flaws);
    Judge("a port that is activated is held to its partitions", flaws.empty(), port);
  }

  unsigned activations() const { return activations_; }

 private:
  static void Judge(const char* claim, bool holds, const Port& port) {
    Expect({req::kAnnouncementsAreTrue, claim}, holds, port.Name());
  }

  Site& site_;
  unsigned activations_ = 0;
};

void WatchAnnouncements(Scenario& test, void (*change)(Subnet&)) {
  Site site(test, SmPlace::kHost, SmSettings().With(setting::kTimeoutMs, 200));
  const Subscriber subscriber(site.host("host0"), Subscription(Trap::kPortInService));
  const AnnouncementWatch watch(site);
  change(site.subnet());
  site.subnet().AwaitUp();
  Given({req::kAnnouncementsAreTrue, "a host is activated"}, watch.activations() > 0);
}

DERIVED_TESTS(announcements) {
  for (const char* name :
       {"host_arrives", "host_reboots", "host_moves_to_another_switch", "one_of_two_ports_returns",
        "switch_arrives", "leaf_reboots", "all_others_reboot"}) {
    const auto change = std::ranges::find(SubnetChanges(), name, &SubnetChange::name);
    DeriveTest("sm_announcement", name, Verifies(req::kAnnouncementsAreTrue), SiteNeeds(),
               [make = change->make](Scenario& test) { WatchAnnouncements(test, make); });
  }
}

// The subscriber asks in the instant in which the Report arrives, while the SM may be held up in
// the rest of its sweep.
void ExpectSaAgrees(Scenario& test, const Record& notice, const Record& query, bool exists,
                    const std::function<void()>& cause) {
  Host& host = test.host(0);
  const Subscriber subscriber(host, SubscriptionToAll());
  cause();
  subscriber.AwaitReport(notice);
  const Reply table = host.sa().GetTable(query);
  Given({req::kSaAlwaysAnswers, "the SA answers"}, table.answered());
  Expect({req::kAnnouncementsAreTrue, "the SA agrees with its Report"},
         table.records().empty() != exists);
}

void SlowDownSmps(Subnet& subnet) {
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&subnet](const Port& port,
                                                                      Packet& packet) {
    return fabric::Disposition{.delay = &port == &subnet.sm_port() && packet.is_smp() ? 2ms : 0ms};
  });
}

void AskAboutPort(Scenario& test, bool arrives) {
  Subnet& subnet = test.Start({.prepare = [&](Fabric& fabric) {
    if (arrives) fabric.LinkDown(fabric.FindEndPort("host1"));
  }});
  Port& port = subnet.port("host1");
  SlowDownSmps(subnet);
  const Trap trap = arrives ? Trap::kPortInService : Trap::kPortOutOfService;
  ExpectSaAgrees(
      test, NoticeAbout(subnet, trap, port.gid()), PathQuery(test.host(0).port(), port), arrives,
      [&] { arrives ? subnet.control().LinkUp(port) : subnet.control().LinkDown(port); });
}

void AskAboutGroup(Scenario& test, bool is_created) {
  Subnet& subnet = test.subnet();
  Host& member = test.host(1);
  Require(member, sa_feature::kMulticast);
  if (!is_created) CreateGroup(member);
  SlowDownSmps(subnet);
  const Record request =
      is_created ? member.sa().Request(Method::kSet, Creation(TestMgid(), member.gid()))
                 : member.sa().Request(Method::kDelete, Membership(TestMgid(), member.gid()));
  const Trap trap = is_created ? Trap::kGroupCreated : Trap::kGroupDeleted;
  ExpectSaAgrees(test, NoticeAbout(subnet, trap, TestMgid()), OfGroup(), is_created, [&] {
    // The answer is not waited for, since the Report may come first.
    member.Send(member.sa().address(), request);
  });
}

DERIVED_TESTS(reports_and_tables) {
  const auto derive = [](const char* name, void (*body)(Scenario&, bool), bool exists) {
    DeriveTest("sm_announcement", name, Verifies(req::kAnnouncementsAreTrue), SiteNeeds(),
               [=](Scenario& test) { body(test, exists); });
  };
  derive("new_port_has_a_path", AskAboutPort, true);
  derive("lost_port_has_no_path", AskAboutPort, false);
  derive("new_group_is_listed", AskAboutGroup, true);
  derive("ended_group_is_not_listed", AskAboutGroup, false);
}

}  // namespace
}  // namespace ibconform::suites
