// How checks become verdicts.
#include "conformance/harness/execution.h"

#include "conformance/harness/checks.h"
#include "conformance/harness/scenario.h"

namespace ibconform::harness {
namespace {

spec::Requirement RuleOf(spec::Level level, spec::Basis basis) {
  return {.id = "a.rule", .role = spec::Role::kSm, .level = level, .basis = basis};
}
const spec::Requirement kMandatory = RuleOf(spec::Level::kMust, spec::Basis::kQuoted);
const spec::Requirement kAdvisory = RuleOf(spec::Level::kShould, spec::Basis::kQuoted);
const spec::Requirement kGuessed = RuleOf(spec::Level::kMust, spec::Basis::kInferred);

class EmptyTarget : public Target {
 public:
  std::string Name() const override { return "empty"; }
  bool Tests(spec::Role role) const override { return role == spec::Role::kSm; }
  bool Has(Ability /*ability*/) const override { return false; }
  bool Takes(std::string_view /*setting*/) const override { return false; }
  std::optional<uint64_t> DefaultSaKey() const override { return std::nullopt; }
  bool RunsInProcess() const override { return true; }
  std::unique_ptr<Bench> SetUp(const TestCase& /*test*/, fabric::Fabric& /*fabric*/,
                               const std::filesystem::path& /*scratch*/) const override {
    return nullptr;
  }
};

Verdict VerdictOf(const std::function<void()>& body) {
  const EmptyTarget target;
  const TestCase test{"a.b.c", Verifies(kMandatory), Needs(), [&](Scenario&) { body(); }};
  return RunTest(test, {target, 1}).verdict;
}

TEST(Verdicts, PassNeedsACheck) {
  EXPECT_EQ(VerdictOf([] { Expect("holds", true); }), Verdict::kPass);
  EXPECT_EQ(VerdictOf([] { Given("holds", true); }), Verdict::kError);
}

TEST(Verdicts, OnlyAWellFoundedMustFails) {
  EXPECT_EQ(VerdictOf([] { Expect("holds", false); }), Verdict::kFail);
  EXPECT_EQ(VerdictOf([] { Expect({kAdvisory, "holds"}, false); }), Verdict::kWarn);
  EXPECT_EQ(VerdictOf([] { Expect({kGuessed, "holds"}, false); }), Verdict::kWarn);
}

TEST(Verdicts, PlainGoogleTestAssertionsCount) {
  EXPECT_EQ(VerdictOf([] { EXPECT_EQ(1, 2); }), Verdict::kFail);
}

TEST(Verdicts, PreconditionHidesNoFailure) {
  EXPECT_EQ(VerdictOf([] { Given("holds", false); }), Verdict::kInconclusive);
  EXPECT_EQ(VerdictOf([] { Expect("holds", false), Given("holds", false); }), Verdict::kFail);
}

TEST(Verdicts, PreconditionThatIsAMandatoryRuleFails) {
  EXPECT_EQ(VerdictOf([] { Given({kMandatory, "holds"}, false); }), Verdict::kFail);
  EXPECT_EQ(VerdictOf([] { Given({kMandatory, "is answered"}, Reply()); }), Verdict::kFail);
  EXPECT_EQ(VerdictOf([] { Given({kGuessed, "holds"}, false); }), Verdict::kInconclusive);
}

TEST(Verdicts, PreconditionAccusesNoEquipment) {
  spec::Requirement of_sa = kMandatory;
  of_sa.role = spec::Role::kSa;
  EXPECT_EQ(VerdictOf([&] { Given({of_sa, "holds"}, false); }), Verdict::kInconclusive);
}

TEST(Verdicts, NoAnswerIsNoEmptyTable) {
  EXPECT_EQ(VerdictOf([] { Expect("is empty", Reply().records().empty()); }), Verdict::kFail);
}

TEST(Verdicts, TestersOwnErrorAccusesNobody) {
  EXPECT_EQ(VerdictOf([] { Expect("holds", false), throw std::logic_error("a slip"); }),
            Verdict::kError);
}

}  // namespace
}  // namespace ibconform::harness
