// What an SM does to the rest of the subnet while one node is faulty, and to the link to that node.
#include <fmt/format.h>

#include "conformance/fabric/faults.h"
#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"

namespace ibconform::suites {
namespace {

constexpr Duration kFaultLasts = 3s;
constexpr PKey kOwnPartition{0x8110};

// The fault is in host1 or in switch1, which host1 is on. The even hosts are bystanders.
class FaultWatch : public fabric::Observer {
 public:
  explicit FaultWatch(Subnet& subnet) : subnet_(subnet) {
    for (const char* name : {"sm", "host0", "host2", "switch0"})
      before_.emplace(&subnet.port(name), subnet.port(name).info());
    subnet.control().AddObserver(*this);
  }
  ~FaultWatch() override { subnet_.control().RemoveObserver(*this); }

  void OnSent(const Port& source, const Packet& packet) override {
    // An agent has just done what it was told.
    if (packet.is_smp() && &source != &subnet_.sm_port() &&
        Read(packet.payload(), mad::kAttribute) == port_info::kLayout.attribute)
      Judge();
  }

  void OnArrived(const Port& port, const Packet& packet) override {
    if (!before_.contains(&port) || !smp_kind::kSetPortInfo.Fits(packet)) return;
    Spare("no bystander is told to reregister",
          Read(Slice(packet.payload(), smp::kData), port_info::kClientReregister) == 0, port);
  }

 private:
  static void Spare(const char* claim, bool holds, const Port& port) {
    if (!holds) Expect({req::kFaultSparesBystanders, claim}, false, port.Name());
  }

  void Judge() const {
    for (const auto& [port, info] : before_) {
      Spare("each bystander stays Active", port->state() == PortState::kActive, *port);
      Spare("each bystander keeps its LID", port->lid() == info.Get(port_info::kLid), *port);
    }
  }

  Subnet& subnet_;

  std::map<const Port*, Record> before_;
};

struct LastingFault {
  std::string name;
  const char* node;
  // Returns what ends the fault.
  std::function<std::function<void()>(Subnet&, Node&)> begin;
  bool hides_the_node = false;  // The SM cannot learn who it is, or what its port can do.
};

// The node reboots, and then each such request to it is lost or refused.
LastingFault Spoiling(const char* node, const SmpKind& kind, bool refuses) {
  using smp_kind::kGetNodeInfo, smp_kind::kGetPortInfo, smp_kind::kGetSwitchInfo;
  const auto begin = [&kind, refuses](Subnet& subnet, Node& victim) -> std::function<void()> {
    const auto tids = std::make_shared<std::set<uint64_t>>();
    const size_t handle = subnet.control().Intercept(
        fabric::Stage::kReachingDestination, [=, &kind, &victim](const Port& port, Packet& packet) {
          if (!packet.is_smp()) return fabric::Disposition{};
          const uint64_t tid = Read(packet.payload(), mad::kTid);
          if (&port.node() == &victim && kind.Fits(packet)) {
            tids->insert(tid);
            Write(packet.EditPayload(), mad::kMethod, Method::kGet);
            return fabric::Disposition{.drop = !refuses};
          }
          if (tids->contains(tid))
            Write(packet.EditPayload(), dr_smp::kStatus, Status::kInvalidField);
          return fabric::Disposition{};
        });
    subnet.control().Reboot(victim);
    if (!subnet.WaitFor([&] { return !tids->empty(); }))
      NotApplicable("this SM's sweep has no such step");
    return [&subnet, handle] { subnet.control().StopIntercepting(handle); };
  };
  return {
      fmt::format("{}_{}_{}", node == std::string_view("host1") ? "host" : "switch",
                  refuses ? "refuses" : "ignores", kind.name),
      node, begin,
      &kind == &kGetNodeInfo || &kind == &kGetSwitchInfo || (&kind == &kGetPortInfo && !refuses)};
}

std::function<void()> FallSilent(Subnet& subnet, Node& victim) {
  subnet.control().Silence(victim);
  subnet.control().Reboot(subnet.port("host4").node());
  return [&subnet, &victim] { subnet.control().Silence(victim, false); };
}

std::function<void()> TakeForeignKey(Subnet& subnet, Node& victim) {
  subnet.control().Reboot(victim);
  victim.first_end_port().Set(port_info::kMKey, 0xF0E1);
  victim.first_end_port().Set(port_info::kMKeyProtectBits, 3);
  return [] {};
}

std::function<void()> KeepFlapping(Subnet& subnet, Node& victim) {
  constexpr unsigned kFlaps = 8;
  fabric::Flap(subnet.control(), victim.port(1), kFaultLasts / kFlaps / 2, kFlaps);
  return [&subnet] { subnet.Watch(kQuietTime); };
}

std::vector<LastingFault> LastingFaults() {
  using namespace smp_kind;  // NOLINT(google-build-using-namespace)
  std::vector<LastingFault> faults{{"host_falls_silent", "host1", FallSilent},
                                   {"switch_falls_silent", "switch1", FallSilent},
                                   {"host_has_a_foreign_key", "host1", TakeForeignKey, true},
                                   {"switch_has_a_foreign_key", "switch1", TakeForeignKey, true},
                                   {"host_flaps", "host1", KeepFlapping},
                                   {"switch_flaps", "switch1", KeepFlapping}};
  for (const bool refuses : {false, true}) {
    for (const SmpKind* kind :
         {&kGetNodeInfo, &kGetPortInfo, &kGetPKeys, &kSetPKeys, &kSetPortInfo, &kArm})
      faults.push_back(Spoiling("host1", *kind, refuses));
    for (const SmpKind* kind : {&kGetNodeInfo, &kGetSwitchInfo, &kGetPortInfo, &kGetPKeys,
                                &kSetPKeys, &kSetPortInfo, &kSetRoutes, &kArm})
      faults.push_back(Spoiling("switch1", *kind, refuses));
  }
  return faults;
}

void ExpectBystandersServed(Subnet& subnet, const std::optional<Record>& group) {
  const Port& one = subnet.port("host0");
  const Port& other = subnet.port("host2");
  Expect({req::kFaultSparesBystanders, "packets pass between the bystanders"},
         Arrives(subnet, one, other, kOwnPartition, 8) &&
             Arrives(subnet, other, one, kOwnPartition, 8));
  Expect({req::kFaultSparesBystanders, "the SA answers them"}, subnet.SaAnswers(subnet.host(0)));
  if (!group) return;
  Flaws flaws;
  model::AuditTree(group->Get<Lid>(mc_member::kMlid), {&one, &other}, flaws);
  Expect({req::kFaultSparesBystanders, "their group's tree stands"}, flaws.empty());
}

long ResetsOf(const Subnet& subnet, const Port& port) {
  constexpr SmpKind kReset{"reset", Method::kSet, &port_info::kLayout, PortState::kDown};
  return std::ranges::count_if(subnet.wire().arrived(), [&](const Frame& frame) {
    return frame.port == &port.end_port() && kReset.Fits(frame.packet) &&
           frame.packet.mad().Get<uint8_t>(mad::kModifier) == port.number();
  });
}

void OutlastFault(Scenario& test, const LastingFault& fault) {
  Subnet& subnet = test.Start({TwoSwitches(5), SmSettings()
                                                   .With(setting::kSweepSeconds, 1)
                                                   .With(setting::kPartitions,
                                                         "Default=0x7fff: ALL=full;\n"
                                                         "p=0x110: ALL_CAS=full;\n")});
  std::optional<Record> group;
  if (Advertises(subnet.host(0), sa_feature::kMulticast)) {
    group = CreateGroup(subnet.host(0));
    JoinGroup(subnet.host(2));
  }
  const Subscriber subscriber(subnet.host(0), Subscription(Trap::kPortOutOfService));
  subnet.AwaitQuiet();

  Node& victim = subnet.port(fault.node).node();
  Port& link = *victim.port(1).peer();
  std::function<void()> end_fault;
  {
    const FaultWatch watch(subnet);
    end_fault = fault.begin(subnet, victim);
    subnet.Watch(kFaultLasts);
    ExpectBystandersServed(subnet, group);
  }
  if (fault.hides_the_node) {
    Expect({req::kNoLinkToTheUnknown, "the link to an unknown node stays in Init"},
           link.state() == PortState::kInit);
    ExpectThat({req::kNoLinkToTheUnknown, "it is reset once at most"}, ResetsOf(subnet, link),
               Le(1));
  }
  Expect({req::kFaultSparesBystanders, "no bystander is reported lost"},
         ReportsOf(subnet.host(0),
                   NoticeAbout(subnet, Trap::kPortOutOfService, subnet.port("host2").gid()))
             .empty());
  end_fault();
  subnet.control().Reboot(victim);
  ExpectConverged(req::kFaultSparesBystanders, subnet.host(0));
}

DERIVED_TESTS(lasting_faults) {
  for (const LastingFault& fault : LastingFaults()) {
    DeriveTest("sm_fault", fault.name,
               Verifies(req::kFaultSparesBystanders, req::kNoLinkToTheUnknown), SiteNeeds(),
               [fault](Scenario& test) { OutlastFault(test, fault); });
  }
}

}  // namespace
}  // namespace ibconform::suites
