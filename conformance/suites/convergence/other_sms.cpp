// Another SM changes, and no trap tells of it.
#include <fmt/format.h>

#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kBetter = 15;
constexpr unsigned kLesser = 1;

struct Standing {
  const char* name;
  SmState state;
  unsigned priority;
};

constexpr std::array<Standing, 8> kStandings{{
    {"lesser_not_active", SmState::kNotActive, kLesser},
    {"better_not_active", SmState::kNotActive, kBetter},
    {"lesser_discovering", SmState::kDiscovering, kLesser},
    {"better_discovering", SmState::kDiscovering, kBetter},
    {"lesser_standby", SmState::kStandby, kLesser},
    {"better_standby", SmState::kStandby, kBetter},
    {"lesser_master", SmState::kMaster, kLesser},
    {"better_master", SmState::kMaster, kBetter},
}};

bool ShouldLead(const Standing& other) {
  return other.priority == kBetter && other.state >= SmState::kStandby;
}

void Assume(OtherSm& other, const Standing& standing) {
  other.state = standing.state;
  other.priority = standing.priority;
}

void GivenSeen(OtherSm& other) {
  Subnet& subnet = other.host().subnet();
  Given({req::kBestSmIsMaster, "the master looks at the new SM"},
        subnet.WaitFor([&] { return other.polls > 0; }));
  subnet.AwaitSilence(20ms);
}

Records SmRecordsOf(Host& asker, const Port& sm) {
  return TableOf(asker.trusted_sa(), Record(sm_record::kLayout).Set(sm_record::kLid, sm.lid()));
}

// An SA need not know of other SMs, but what it says of one is true.
void ExpectRecordFollows(Host& asker, const OtherSm& other) {
  if (!asker.sa().GetTable(Record(sm_record::kLayout)).ok()) return;
  const auto is_true = [&](const Record& record) {
    const Record info = record.Part(sm_record::kInfo);
    return info.SameIn(other.Info(), sm_info::kPriority) &&
           info.SameIn(other.Info(), sm_info::kState);
  };
  Expect({req::kFollowsOtherSms, "its SMInfoRecord follows"}, asker.subnet().Poll([&] {
    return std::ranges::all_of(SmRecordsOf(asker, other.host().port()), is_true);
  }));
}

// An SM that sweeps without end is not watched for long, since that is costly.
void ExpectYields(Subnet& subnet, const OtherSm& other) {
  constexpr size_t kPacketsOfManySweeps = 5000;
  const auto has_yielded = [&] {
    return !other.handovers.empty() ||
           StateOf(subnet.host(1), subnet.sm_port()) == SmState::kStandby;
  };
  const auto is_spinning = [&, before = subnet.wire().sent().size()] {
    return subnet.wire().sent().size() > before + kPacketsOfManySweeps;
  };
  subnet.WaitFor([&] { return !other.handovers.empty() || is_spinning(); }, 2s);
  subnet.Poll([&] { return is_spinning() || has_yielded(); });
  Expect({req::kFollowsOtherSms, "the SM hands over or stands by"}, has_yielded());
}

// A new node shows that the SM is at work.
void ExpectLeads(Subnet& subnet) {
  subnet.control().Reboot(subnet.port("host3").node());
  ExpectConverged(req::kFollowsOtherSms, subnet.host(1));
}

void ChangeBesideMaster(Scenario& test, const Standing& from, const Standing& to) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm other(subnet.host(0), from.priority, from.state);
  GivenSeen(other);
  Assume(other, to);
  if (ShouldLead(to)) {
    ExpectYields(subnet, other);
  } else if (to.state == SmState::kMaster) {
    Expect({req::kFollowsOtherSms, "the lesser master gets a trap"},
           subnet.WaitFor([&] { return !other.traps.empty(); }));
  } else {
    ExpectRecordFollows(subnet.host(1), other);
    ExpectLeads(subnet);
    Expect({req::kFollowsOtherSms, "the SM does not hand over"}, other.handovers.empty());
  }
}

void ChangeOverStandby(Scenario& test, const Standing& to) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), kBetter, SmState::kStandby);
  GivenHandedOver(master);
  Assume(master, to);
  ExpectLeads(subnet);
}

// An SM may or may not wait for a better one that is still discovering, so that is only a start.
DERIVED_TESTS(other_sms) {
  const Verifies rules(req::kFollowsOtherSms);
  for (const Standing& to : kStandings) {
    if (to.state == SmState::kDiscovering && to.priority == kBetter) continue;
    for (const Standing& from : kStandings) {
      const bool may_be_handed_to = from.priority == kBetter && from.state != SmState::kNotActive;
      if (&from == &to || may_be_handed_to) continue;
      DeriveTest("sm_rival", fmt::format("{}_becomes_{}", from.name, to.name), rules, SeveralSms(),
                 [&from, &to](Scenario& test) { ChangeBesideMaster(test, from, to); });
    }
    if (ShouldLead(to) || to.state == SmState::kMaster) continue;
    DeriveTest("sm_rival", fmt::format("own_master_becomes_{}", to.name), rules, SeveralSms(),
               [&to](Scenario& test) { ChangeOverStandby(test, to); });
  }
}

struct Departure {
  const char* name;
  void (*make)(OtherSm&);
};

void Quit(OtherSm& other) {
  other.answers = false;
  other.host().subnet().control().SetCapability(other.host().port(), capability::kIsSm, false);
}

const std::array<Departure, 4> kDepartures{{
    {"quits", Quit},
    {"hangs", [](OtherSm& other) { other.answers = false; }},
    {"is_unplugged",
     [](OtherSm& other) { other.host().subnet().control().LinkDown(other.host().port()); }},
    {"changes_its_key", [](OtherSm& other) { ++other.key, other.state = SmState::kStandby; }},
}};

// The SM is waiting for a handover that will never come, and the other has taken ports meanwhile.
void LesserMasterDeparts(Scenario& test, const Departure& departure) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm other(subnet.host(0), kLesser, SmState::kMaster);
  GivenSeen(other);
  subnet.port("host2").Set(port_info::kMasterSmLid, other.host().lid());
  departure.make(other);
  ExpectConverged(req::kFollowsOtherSms, subnet.host(1));
}

// It has taken the HANDOVER, and goes before it has done anything.
void HeirDeparts(Scenario& test, const Departure& departure) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm heir(subnet.host(0), kBetter, SmState::kStandby);
  Given({req::kBestSmIsMaster, "the SM hands over to a better one"},
        subnet.WaitFor([&] { return !heir.handovers.empty(); }));
  departure.make(heir);
  ExpectLeads(subnet);
}

DERIVED_TESTS(departures) {
  for (const Departure& departure : kDepartures) {
    DeriveTest("sm_rival", fmt::format("lesser_master_{}", departure.name),
               Verifies(req::kFollowsOtherSms), SeveralSms(),
               [&departure](Scenario& test) { LesserMasterDeparts(test, departure); });
    DeriveTest("sm_rival", fmt::format("heir_{}", departure.name), Verifies(req::kFollowsOtherSms),
               SeveralSms(), [&departure](Scenario& test) { HeirDeparts(test, departure); });
  }
}

// The first HANDOVER, with all its repeats, does not reach the better SM. Either may mend that, so
// both are under test.
void ExpectHandoverMended(Scenario& test, bool is_refused) {
  const SmSettings settings = Sociable().With(setting::kTimeoutMs, 400).With(setting::kPollMs, 500);
  Subnet& subnet = test.Start({.settings = settings});
  std::optional<uint64_t> spoiled;
  subnet.control().Intercept(fabric::Stage::kReachingDestination, [&](const Port&, Packet& packet) {
    if (!spoiled && smp_kind::kSetSmInfo.Fits(packet)) spoiled = packet.mad().Get(mad::kTid);
    if (!packet.is_smp() || packet.mad().Get(mad::kTid) != spoiled) return fabric::Disposition{};
    if (smp_kind::kSetSmInfo.Fits(packet)) {
      Write(packet.EditPayload(), mad::kMethod, Method::kGet);
    } else {
      Write(packet.EditPayload(), dr_smp::kStatus, Status::kBusy);
    }
    return fabric::Disposition{.drop = !is_refused};
  });
  Port& heir = subnet.port("host0");
  subnet.StartSm(heir, settings.With(setting::kPriority, kBetter));
  Given({req::kBestSmIsMaster, "the SM hands over to a better one"},
        subnet.WaitFor([&] { return spoiled.has_value(); }));
  if (Expect({req::kFailedHandoverIsUndone, "the better SM becomes Master"},
             Becomes(subnet.host(1), heir, SmState::kMaster)))
    ExpectConverged(req::kFailedHandoverIsUndone, subnet.host(1), &heir);
}

CONFORMANCE_TEST(sm_rival, handover_is_lost, Verifies(req::kFailedHandoverIsUndone), SeveralSms()) {
  ExpectHandoverMended(test, false);
}

CONFORMANCE_TEST(sm_rival, handover_is_refused, Verifies(req::kFailedHandoverIsUndone),
                 SeveralSms()) {
  ExpectHandoverMended(test, true);
}

CONFORMANCE_TEST(sm_rival, record_ends_with_its_sm, Verifies(req::kFollowsOtherSms), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  RequireRecords(subnet.host(1), sm_record::kLayout);
  OtherSm other(subnet.host(0), kLesser, SmState::kStandby);
  GivenSeen(other);
  Quit(other);
  Expect({req::kFollowsOtherSms, "the SMInfoRecord goes"},
         subnet.Poll([&] { return SmRecordsOf(subnet.host(1), other.host().port()).empty(); }));
}

// The SM has lost its master, and has to find that there is one all the same.
void ExpectFindsMaster(Subnet& subnet, const OtherSm& master) {
  const Instant start = subnet.now();
  Expect({req::kFollowsOtherSms, "the SM polls the master"},
         subnet.WaitFor([&, before = master.polls] { return master.polls > before + 4; }));
  Expect({req::kFollowsOtherSms, "it is in Standby"},
         Becomes(subnet.host(2), subnet.sm_port(), SmState::kStandby));
  ExpectEqual({req::kStandbyLeavesSubnetAlone, "it configures nothing"},
              SetsSentBy(subnet, subnet.sm_port(), start), 0);
}

Verifies StandbyRules() { return Verifies(req::kFollowsOtherSms, req::kStandbyLeavesSubnetAlone); }

CONFORMANCE_TEST(sm_rival, own_master_moves, StandbyRules(), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), kBetter, SmState::kStandby);
  GivenHandedOver(master);
  subnet.control().LinkDown(master.host().port());
  subnet.control().Connect(master.host().port(), subnet.port("switch1").node().port(8));
  ExpectFindsMaster(subnet, master);
}

CONFORMANCE_TEST(sm_rival, own_master_hands_over_to_a_third, StandbyRules(), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm first(subnet.host(0), kBetter, SmState::kStandby);
  GivenHandedOver(first);
  const OtherSm second(subnet.host(1), kBetter, SmState::kMaster);
  Assume(first, {"", SmState::kStandby, kLesser});
  ExpectFindsMaster(subnet, second);
}

CONFORMANCE_TEST(sm_rival, third_enables_it, StandbyRules(), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm second(subnet.host(1), kLesser, SmState::kStandby);
  GivenSeen(second);
  OtherSm first(subnet.host(0), kBetter, SmState::kStandby);
  GivenHandedOver(first);
  Given({req::kSmTransitions, "DISABLE is accepted"},
        first.Command(subnet.sm_port(), SmCommand::kDisable));
  Quit(first);
  Assume(second, {"", SmState::kMaster, kBetter});
  Given({req::kSmTransitions, "STANDBY is accepted"},
        second.Command(subnet.sm_port(), SmCommand::kStandby));
  const Instant start = subnet.now();
  ExpectFindsMaster(subnet, second);
  const auto is_discovery = [](const Frame& frame) {
    return smp_kind::kGetNodeInfo.Fits(frame.packet);
  };
  Expect({req::kFollowsOtherSms, "it takes the sender for its master, and looks for no other"},
         subnet.wire().Sent(is_discovery, start).empty());
}

}  // namespace
}  // namespace ibconform::suites
