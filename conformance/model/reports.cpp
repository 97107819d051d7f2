#include "conformance/model/reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conformance/model/subscriptions.h"
#include "conformance/spec/requirements/reports.h"

namespace ibconform::model {
namespace {

struct Tally {
  unsigned least = 0;
  unsigned most = 0;
  bool is_unbounded = false;
  unsigned sent = 0;
};

bool IsOfPort(Trap trap) { return trap == Trap::kPortInService || trap == Trap::kPortOutOfService; }
bool IsOfGroup(Trap trap) { return trap == Trap::kGroupCreated || trap == Trap::kGroupDeleted; }

// How often agents raise the others, and how many of those reach the SM, is left to chance.
bool IsCounted(Trap trap) {
  return IsOfPort(trap) || IsOfGroup(trap) || trap == Trap::kSystemImageChanged;
}

// Subscriptions here leave Type and ProducerType open.
bool IsWanted(Record filter, const Occurrence& occurrence, bool at_any_lid) {
  if (at_any_lid) filter.Set(inform::kLidRangeBegin, kPermissiveLid);
  const Record notice =
      Record(notice::kLayout).Set(notice::kIsGeneric, 1).Set(notice::kTrapNumber, occurrence.trap);
  const Subject& subject = occurrence.subject;
  return Wants(filter, {notice, subject.gid, subject.lid, subject.lid_count});
}

bool MayHear(const Port& subscriber, const Subject& subject) {
  return std::ranges::any_of(subject.keys,
                             [&](unsigned key) { return subscriber.Admits(PKey(key)); });
}

void AddDue(const Listener& listener, const Occurrence& occurrence, Tally& tally) {
  const bool is_wanted = IsWanted(listener.filter, occurrence, /*at_any_lid=*/false);
  const bool is_due = is_wanted && MayHear(*listener.port, occurrence.subject);
  tally.least += is_due && occurrence.surely && listener.throughout;
  tally.most += is_due || (is_wanted && listener.port->gid() == occurrence.subject.gid);
  if (!occurrence.only_once || !listener.throughout)
    tally.is_unbounded |= IsWanted(listener.filter, occurrence, /*at_any_lid=*/true);
}

const Requirement& RuleOfTrap(Trap trap) {
  if (IsOfPort(trap)) return req::kPortsReported;
  return IsOfGroup(trap) ? req::kGroupsReported : req::kNoticeForwarded;
}

std::string CheckOfTally(Trap trap, const Tally& tally) {
  const auto number = static_cast<unsigned>(trap);
  if (tally.sent < tally.least)
    return fmt::format("each Report of trap {} that is due is sent", number);
  if (tally.most > 0) return fmt::format("a Report of trap {} is sent only once", number);
  return fmt::format("no Report of trap {} is sent that is not due", number);
}

}  // namespace

SentReport ReportIn(const Record& notice, Lid to) {
  const auto trap = notice.Get<Trap>(notice::kTrapNumber);
  const bool is_of_sm = IsOfPort(trap) || IsOfGroup(trap);
  return {to, trap,
          notice.GetGid(is_of_sm ? Inside(notice::kDetails, trap64::kGid) : notice::kIssuerGid)};
}

void AuditReports(const std::vector<Listener>& listeners, std::vector<Occurrence> occurrences,
                  const std::vector<SentReport>& sent, Flaws& flaws) {
  std::map<std::tuple<Lid, Trap, Gid>, Tally> tallies;
  for (const auto& [to, trap, subject] : sent) {
    const bool is_first = tallies[{to, trap, subject}].sent++ == 0;
    if (is_first && !IsCounted(trap)) occurrences.push_back({trap, {subject}, false, false});
  }
  for (const Listener& listener : listeners) {
    for (const Occurrence& occurrence : occurrences) {
      for (const Lid lid : listener.lids)
        AddDue(listener, occurrence, tallies[{lid, occurrence.trap, occurrence.subject.gid}]);
    }
  }
  for (const auto& [key, tally] : tallies) {
    if (tally.sent >= tally.least && (tally.is_unbounded || tally.sent <= tally.most)) continue;
    const auto& [to, trap, subject] = key;
    flaws.push_back(
        {{RuleOfTrap(trap), CheckOfTally(trap, tally)},
         fmt::format("LID {:#x} was sent {} about {}, and was due {}", to.value(), tally.sent,
                     ToString(subject), tally.sent < tally.least ? tally.least : tally.most)});
  }
}

}  // namespace ibconform::model
