// What must be sent to leave the subnet as it was found.
//
// An entry is in the port's journal before the request that it undoes is sent. So the supervisor
// can undo what a crashed worker has done, and the next run what a killed one has (recovery.h).
#pragma once

#include <set>

#include "hwtests/journal.h"
#include "hwtests/umad_link.h"

namespace ibconform::hardware {

class UndoLog {
 public:
  // `groups` are the multicast groups that were there before the run.
  explicit UndoLog(std::set<Gid> groups) : groups_(std::move(groups)) {}

  static void Add(const LocalPort& port, const JournalEntry& entry);

  // Sends this run's entries, the newest first, and forgets them. Those that get no answer are kept
  // for the next try, and their names are returned.
  std::vector<std::string> Undo(const std::vector<LocalPort>& ports, const Lab& lab) const;

  // Returns whether the SA has answered.
  bool SendToSa(UmadLink& link, const spec::Record& request) const;

 private:
  std::vector<std::string> UndoOn(const LocalPort& port, const Lab& lab, bool subscriptions) const;

  std::set<Gid> groups_;
};

// One record for each multicast group that the port may see. Nothing if the SA does not answer.
std::optional<std::vector<spec::Record>> GroupsSeenFrom(UmadLink& link);

// With the fields that ask for an action set to ask for none.
spec::Record AsSettings(spec::Record attribute);

}  // namespace ibconform::hardware
