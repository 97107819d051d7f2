#include "conformance/explorer/workers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "conformance/os/descriptor.h"
#include "conformance/report/files.h"
#include "conformance/report/json.h"

namespace ibconform::explorer {
namespace {

// What a worker is about to do, a line for each thing. It outlasts the worker.
class Journal {
 public:
  Witness AsWitness() const {
    return {[this](const std::string& setup) { Append(setup); },
            [this](const Action& action) {
              Append(report::Json::array({action.kind, action.arguments, action.text}));
            }};
  }

  void ReadInto(History& history) const {
    history.actions.clear();
    std::istringstream lines(report::ReadWhole("/proc/self/fd/" + std::to_string(file_.get())));
    for (std::string line; std::getline(lines, line);) {
      const report::Json entry = report::Json::parse(line);
      if (entry.is_string()) history.setup_text = entry;
      if (entry.is_array()) history.actions.push_back({entry[0], entry[1], entry[2]});
    }
  }

 private:
  void Append(const report::Json& entry) const {
    const std::string line = entry.dump() + "\n";
    OrThrow(write(file_.get(), line.data(), line.size()), "write");
  }

  Descriptor file_{OrThrow(memfd_create("journal", MFD_CLOEXEC), "memfd_create")};
};

}  // namespace

std::optional<Played> Workers::Explore(const World& world, uint64_t seed, const Excuses& excuses,
                                       Instant end) {
  Draw draw(world, seed);
  const History history{&world, seed, draw.Setup(), excuses};
  const Source in_time = [end, drawn = Drawn(draw, world.length)](Course& course) {
    return std::chrono::steady_clock::now() < end ? drawn(course) : std::nullopt;
  };
  return Run(history, in_time, /*keeping_evidence=*/false);
}

std::optional<Played> Workers::Repeat(const History& history, bool keeping_evidence) {
  return Run(history, Listed(history.actions), keeping_evidence);
}

std::optional<Played> Workers::Run(const History& history, const Source& source,
                                   bool keeping_evidence) {
  if (supervisor_.StopRequest()) return std::nullopt;
  const World& world = *history.world;
  const Circumstances circumstances{history.setup, history.excuses,
                                    [this](std::string_view name) { return target_.Takes(name); },
                                    target_.DefaultSaKey().has_value(), scratch_.path()};
  const Journal journal;
  const harness::TestCase test{"explore", world.verifies, world.needs,
                               [&](harness::Scenario& scenario) {
                                 Play(scenario, world, circumstances, source, journal.AsWitness());
                               }};
  std::optional<Played> played;
  supervisor_.Use(history.seed, keeping_evidence);
  supervisor_.Run({&test}, 1, [&](report::TestResult result, const std::filesystem::path& folder) {
    played = {history, std::move(result.outcome)};
    if (keeping_evidence && !folder.empty()) played->evidence = EvidenceIn(folder);
    return true;
  });
  if (played) journal.ReadInto(played->history);
  return played;
}

}  // namespace ibconform::explorer
