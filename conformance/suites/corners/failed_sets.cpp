// A node does not take what the SM sets. What does the SM believe of it then?
#include <fmt/format.h>

#include <set>

#include "conformance/spec/requirements/corners.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/sm/shapes.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kRefusalMark = 0x0BAD;

// No answer; a refusal, with a mark in its DiagCode; or a good status with the old values.
enum class Failure : uint8_t { kIgnores, kRefuses, kFeigns };

// Each such Set of PortInfo is without effect.
class FailingSets {
 public:
  FailingSets(Subnet& subnet, const Node& node, const SmpKind& kind, Failure failure)
      : subnet_(subnet) {
    handle_ = subnet.control().Intercept(
        fabric::Stage::kReachingDestination,
        [this, &node, &kind, failure](const Port& port, Packet& packet) {
          if (!packet.is_smp()) return fabric::Disposition{};
          const uint64_t tid = Read(packet.payload(), mad::kTid);
          if (&port.node() == &node && kind.Fits(packet)) {
            tids_.insert(tid);
            Write(packet.EditPayload(), mad::kMethod, Method::kGet);
            return fabric::Disposition{.drop = failure == Failure::kIgnores};
          }
          if (failure == Failure::kRefuses && tids_.contains(tid)) {
            Write(packet.EditPayload(), dr_smp::kStatus, Status::kInvalidField);
            Write(Slice(packet.EditPayload(), smp::kData), port_info::kDiagCode, kRefusalMark);
          }
          return fabric::Disposition{};
        });
  }
  FailingSets(const FailingSets&) = delete;
  FailingSets& operator=(const FailingSets&) = delete;

  void Await() const {
    if (!subnet_.WaitFor([&] { return !tids_.empty(); }))
      NotApplicable("this SM sends no such Set");
  }
  void End() const { subnet_.control().StopIntercepting(handle_); }

 private:
  Subnet& subnet_;
  size_t handle_;
  std::set<uint64_t> tids_;
};

void ExpectRefusalDisbelieved(Scenario& test, const char* name, const SmpKind& kind) {
  Subnet& subnet = test.Start({TwoSwitches(3)});
  Node& node = subnet.port(name).node();
  const FailingSets failing(subnet, node, kind, Failure::kRefuses);
  subnet.control().Reboot(node);
  failing.Await();
  // A sweep that follows at once may read the truth again, so the SA is asked more than once.
  unsigned marked = 0;
  for (unsigned i = 0; i < 10; ++i) {
    subnet.Watch(1ms * (1U << i));
    for (const Record& port : subnet.host(0).sa().GetTable(Record(port_record::kLayout)).records())
      marked += port.Part(port_record::kInfo).Get(port_info::kDiagCode) == kRefusalMark ? 1 : 0;
  }
  ExpectEqual("no PortInfoRecord shows what came with a refusal", marked, 0);
  failing.End();
  subnet.control().Reboot(node);
  ExpectConverged(req::kRefusalsAreNotBelieved, subnet.host(0));
}

DERIVED_TESTS(refused_sets) {
  for (const char* name : {"host1", "switch1"}) {
    for (const SmpKind* kind : {&smp_kind::kSetPortInfo, &smp_kind::kArm, &smp_kind::kActivate}) {
      DeriveTest("sm_refused", fmt::format("{}_by_{}", kind->name, name),
                 Verifies(req::kRefusalsAreNotBelieved), SiteNeeds(),
                 [=](Scenario& test) { ExpectRefusalDisbelieved(test, name, *kind); });
    }
  }
}

// "newcomer" arrives with this LID, and keeps it while `judge` runs.
void MeetStubbornPort(Subnet& subnet, Lid lid, Failure failure,
                      const std::function<void()>& judge) {
  Port& newcomer = subnet.port("newcomer");
  newcomer.Set(port_info::kLid, lid);
  const FailingSets failing(subnet, newcomer.node(), smp_kind::kSetPortInfo, failure);
  subnet.control().Connect(newcomer, SwitchPort(subnet, "leaf1", 8));
  failing.Await();
  for (unsigned i = 0; i < 5; ++i) {
    subnet.Watch(50ms);
    judge();
  }
  failing.End();
  subnet.control().Reboot(newcomer.node());
  ExpectConverged(req::kRejectedLidsAreNotRouted, subnet.host(0));
}

// An SM goes through its ports in the order of their GUIDs, and the last one may win.
void ExpectOwnerKeepsItsRoutes(Scenario& test, const char* name, Failure failure,
                               bool sorts_first) {
  fabric::Topology topology = Redundant();
  if (sorts_first) PlanOf(topology, "newcomer").guid = Guid(0x0002'0000'0000'0001);
  Subnet& subnet = test.Start({topology, WithShortTimeouts()});
  const Port& owner = subnet.port(name);
  MeetStubbornPort(subnet, owner.lid(), failure, [&] {
    for (const char* from : {"host0", "host1", "host2"}) {
      Expect("the LID still leads to its owner",
             model::TraceRoute(subnet.port(from), owner.lid()).end == &owner);
    }
  });
}

void ExpectTablesStayShort(Scenario& test, Failure failure) {
  constexpr Lid kNoUnicastLid{0xC001};
  constexpr unsigned kLastUnicastLid = 0xBFFF;
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  const auto top = [&] {
    return subnet.port("leaf0").node().switch_info().Get(switch_info::kLinearFdbTop);
  };
  if (top() >= kLastUnicastLid) NotApplicable("this SM's tables are that long already");
  MeetStubbornPort(subnet, kNoUnicastLid, failure, [&] {
    ExpectThat("the tables do not grow to their limit", top(), Lt(kLastUnicastLid));
  });
}

DERIVED_TESTS(stubborn_ports) {
  const Verifies rule(req::kRejectedLidsAreNotRouted);
  for (const auto& [how, way] :
       {std::pair("ignores", Failure::kIgnores), std::pair("refuses", Failure::kRefuses),
        std::pair("feigns", Failure::kFeigns)}) {
    const Failure failure = way;
    for (const char* owner : {"host0", "host3", "spine1"}) {
      for (const bool first : {false, true}) {
        DeriveTest(
            "sm_stubborn",
            fmt::format("{}_{}_with_the_lid_of_{}", how, first ? "low_guid" : "high_guid", owner),
            rule, SiteNeeds(),
            [=](Scenario& test) { ExpectOwnerKeepsItsRoutes(test, owner, failure, first); });
      }
    }
    DeriveTest("sm_stubborn", fmt::format("{}_with_a_multicast_lid", how), rule, SiteNeeds(),
               [=](Scenario& test) { ExpectTablesStayShort(test, failure); });
  }
}

}  // namespace
}  // namespace ibconform::suites
