#include "conformance/explorer/shrink_history.h"

#include "conformance/explorer/minimal.h"

namespace ibconform::explorer {
namespace {

// A trial for each lower value would take long, and such values are seldom plainer.
constexpr unsigned kLowValuesTried = 3;

class HistoryShrinker {
 public:
  HistoryShrinker(History history, const Retrial& retry)
      : best_(std::move(history)), retry_(retry) {}

  History Run() {
    DropKinds();
    do {
      DropActions();
      progress_ = false;
      LowerSetup();
      LowerEverywhere();
      LowerArguments();
      DropPairs();
      DropIntroductions();
    } while (progress_);
    return best_;
  }

 private:
  bool Try(const History& candidate) {
    std::optional<History> failed = retry_(candidate);
    if (failed) best_ = std::move(*failed);
    progress_ |= failed.has_value();
    return failed.has_value();
  }

  bool TryActions(std::vector<Action> actions) {
    History candidate = best_;
    candidate.actions = std::move(actions);
    return Try(candidate);
  }

  // Most kinds have nothing to do with a failure, and one trial removes all actions of one.
  void DropKinds() {
    for (const Kind& kind : best_.world->kinds) {
      std::vector<Action> rest = best_.actions;
      if (std::erase_if(rest, [&](const Action& action) { return action.kind == kind.name; }) > 0)
        TryActions(rest);
    }
  }

  void DropActions() {
    Minimal(best_.actions, [&](const std::vector<Action>& rest) { return TryActions(rest); });
  }

  // Some actions undo each other, and neither can go alone.
  void DropPairs() {
    constexpr size_t kLongestForPairs = 24;
    for (size_t second = 1; second < best_.actions.size(); ++second) {
      for (size_t first = 0; first < second && best_.actions.size() <= kLongestForPairs; ++first) {
        std::vector<Action> rest = best_.actions;
        for (const size_t index : {second, first})
          rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(index));
        if (TryActions(rest)) return;
      }
    }
  }

  // An action may only bring in a host that later ones name, where one that is there would do.
  void DropIntroductions() {
    constexpr size_t kLongestForThis = 5;
    for (size_t index = 0; index < best_.actions.size() && best_.actions.size() <= kLongestForThis;
         ++index) {
      History rest = best_;
      rest.actions.erase(rest.actions.begin() + static_cast<std::ptrdiff_t>(index));
      std::set<std::pair<std::string, unsigned>> named;
      for (size_t later = index; later < rest.actions.size(); ++later)
        named.insert(rest.actions[later].arguments.begin(), rest.actions[later].arguments.end());
      for (const auto& [name, value] : named) {
        if (LowerEach(name, value, rest.actions)) return;
      }
    }
  }

  // `change` puts a value into a history, in the place of `value`.
  bool Lower(unsigned value, const std::function<void(History&, unsigned)>& change) {
    for (unsigned lower = 0; lower < std::min(value, kLowValuesTried); ++lower) {
      History candidate = best_;
      change(candidate, lower);
      if (Try(candidate)) return true;
    }
    return false;
  }

  void LowerSetup() {
    for (const Parameter& parameter : best_.world->setup) {
      Lower(best_.setup.at(parameter.name),
            [&](History& history, unsigned lower) { history.setup[parameter.name] = lower; });
    }
  }

  // Actions that name one host must go on doing so.
  void LowerEverywhere() {
    std::map<std::pair<std::string, unsigned>, unsigned> uses;
    for (const Action& action : best_.actions) {
      for (const auto& argument : action.arguments) ++uses[argument];
    }
    for (const auto& [use, count] : uses) {
      if (count > 1 && LowerEach(use.first, use.second, std::vector(best_.actions))) return;
    }
  }

  bool LowerEach(const std::string& name, unsigned value, const std::vector<Action>& actions) {
    return Lower(value, [&](History& history, unsigned lower) {
      history.actions = actions;
      for (Action& action : history.actions) {
        const auto argument = action.arguments.find(name);
        if (argument != action.arguments.end() && argument->second == value)
          argument->second = lower;
      }
    });
  }

  void LowerArguments() {
    for (size_t index = 0; index < best_.actions.size(); ++index) {
      const size_t before = best_.actions.size();
      for (const auto& argument : Arguments(best_.actions[index].arguments)) {
        Lower(argument.second, [&](History& history, unsigned lower) {
          history.actions[index].arguments[argument.first] = lower;
        });
        if (best_.actions.size() != before) return;
      }
    }
  }

  History best_;
  const Retrial& retry_;
  bool progress_ = false;
};

}  // namespace

History Shrink(History history, const Retrial& retry) {
  return HistoryShrinker(std::move(history), retry).Run();
}

}  // namespace ibconform::explorer
