// Which Reports are due, and whether just those were sent.
#pragma once

#include <set>

#include "conformance/model/flaw.h"
#include "conformance/model/vocabulary.h"

namespace ibconform::model {

// A subscription that was there at some time since the subnet last settled.
struct Listener {
  const Port* port;
  std::set<Lid> lids;  // That its port has had meanwhile.
  Record filter;       // An InformInfo.
  bool throughout;     // If not, it may have missed anything.
};

// What a notice is about: a port, or a group.
struct Subject {
  Gid gid{};
  Lid lid{};
  unsigned lid_count = 1;
  std::set<unsigned> keys{};
};

struct Occurrence {
  Trap trap;
  Subject subject;
  bool surely = true;     // It has happened at least once.
  bool only_once = true;  // If not, its subject may have had other LIDs and keys too.
};

// One transaction: repeats do not count.
struct SentReport {
  Lid to;
  Trap trap;
  Gid subject;
};

SentReport ReportIn(const Record& notice, Lid to);

void AuditReports(const std::vector<Listener>& listeners, std::vector<Occurrence> occurrences,
                  const std::vector<SentReport>& sent, Flaws& flaws);

}  // namespace ibconform::model
