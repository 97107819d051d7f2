#include "conformance/targets/linux/watchdog.h"

#include <gmock/gmock.h>

namespace ibconform::guest {
namespace {

TEST(Console, AComplaintStartsAtItsLine) {
  EXPECT_EQ(ComplaintIn("[1] fine\n[2] WARNING: CPU: 0\n[3] Call Trace:\n"),
            "[2] WARNING: CPU: 0\n[3] Call Trace:\n");
  EXPECT_EQ(ComplaintIn("BUG: at once"), "BUG: at once");
}

TEST(Console, ADriversRemarksAreNoComplaint) {
  EXPECT_EQ(ComplaintIn("[1] ib_mthca 0000:00:04.0: No bridge found\n"), std::nullopt);
}

TEST(Console, LastLines) {
  EXPECT_EQ(LastLines("a\nb\nc\n", 2), "b\nc");
  EXPECT_EQ(LastLines("a\nb", 5), "a\nb");
  EXPECT_EQ(LastLines("", 1), "");
}

}  // namespace
}  // namespace ibconform::guest
