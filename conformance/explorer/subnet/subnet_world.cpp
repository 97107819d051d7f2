#include "conformance/explorer/subnet/subnet_world.h"

#include "conformance/explorer/subnet/moves.h"
#include "conformance/spec/requirements/liveness.h"

namespace ibconform::suites::histories {
namespace {

constexpr unsigned kActionsInAHistory = 150;

const Moves& AllMoves() {
  static const Moves kAll = [] {
    Moves all;
    for (const Moves& some :
         {RequestMoves(), QueryMoves(), CableMoves(), NodeMoves(), FaultMoves()})
      all.insert(all.end(), some.begin(), some.end());
    return all;
  }();
  return kAll;
}

class SubnetCourse : public explorer::Course {
 public:
  SubnetCourse(Scenario& test, const explorer::Circumstances& circumstances)
      : test_(test), circumstances_(circumstances), site_(circumstances) {}

  std::string Describe() const override { return site_.Describe(); }

  void Begin() override {
    scene_.emplace(test_, site_, circumstances_).Conclude(Reach::kEverything);
  }

  Planned Plan(const explorer::Action& action) override {
    const auto is_it = [&](const Move& move) { return move.kind.name == action.kind; };
    return std::ranges::find_if(AllMoves(), is_it)->plan(*scene_, action.arguments);
  }

  void End() override {
    if (scene_->is_hurried()) scene_->Conclude(Reach::kEverything);
    scene_->Conclude(Reach::kEverything);
  }

 private:
  Scenario& test_;
  const explorer::Circumstances circumstances_;
  const Site site_;
  std::optional<Scene> scene_;
};

explorer::World MakeWorld() {
  std::vector<explorer::Kind> kinds;
  for (const Move& move : AllMoves()) kinds.push_back(move.kind);
  return {.name = "subnet",
          .verifies = Verifies(req::kStaysAlive),
          .needs = Needs(Role::kSm, Role::kSa, Ability::kFabricControl, Ability::kSmLifeCycle),
          .setup = SetupParameters(),
          .kinds = kinds,
          .length = kActionsInAHistory,
          .excusable = {excuse::kAll.begin(), excuse::kAll.end()},
          .open = [](Scenario& test, const explorer::Circumstances& circumstances) {
            return std::make_unique<SubnetCourse>(test, circumstances);
          }};
}

}  // namespace
}  // namespace ibconform::suites::histories

const ibconform::explorer::World& ibconform::explorer::SubnetWorld() {
  static const World kWorld = suites::histories::MakeWorld();
  return kWorld;
}
