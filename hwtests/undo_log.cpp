#include "hwtests/undo_log.h"

#include <algorithm>
#include <ranges>

#include "conformance/harness/reply.h"
#include "conformance/spec/layouts.h"

namespace ibconform::hardware {
namespace {

namespace mc_member = spec::mc_member;

// An SMP may be there several times, with each M_Key that its port may have by now.
std::string PurposeOf(const JournalEntry& entry) {
  const spec::Record request = entry.request();
  return ToHex((entry.is_for_sa() ? request : request.With(spec::smp::kMKey, 0)).bytes());
}

// Any answer but "busy" will do: an error mostly means that the test has cleaned up by itself.
bool SaTakes(UmadLink& link, const spec::Record& request) {
  constexpr unsigned kTriesOfUndoing = 3;
  constexpr uint64_t kBusy = 1;
  for (unsigned i = 0; i < kTriesOfUndoing; ++i) {
    const std::optional<Arrival> answer = link.Call(link.sa(), request);
    if (answer && !(answer->mad.Get(spec::mad::kStatus) & kBusy)) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<spec::Record>> GroupsSeenFrom(UmadLink& link) {
  const std::optional<Arrival> answer =
      link.Call(link.sa(), SaRequest(spec::Method::kGetTable, spec::Record(mc_member::kLayout)));
  if (!answer) return std::nullopt;
  return harness::Reply(*answer, mc_member::kLayout, spec::sa::kData).records();
}

spec::Record AsSettings(spec::Record attribute) {
  if (&attribute.layout() == &spec::switch_info::kLayout)
    attribute.Set(spec::switch_info::kPortStateChange, 0);
  if (&attribute.layout() != &spec::port_info::kLayout) return attribute;
  return attribute.Set(spec::port_info::kPortState, 0)
      .Set(spec::port_info::kPhysicalState, 0)
      .Set(spec::port_info::kClientReregister, 0);
}

void UndoLog::Add(const LocalPort& port, const JournalEntry& entry) {
  const Journal journal(port);
  std::vector<JournalEntry> entries = journal.Read();
  entries.push_back(entry);
  journal.Write(entries);
}

// Subscriptions go first, or the rest of the clean-up would bring Reports into the next test.
std::vector<std::string> UndoLog::Undo(const std::vector<LocalPort>& ports, const Lab& lab) const {
  std::vector<std::string> failures;
  for (const bool subscriptions : {true, false}) {
    for (const LocalPort& port : ports)
      std::ranges::move(UndoOn(port, lab, subscriptions), std::back_inserter(failures));
  }
  return failures;
}

std::vector<std::string> UndoLog::UndoOn(const LocalPort& port, const Lab& lab,
                                         bool subscriptions) const {
  const auto is_due = [&](const JournalEntry& entry) {
    return !entry.is_of_earlier_run && (spec::Read(entry.mad, spec::mad::kAttribute) ==
                                        spec::inform_info::kLayout.attribute) == subscriptions;
  };
  const Journal journal(port);
  std::vector<JournalEntry> entries = journal.Read();
  if (std::ranges::none_of(entries, is_due)) return {};

  const LocalPort fresh = port.Refreshed();  // The SM may have moved.
  UmadLink link(fresh, lab);
  std::set<std::string> undone;
  for (const JournalEntry& entry : std::views::reverse(entries)) {
    if (!is_due(entry) || undone.contains(PurposeOf(entry))) continue;
    if (entry.is_for_sa() ? SendToSa(link, entry.request())
                          : link.Call(kByDirectedRoute, entry.request()).has_value())
      undone.insert(PurposeOf(entry));
  }
  std::erase_if(entries, [&](const JournalEntry& entry) {
    return is_due(entry) && undone.contains(PurposeOf(entry));
  });
  journal.Write(entries);

  std::vector<std::string> failures;
  for (const JournalEntry& entry : entries) {
    if (is_due(entry)) failures.push_back(entry.Name());
  }
  return failures;
}

bool UndoLog::SendToSa(UmadLink& link, const spec::Record& request) const {
  const spec::Record member = request.Part(spec::sa::kData, mc_member::kLayout);
  if (request.Get(spec::mad::kAttribute) != mc_member::kLayout.attribute ||
      !member.IsZero(mc_member::kMgid))
    return SaTakes(link, request);

  // The SA has chosen the MGID, and the answer may not have been read. It is a new group with the
  // Q_Key that was asked for.
  const std::optional<std::vector<spec::Record>> groups = GroupsSeenFrom(link);
  return groups && std::ranges::all_of(*groups, [&](const spec::Record& group) {
           if (groups_.contains(group.GetGid(mc_member::kMgid)) ||
               !group.SameIn(member, mc_member::kQKey))
             return true;
           return SaTakes(
               link, request.With(spec::sa::kData, member.WithFieldOf(group, mc_member::kMgid)));
         });
}

}  // namespace ibconform::hardware
