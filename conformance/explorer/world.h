// What `ibconform explore` needs to know of the thing that it explores. A world declares its kinds
// of action and their parameters, and judges each action. Drawing, shrinking, saving and replaying
// are then the same for all worlds.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conformance/harness/registry.h"

namespace ibconform::explorer {

// It takes the values from 0 to count - 1. A failing case is shrunk towards 0, so that should be
// the plainest. A history favours a few values for each name, so kinds that share a name meet
// often.
struct Parameter {
  std::string name;
  unsigned count;
};

// A value for each parameter.
using Arguments = std::map<std::string, unsigned>;

struct Kind {
  std::string name;  // Cases and baselines store it.
  unsigned weight;   // How often it is drawn, beside the other kinds that a history uses.
  std::vector<Parameter> parameters{};
};

struct Action {
  std::string kind;
  Arguments arguments{};
  std::string text{};  // What it meant when it was last carried out.
};

// What a history must not stumble over, since it is known already: the ids of written tests that
// fail, and the names of checks that fail with no action at all.
using Excuses = std::set<std::string>;

// An action that can be carried out now.
struct Step {
  std::string text;               // For people: "host1 joins group 0 as a full member".
  std::function<void()> perform;  // Judges the outcome too, with the checks of any test.
};

// A world in the course of one history. It lives in a test's worker.
class Course {
 public:
  virtual ~Course() = default;
  // The set-up, for people.
  virtual std::string Describe() const = 0;
  // Starts what is under test, and judges it.
  virtual void Begin() = 0;
  // Changes nothing. Nothing if the action's precondition does not hold, and it is then left out.
  // So any list of actions is a history, and a shrinker may drop any of them.
  virtual std::optional<Step> Plan(const Action& action) = 0;
  // Judges what is still open after the last action.
  virtual void End() = 0;
};

struct Circumstances {
  Arguments setup;
  Excuses excuses;
  // Whether the SM takes a setting. A world leaves out what it cannot have.
  std::function<bool(std::string_view setting)> takes = [](std::string_view) { return true; };
  bool knows_sa_key = true;
  std::filesystem::path
      scratch{};  // A folder for files that an SM is to read. Empty if there is none.
};

struct World {
  std::string name;  // Cases store it.
  harness::Verifies verifies;
  harness::Needs needs;
  std::vector<Parameter> setup;
  std::vector<Kind> kinds;
  unsigned length;  // Of a history that is drawn.
  // The written tests whose defects it can steer around or overlook, if they are excused.
  Excuses excusable;
  std::function<std::unique_ptr<Course>(harness::Scenario&, const Circumstances&)> open;
};

using Worlds = std::vector<const World*>;

}  // namespace ibconform::explorer
