#include <gmock/gmock.h>

#include "conformance/explorer/draw.h"
#include "conformance/explorer/shrink_history.h"

namespace ibconform::explorer {
namespace {

using testing::ElementsAre;

const World kDoors{.name = "doors",
                   .verifies = harness::Verifies(),
                   .needs = harness::Needs(),
                   .setup = {{"floors", 5}, {"colour", 5}},
                   .kinds = {{"open", 1, {{"door", 4}}},
                             {"close", 1, {{"door", 4}}},
                             {"kick", 1, {{"door", 4}, {"force", 9}}},
                             {"knock", 1, {{"door", 4}}}},
                   .length = 200};

// A door breaks if it is kicked hard after it has been closed, in a house with an upper floor.
class Doors : public Course {
 public:
  std::string Describe() const override { return ""; }
  void Begin() override {}
  void End() override {}
  std::optional<Step> Plan(const Action& action) override {
    const unsigned door = action.arguments.at("door");
    if ((action.kind == "open" && open_[door]) || (action.kind == "close" && !open_[door]))
      return std::nullopt;
    return Step{action.kind, [=, this] {
                  if (action.kind == "open" || action.kind == "close")
                    open_[door] = action.kind == "open";
                  slammed_[door] |= action.kind == "close";
                  is_broken |=
                      action.kind == "kick" && slammed_[door] && action.arguments.at("force") >= 2;
                }};
  }

  bool is_broken = false;

 private:
  std::array<bool, 4> open_{};
  std::array<bool, 4> slammed_{};
};

std::optional<History> UpToTheBreak(const History& history) {
  Doors doors;
  History done = history;
  done.actions.clear();
  for (const Action& action : history.actions) {
    const std::optional<Step> step = doors.Plan(action);
    if (!step) continue;
    step->perform();
    done.actions.push_back(action);
    if (doors.is_broken && history.setup.at("floors") > 0) return done;
  }
  return std::nullopt;
}

History DrawnHistory(uint64_t seed, const std::set<std::string>& kinds = {}) {
  Draw draw(kDoors, seed, kinds);
  History history{&kDoors, seed, draw.Setup()};
  Doors doors;
  while (history.actions.size() < kDoors.length) {
    const auto next = draw.Next(doors);
    if (!next) break;
    next->second.perform();
    history.actions.push_back(next->first);
  }
  return history;
}

std::set<std::string> KindsIn(const History& history) {
  std::set<std::string> kinds;
  for (const Action& action : history.actions) kinds.insert(action.kind);
  return kinds;
}

TEST(Draw, GivesEachHistoryKindsOfItsOwn) {
  std::set<std::set<std::string>> mixes;
  for (uint64_t seed = 0; seed < 60; ++seed) mixes.insert(KindsIn(DrawnHistory(seed)));
  EXPECT_GT(mixes.size(), 8U);
}

TEST(Draw, EndsWhenNoPreconditionCanHold) {
  EXPECT_EQ(DrawnHistory(1, {"open"}).actions.size(), 4U);
}

TEST(ShrinkHistory, EndsWithThePlainestCaseFromAnyStart) {
  unsigned shrunk = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const std::optional<History> failing = UpToTheBreak(DrawnHistory(seed));
    if (!failing) continue;
    ++shrunk;
    const Defect defect{Shrink(*failing, UpToTheBreak), {.check = "doors hold"}};
    EXPECT_EQ(defect.Cause(), "doors hold, after close + kick + open");
    EXPECT_EQ(defect.history.setup, (Arguments{{"floors", 1}, {"colour", 0}}));
    ASSERT_EQ(defect.history.actions.size(), 3U);
    EXPECT_THAT(defect.history.actions[2].arguments,
                ElementsAre(std::pair("door", 0), std::pair("force", 2)));
  }
  EXPECT_GT(shrunk, 2U);
}

}  // namespace
}  // namespace ibconform::explorer
