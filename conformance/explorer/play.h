// Carries a history out, as the body of a test. It ends with the first check that fails.
#pragma once

#include "conformance/explorer/draw.h"

namespace ibconform::explorer {

// Gives the next action that can be carried out. Nothing ends the history.
using Source = std::function<std::optional<std::pair<Action, Step>>(Course&)>;

// Both refer to their argument.
Source Drawn(Draw& draw, unsigned length);
Source Listed(const std::vector<Action>& actions);

// Is told of the set-up and of each action beforehand, since either may end the process.
struct Witness {
  std::function<void(const std::string& setup)> on_setup;
  std::function<void(const Action&)> on_action;
};

void Play(harness::Scenario& test, const World& world, const Circumstances& circumstances,
          const Source& source, const Witness& witness);

}  // namespace ibconform::explorer
