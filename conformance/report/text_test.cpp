#include "conformance/report/text.h"

#include <gtest/gtest.h>

namespace ibconform::report {
namespace {

TEST(Printable, KeepsTheLettersOfAnyLanguage) {
  EXPECT_EQ(Printable("Knoten Ü\n节点 𝄞"), "Knoten Ü\n节点 𝄞");
}

TEST(Printable, SpellsOutWhatActsOnATerminal) {
  EXPECT_EQ(Printable("\x1b[2J\r\x7f"), R"(\x1b[2J\x0d\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");
}

TEST(Printable, SpellsOutWhatIsNoTextInXml) {
  EXPECT_EQ(Printable("\xdc \xc3"), R"(\xdc \xc3)");
  EXPECT_EQ(Printable("\xc0\xbc"), R"(\xc0\xbc)");
  EXPECT_EQ(Printable("\xed\xa0\x80\xef\xbf\xbf"), R"(\xed\xa0\x80\xef\xbf\xbf)");
}

}  // namespace
}  // namespace ibconform::report
