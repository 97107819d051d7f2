#include "conformance/report/pin.h"

#include <gtest/gtest.h>

namespace ibconform::report {
namespace {

using enum harness::Verdict;

TestResult ResultOf(Verdict verdict, std::vector<harness::Finding> findings = {},
                    std::string id = "a.b.c", std::string message = "") {
  return {.id = std::move(id),
          .outcome = {
              .verdict = verdict, .message = std::move(message), .findings = std::move(findings)}};
}

TEST(Pin, HoldsWhenOnlyTheGradeDiffers) {
  for (const int grading : {1, kGrading}) {
    EXPECT_TRUE(
        Holds({kFail, {"x: LID"}}, ResultOf(kWarn, {{.check = "x", .how = "LID"}}), grading));
    EXPECT_TRUE(Holds({kWarn, {"x"}}, ResultOf(kFail, {{.check = "x"}}), grading));
  }
}

TEST(Pin, HoldsWhenAPreconditionHasComeToNameARule) {
  EXPECT_TRUE(Holds({kInconclusive, {"this did not hold: it joins"}},
                    ResultOf(kFail, {{.check = "it joins"}}), 1));
  const Pin refused{kInconclusive, {"this did not hold: it joins (0x0200 (request invalid))"}};
  const auto with = [](const char* how) {
    return ResultOf(kFail, {{.check = "it joins", .how = how}});
  };
  EXPECT_TRUE(Holds(refused, with("0x0200 (request invalid)"), 1));
  EXPECT_FALSE(Holds(refused, with("0x0100 (no resources)"), 1));
}

TEST(Pin, OfAnOlderGradingDoesNotKnowOfAPreconditionThatFailedAfterACheck) {
  const harness::Finding precondition{.check = "it joins", .is_precondition = true};
  EXPECT_TRUE(Holds({kFail, {"x"}}, ResultOf(kFail, {{.check = "x"}, precondition}), 1));
  EXPECT_FALSE(Holds({kFail, {"x"}}, ResultOf(kFail, {{.check = "x"}, precondition}), kGrading));
  EXPECT_FALSE(Holds({kFail, {"x"}}, ResultOf(kFail, {precondition}), 1));
}

TEST(Pin, BreaksWhenTheImplementationDiffers) {
  const Pin pin{kFail, {"x"}};
  for (const int grading : {1, kGrading}) {
    EXPECT_FALSE(Holds(pin, ResultOf(kPass), grading));
    EXPECT_FALSE(Holds(pin, ResultOf(kWarn, {{.check = "y"}}), grading));
    EXPECT_FALSE(Holds(pin, ResultOf(kFail, {{.check = "x", .how = "LID"}}), grading));
    EXPECT_FALSE(Holds(pin, ResultOf(kFail, {{.check = "x"}, {.check = "y"}}), grading));
    EXPECT_FALSE(Holds(pin, ResultOf(kError, {{.check = "x"}}), grading));
    EXPECT_FALSE(Holds({}, ResultOf(kWarn, {{.check = "x"}}), grading));
    EXPECT_FALSE(Holds({kFail, {}}, ResultOf(kPass), grading));
  }
}

TEST(Pin, OfAnOlderGradingDoesNotMissARelaxedCheck) {
  const std::string check = "its response time can be met and waited for";
  const std::string id = "sa.features.versions";
  EXPECT_TRUE(Holds({kFail, {check}}, ResultOf(kPass, {}, id), 1));
  EXPECT_TRUE(Holds({kFail, {check, "x"}}, ResultOf(kFail, {{.check = "x"}}, id), 1));
  EXPECT_TRUE(Holds({kFail, {check}}, ResultOf(kFail, {{.check = check}}, id), 1));

  EXPECT_FALSE(Holds({kFail, {check}}, ResultOf(kPass, {}, id), kGrading));
  EXPECT_FALSE(Holds({kFail, {check}}, ResultOf(kPass), 1));
  EXPECT_FALSE(Holds({kFail, {check, "x"}}, ResultOf(kPass, {}, id), 1));
  EXPECT_FALSE(Holds({}, ResultOf(kFail, {{.check = check}}, id), 1));
}

TEST(Pin, OfAnOlderGradingHoldsWhereAFeatureHasBecomeOptional) {
  const Pin pin{kInconclusive, {"this did not hold: a QP reaches its state"}};
  const TestResult excused = ResultOf(kNotApplicable, {}, "a.b.c", "the device has no SQE state");
  EXPECT_TRUE(Holds(pin, excused, 1));
  EXPECT_FALSE(Holds(pin, excused, kGrading));
  EXPECT_FALSE(Holds({}, excused, 1));
  EXPECT_FALSE(Holds(pin, ResultOf(kNotApplicable, {}, "a.b.c", "the device has no SRQs"), 1));

  const std::string id = "verbs.post.in_sqe@rxe";
  EXPECT_TRUE(Holds(pin, ResultOf(kWarn, {{.check = "a failed send leads to SQE"}}, id), 1));
  EXPECT_FALSE(Holds(pin, ResultOf(kPass, {}, id), 1));
}

TEST(Pin, OfAnOlderGradingKnowsALeakThatACheckerNowSeesToo) {
  const harness::Finding seen{.check = "an untrusted request is shown no M_Key"};
  const TestResult leak = ResultOf(kFail, {{.check = "x"}, seen}, "sa.trust.m_key");
  EXPECT_TRUE(Holds({kFail, {"x"}}, leak, 1));
  EXPECT_FALSE(Holds({kFail, {"x"}}, leak, kGrading));
  EXPECT_FALSE(Holds({}, ResultOf(kFail, {seen}, "sa.trust.m_key"), 1));
}

TEST(Pin, OfAnOlderGradingLacksAPreconditionThatFailedAfterAFinding) {
  const Pin pin{kFail, {"x"}};
  const std::string unmet = "this did not hold: p";
  const TestResult ended = ResultOf(kInconclusive, {{.check = "x"}}, "a.b.c", unmet);
  EXPECT_TRUE(Holds(pin, ended, 1));
  EXPECT_FALSE(Holds(pin, ended, kGrading));
  EXPECT_FALSE(Holds(pin, ResultOf(kInconclusive, {}, "a.b.c", unmet), 1));
}

}  // namespace
}  // namespace ibconform::report
