#include "conformance/explorer/subnet/subnet_world.h"

#include "conformance/explorer/subnet/moves.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/services.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/spec/requirements/subscriptions.h"

namespace ibconform::suites::histories {
namespace {

constexpr unsigned kActionsInAHistory = 150;

const Moves& AllMoves() {
  static const Moves kAll = [] {
    Moves all;
    for (const Moves& some : {GroupMoves(), ServiceMoves(), SubscriptionMoves(), AliasMoves(),
                              QueryMoves(), CableMoves(), NodeMoves(), FaultMoves()})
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
    scene_->Relax();
    scene_->Conclude(Reach::kEverything);
  }

 private:
  Scenario& test_;
  const explorer::Circumstances circumstances_;
  const Site site_;
  std::optional<Scene> scene_;
};

// A crash counts against the first.
Verifies JudgedRules() {
  using namespace req;  // NOLINT(google-build-using-namespace)
  return Verifies(kStaysAlive, kAliasGuids, kAliasRefusals, kAllPairsReachable, kBestSmIsMaster,
                  kBringsSubnetUp, kCancelEndsReports, kDefaultPartition, kGroupEnds, kGroupJoined,
                  kGroupLeft, kGroupsListed, kGroupsReported, kHighLimitFits, kInformRecords,
                  kJoinMustFit, kLidsAreKept, kLidsAreUnique, kLinkEndsAgree, kLostMemberLeaves,
                  kMKeyIsApplied, kNoForwardingLoop, kNoticeForwarded, kOtherSlsAreUsable,
                  kPartitionsAreApplied, kPathEnds, kPathHolds, kPathIsBest, kPathsStayInPartition,
                  kPortsAreActive, kPortsKnowTheirSm, kPortsReported, kRecordsAreTrue,
                  kRecordsStayInPartition, kSaMethods, kSendOnlyGetsNothing, kServicesKept,
                  kServicesStayInPartition, kSettingsReachPorts, kSlToVlIsUsable, kSmInfoIsTrue,
                  kSubscriptionConfirmed, kSwitchesEnforcePartitions, kSwitchesReachEachOther,
                  kTrapRepressed, kTreeSpansMembers);
}

explorer::World MakeWorld() {
  std::vector<explorer::Kind> kinds;
  for (const Move& move : AllMoves()) kinds.push_back(move.kind);
  return {.name = "subnet",
          .verifies = JudgedRules(),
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
