// A set-up and a list of actions, and the file that keeps them.
#pragma once

#include <filesystem>

#include "conformance/explorer/world.h"
#include "conformance/harness/outcome.h"

namespace ibconform::explorer {

struct History {
  const World* world = nullptr;
  uint64_t seed = 1;  // Of faults, and of the order in which an SM's threads run.
  Arguments setup{};
  Excuses excuses{};
  std::vector<Action> actions{};
  std::string setup_text{};  // What the set-up meant when it was last used.
};

// In a cause, it parts the symptom from the kinds of action.
inline constexpr const char* kAfter = ", after ";

// A history, and the check that has failed in it.
struct Defect {
  History history;
  harness::Finding finding;
  harness::Verdict verdict = harness::Verdict::kFail;

  // The check, and how it has failed. That is the same in every run.
  std::string Symptom() const;
  // The symptom, and the kinds of action that bring it about: "CHECK: HOW, after join + reboot".
  // For a shrunk history, this is what tells defects apart.
  std::string Cause() const;
};

std::string SymptomOf(const harness::Finding& finding);

// The steps, the broken rule and what was seen, in whole lines.
std::string Explain(const Defect& defect);

std::string ToJson(const Defect& defect, const std::string& target);
// Throws std::runtime_error, naming the file and the cause.
Defect ReadDefect(const std::filesystem::path& file, const Worlds& worlds);

}  // namespace ibconform::explorer
