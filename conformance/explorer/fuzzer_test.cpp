#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "conformance/explorer/generator.h"
#include "conformance/explorer/shrink.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::explorer {
namespace {

Generator OfAllKinds(uint64_t seed) {
  return {seed, 1, [](const std::string& /*kind*/) { return true; }};
}

TEST(Generator, GivesOneSequenceForASeedHoweverItIsCut) {
  Generator in_parts = OfAllKinds(5);
  in_parts.Next(37);
  const Bytes last = OfAllKinds(5).Next(100).back().mad;
  EXPECT_EQ(in_parts.Next(63).back().mad, last);
  EXPECT_NE(OfAllKinds(6).Next(100).back().mad, last);
}

TEST(Generator, SendsEveryAttributeOfTheSa) {
  std::set<const spec::Layout*> sent;
  for (const Message& message : OfAllKinds(1).Next(1000)) sent.insert(AttributeIn(HeadOf(message)));
  for (const spec::Layout* attribute : AttributesOf(spec::MadClass::kSubnAdm))
    EXPECT_TRUE(sent.contains(attribute)) << attribute->name;
}

TEST(Generator, SendsNoExcludedAttributeUnderAnotherKind) {
  Generator generator(1, 1, [](const std::string& kind) { return kind != "sa.LinkRecord"; });
  for (const Message& message : generator.Next(10000)) {
    const spec::Layout* attribute = AttributeIn(HeadOf(message));
    ASSERT_TRUE(!attribute || attribute->name != "LinkRecord") << Describe(message);
  }
}

TEST(Shrink, KeepsOnlyTheMessagesAndFieldsThatMatter) {
  Case messages =
      Generator(1, 1, [](const std::string& kind) { return kind == "sa.PathRecord"; }).Next(60);
  Write(messages[7].mad, spec::mad::kModifier, 0x1234);
  Write(messages[41].mad, spec::mad::kModifier, 0x5678);
  const auto has = [](const Case& rest, uint64_t modifier) {
    return std::ranges::any_of(rest, [&](const Message& message) {
      return Read(message.mad, spec::mad::kModifier) == modifier;
    });
  };

  const Case shrunk =
      Shrink(messages, [&](const Case& rest) { return has(rest, 0x1234) && has(rest, 0x5678); });

  ASSERT_EQ(shrunk.size(), 2U);
  EXPECT_TRUE(has(shrunk, 0x1234) && has(shrunk, 0x5678));
  for (const Message& message : shrunk) {
    EXPECT_TRUE(HeadOf(message).IsZero(spec::sa::kData));
    EXPECT_TRUE(HeadOf(message).IsZero(spec::sa::kComponentMask));
  }
}

}  // namespace
}  // namespace ibconform::explorer
