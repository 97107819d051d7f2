#include "conformance/explorer/draw.h"

namespace ibconform::explorer {
namespace {

constexpr unsigned kTriesForAKind = 12;
constexpr unsigned kKindsTried = 100;

}  // namespace

Draw::Draw(const World& world, uint64_t seed, const std::set<std::string>& kinds)
    : world_(world), random_(seed) {
  const unsigned tenths_in_use = 3 + Below(6);
  while (urn_.empty()) {
    for (const Kind& kind : world.kinds) {
      const bool in_use = kinds.empty() ? Below(10) < tenths_in_use : kinds.contains(kind.name);
      if (in_use) urn_.insert(urn_.end(), kind.weight, &kind);
    }
    if (urn_.empty() && !kinds.empty()) throw std::logic_error("the world has no such kinds");
  }
}

Arguments Draw::Setup() {
  Arguments setup;
  for (const Parameter& parameter : world_.setup)
    setup[parameter.name] = Below(4) == 0 ? 0 : Below(parameter.count);
  return setup;
}

unsigned Draw::ValueOf(const Parameter& parameter) {
  const auto [entry, is_new] = favourites_.try_emplace(parameter.name);
  if (is_new) entry->second = {Below(parameter.count), Below(parameter.count)};
  return Below(2) == 0 ? entry->second[Below(2)] % parameter.count : Below(parameter.count);
}

std::optional<std::pair<Action, Step>> Draw::Next(Course& course) {
  for (unsigned tried = 0; tried < kKindsTried; ++tried) {
    const Kind& kind = *urn_[Below(urn_.size())];
    Action action{kind.name};
    for (unsigned tries = 0; tries < kTriesForAKind; ++tries) {
      for (const Parameter& parameter : kind.parameters)
        action.arguments[parameter.name] = ValueOf(parameter);
      if (std::optional<Step> step = course.Plan(action)) return std::pair(action, *step);
    }
  }
  return std::nullopt;
}

}  // namespace ibconform::explorer
