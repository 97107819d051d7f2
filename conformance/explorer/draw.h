// Draws the set-up and the actions of one history. Each history uses only some kinds of action and
// favours a few values, since a mix of everything seldom does the same thing twice to one object.
#pragma once

#include <random>

#include "conformance/explorer/world.h"

namespace ibconform::explorer {

class Draw {
 public:
  // If kinds are named, the history uses just those.
  Draw(const World& world, uint64_t seed, const std::set<std::string>& kinds = {});

  Arguments Setup();
  // An action whose precondition holds, and its step. Nothing if none can be found.
  std::optional<std::pair<Action, Step>> Next(Course& course);

 private:
  // The standard distributions differ between libraries, and a seed must not.
  unsigned Below(size_t count) { return static_cast<unsigned>(random_() % count); }
  unsigned ValueOf(const Parameter& parameter);

  const World& world_;
  std::mt19937_64 random_;
  std::vector<const Kind*> urn_;  // Each kind in use, as often as it weighs.
  std::map<std::string, std::array<unsigned, 2>> favourites_;
};

}  // namespace ibconform::explorer
