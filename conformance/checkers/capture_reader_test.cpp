// The forms of captures that Wireshark's tools do not write. captures.bats has those that they do.
#include "conformance/checkers/capture_reader.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace ibconform::checkers {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Bytes kPacket{1, 2, 3, 4, 5, 6};

Bytes operator+(Bytes first, const Bytes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Big-endian.
Bytes Words(std::initializer_list<uint32_t> words) {
  Bytes bytes;
  for (const uint32_t word : words) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(word >> shift);
  }
  return bytes;
}

Bytes Block(uint32_t type, Bytes body) {
  body.resize((body.size() + 3) / 4 * 4);
  const auto size = static_cast<uint32_t>(body.size() + 12);
  return Words({type, size}) + body + Words({size});
}

Bytes Section() { return Block(0x0A0D0D0A, Words({0x1A2B3C4D, 1 << 16, ~0U, ~0U})); }
// It counts time in milliseconds.
Bytes InterfaceOf(uint32_t link) { return Block(1, Words({link << 16, 0, 9 << 16 | 1, 3 << 24})); }
Bytes FrameOn(uint32_t interface, const Bytes& bytes) {
  const auto size = static_cast<uint32_t>(bytes.size());
  return Block(6, Words({interface, 0, 7, size, size}) + bytes);
}
// With two extension headers, and padded.
Bytes Erf(uint32_t type) {
  return Words({0, 0, (0x80 | type) << 24, 6, 0x80U << 24, 0, 0, 0}) + kPacket + Bytes(2);
}

Bytes Mixture() {
  return Section() + InterfaceOf(1) + InterfaceOf(197) + FrameOn(0, kPacket) + FrameOn(1, Erf(21)) +
         Block(5, {}) + FrameOn(1, Erf(25)) + Section() + InterfaceOf(247) + FrameOn(0, kPacket) +
         Block(3, Words({6}) + kPacket);
}

struct Reading {
  std::vector<uint64_t> numbers;
  std::vector<Bytes> packets;
  std::vector<Duration> times;
  std::string trouble;
};

Reading ReadAll(const Bytes& contents) {
  const std::string file = testing::TempDir() + "capture" + std::to_string(getpid());
  std::ofstream(file) << std::string(contents.begin(), contents.end());
  Reading reading;
  try {
    CaptureReader reader(file);
    while (const std::optional<Observation> packet = reader.Next()) {
      reading.numbers.push_back(packet->number);
      reading.packets.emplace_back(packet->bytes.begin(), packet->bytes.end());
      reading.times.push_back(packet->time);
    }
    reading.trouble = reader.Trouble();
  } catch (const std::runtime_error& error) {
    reading.trouble = error.what();
  }
  std::filesystem::remove(file);
  return reading;
}

TEST(CaptureReader, FindsThePacketsAmongSectionsInterfacesAndRecordsOfEachKind) {
  const Reading reading = ReadAll(Mixture());
  EXPECT_EQ(reading.trouble, "");
  EXPECT_THAT(reading.numbers, ElementsAre(2, 4, 5));
  EXPECT_THAT(reading.packets, testing::Each(kPacket));
  EXPECT_THAT(reading.times, ElementsAre(7ms, 7ms, 0ms));
}

TEST(CaptureReader, SaysWhereAFileIsCutOrDamaged) {
  Bytes cut = Mixture();
  cut.pop_back();
  EXPECT_THAT(ReadAll(cut).trouble, HasSubstr("is cut off after frame 4"));
  EXPECT_THAT(ReadAll(Mixture() + FrameOn(1, kPacket) + Section()).trouble,
              HasSubstr("is damaged after frame 5: a frame names an unknown interface"));
  EXPECT_THAT(ReadAll({'\n', 'a'}).trouble, HasSubstr("is not a pcap or pcapng file"));
}

TEST(CaptureReader, NoByteMakesItReadPastItsBlock) {
  const Bytes whole = Mixture();
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const uint8_t value : {0x00, 0x0C, 0xFF}) {
      Bytes spoilt = whole;
      spoilt[at] = value;
      const Reading reading = ReadAll(spoilt);
      EXPECT_TRUE(!reading.packets.empty() || !reading.trouble.empty()) << at;
      for (const Bytes& packet : reading.packets) EXPECT_LE(packet.size(), 16) << at;
    }
  }
}

}  // namespace
}  // namespace ibconform::checkers
