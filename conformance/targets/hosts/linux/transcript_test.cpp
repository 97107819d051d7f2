#include "conformance/targets/hosts/linux/transcript.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "conformance/targets/hosts/linux/files.h"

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

TEST(Console, OfAFloodTheStartTheEndAndTheComplaintAreKept) {
  Transcript console;
  console.Append("first\r\n");
  for (int i = 0; i < 100; ++i)
    console.Append(i == 50 ? "[2] WARNING: CPU: 0\n" : std::string(100'000, 'x') + '\n');
  console.Append("last\n");
  const std::string text = console.Text();
  EXPECT_LT(text.size(), 600'000);
  EXPECT_TRUE(text.starts_with("first\n") && text.ends_with("last\n"));
  EXPECT_NE(text.find(" bytes are left out]"), std::string::npos);
  const std::string complaint = console.Complaint().value_or("");
  EXPECT_TRUE(complaint.starts_with("[2] WARNING: CPU: 0\n"));
  EXPECT_LT(complaint.size(), 20'000);
  EXPECT_LT(LastLines(text, 3).size(), 20'000);
}

TEST(Console, WhatHasBeenReadTakesNoMemory) {
  const MemoryFile console(std::string(1 << 20, 'x'));
  size_t offset = 0;
  EXPECT_EQ(console.Consume(offset).size(), 1 << 20);
  EXPECT_EQ(console.Consume(offset), "");
  struct stat file{};
  fstat(console.descriptor(), &file);
  EXPECT_EQ(file.st_blocks, 0);
}

TEST(Console, LastLines) {
  EXPECT_EQ(LastLines("a\nb\nc\n", 2), "b\nc");
  EXPECT_EQ(LastLines("a\nb", 5), "a\nb");
  EXPECT_EQ(LastLines("", 1), "");
}

}  // namespace
}  // namespace ibconform::guest
