// Runs histories, each in a worker of its own, so that a crash or a hang loses nothing.
#pragma once

#include "conformance/explorer/case_files.h"
#include "conformance/explorer/history.h"
#include "conformance/explorer/play.h"
#include "conformance/runner/supervisor.h"

namespace ibconform::explorer {

struct Played {
  History history;  // As far as it was carried out.
  harness::Outcome outcome;
  CaseFiles evidence;
};

class Workers {
 public:
  Workers(const harness::Target& target, runner::Supervisor& supervisor)
      : target_(target), supervisor_(supervisor) {}

  // These give nothing once a signal has asked the search to stop.

  // Draws the history that has this seed. It is cut short at `end`, on the wall clock.
  std::optional<Played> Explore(const World& world, uint64_t seed, const Excuses& excuses,
                                Instant end);
  std::optional<Played> Repeat(const History& history, bool keeping_evidence = false);

 private:
  std::optional<Played> Run(const History& history, const Source& source, bool keeping_evidence);

  const harness::Target& target_;
  runner::Supervisor& supervisor_;
  os::Scratch scratch_;
};

}  // namespace ibconform::explorer
