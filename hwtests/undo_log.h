// What must be sent to leave the subnet as it was found.
//
// An entry is written before the request that it undoes is sent. The log is in memory that the
// supervisor shares, so it outlives a worker that crashes or is killed.
#pragma once

#include <set>

#include "hwtests/umad_link.h"

namespace ibconform::hardware {

class UndoLog {
 public:
  // `groups` are the multicast groups that were there before the run.
  explicit UndoLog(std::set<Gid> groups);

  // `port` is an index of the tester's ports. The request is for the SA, or is a directed-route
  // SMP.
  void Add(size_t port, const spec::Record& request) const;

  // Sends all entries, the newest first, and forgets them. Those that get no answer are kept for
  // the next try, and returned as text.
  std::vector<std::string> Undo(const std::vector<LocalPort>& ports, const Lab& lab) const;

 private:
  bool Send(UmadLink& link, const spec::Record& request) const;

  std::set<Gid> groups_;
  Descriptor file_;
};

// One record for each multicast group that the port may see. Nothing if the SA does not answer.
std::optional<std::vector<spec::Record>> GroupsSeenFrom(UmadLink& link);

}  // namespace ibconform::hardware
