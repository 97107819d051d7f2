// How a rule's grade follows from its sources.
#include "conformance/spec/requirement.h"

#include <gtest/gtest.h>

namespace ibconform::spec {
namespace {

constexpr Repository kOriginal{"one vendor", "a/original", "1"};
constexpr Repository kCopy{"one vendor", "b/copy", "2"};
constexpr Repository kOther{"another vendor", "c/other", "3"};

TEST(Grade, IsThatOfTheStrongestStatement) {
  const Source quotation = Quotes(kOriginal, "f.c", 1, "");
  EXPECT_EQ(BasisOf({quotation, Rfc(4391, "6", "")}), Basis::kRfc);
  EXPECT_EQ(BasisOf({Does(kOther, "f.c", 1, ""), quotation}), Basis::kQuoted);
}

TEST(Grade, CountsCopiesOnce) {
  const Source demand = Demands(kOriginal, "f.c", 1, "");
  EXPECT_EQ(BasisOf({demand, Demands(kCopy, "f.c", 1, "")}), Basis::kInferred);
  EXPECT_EQ(BasisOf({demand, Does(kOther, "f.c", 1, "")}), Basis::kTwoSources);
}

TEST(Grade, TakesNoHabitForADuty) {
  EXPECT_EQ(BasisOf({Does(kOriginal, "f.c", 1, ""), Does(kOther, "f.c", 1, "")}), Basis::kInferred);
}

TEST(Grade, CannotBeClaimedAboveTheSources) {
  EXPECT_FALSE(Define({.id = "test.overgraded",
                       .role = Role::kSm,
                       .level = Level::kMust,
                       .sources = {Does(kOriginal, "f.c", 1, "")},
                       .basis = Basis::kQuoted})
                   .mandatory());
}

TEST(Grade, OfAUsersRuleWithoutSourcesIsAsStated) {
  EXPECT_TRUE(
      Define({.id = "test.own", .role = Role::kSm, .level = Level::kMust, .basis = Basis::kQuoted})
          .mandatory());
}

}  // namespace
}  // namespace ibconform::spec
