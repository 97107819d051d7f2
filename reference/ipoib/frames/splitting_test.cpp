#include "reference/ipoib/frames/splitting.h"

#include <gtest/gtest.h>

#include "reference/ipoib/frames/test_frames.h"

namespace ib::ipoib {
namespace {

constexpr Mac kPeerMac{0x0200'0000'0002};

TEST(Checksum, OfAKnownHeader) {
  EXPECT_EQ(ChecksumOf(Hex("4500 0073 0000 4000 4011 0000 c0a8 0001 c0a8 00c7")), 0xB861);
}

TEST(FragmentIpv4, CoversTheLargestPacket) {
  const Bytes whole = Ipv4Frame(kPeerMac, 65520);
  Bytes payload;
  const std::vector<Frame> fragments = FragmentIpv4(Frame(std::array{ByteView(whole)}, 0), 2044);
  for (const Frame& fragment : fragments) {
    const auto header = fragment.At<Ipv4Header>(kIpStart);
    EXPECT_LE(header.total_length, 2044);
    EXPECT_EQ(header.total_length, fragment.size() - kIpStart);
    EXPECT_EQ(header.fragment_offset * 8U, payload.size());
    EXPECT_EQ(header.more_fragments, &fragment != &fragments.back());
    EXPECT_EQ(ChecksumOf(fragment.Read(kIpStart, Ipv4Header::kSize)), 0);
    Append(payload, fragment.Read(kIpStart + Ipv4Header::kSize));
  }
  EXPECT_EQ(payload, Frame(whole).Read(kIpStart + Ipv4Header::kSize));
}

TEST(FragmentIpv4, OfAFragmentKeepsItsPlace) {
  const Frame middle(Ipv4Frame(kPeerMac, 3000, {.more_fragments = true, .fragment_offset = 100}));
  const auto last = FragmentIpv4(middle, 2044).at(1).At<Ipv4Header>(kIpStart);
  EXPECT_EQ(last.fragment_offset, 100 + 2024 / 8);
  EXPECT_TRUE(last.more_fragments);
}

TEST(FragmentIpv4, RepeatsOnlyTheOptionsThatAskForIt) {
  const Bytes options = Hex("01 07 03 04  94 04 0000");  // Nothing, record route, router alert.
  Bytes whole = Ipv4Frame(kPeerMac, 3000, {.words = 7});
  std::ranges::copy(options, &whole[kIpStart + Ipv4Header::kSize]);
  const std::vector<Frame> fragments = FragmentIpv4(Frame(whole), 2044);
  EXPECT_EQ(fragments.at(0).Read(kIpStart + Ipv4Header::kSize, 8), options);
  EXPECT_EQ(fragments.at(1).At<Ipv4Header>(kIpStart).words, 6);
  EXPECT_EQ(fragments.at(1).Read(kIpStart + Ipv4Header::kSize, 4), Hex("94 04 0000"));
}

TEST(TooBigReply, TellsTheMtuAndQuotesThePacket) {
  const Frame frame(Ipv4Frame(kPeerMac, 3000, {.dont_fragment = true}));
  EXPECT_TRUE(FragmentIpv4(frame, 2044).empty());
  const Frame reply(TooBigReply(frame, 2044).value());
  EXPECT_EQ(reply.Read(0, 14), Hex("020000000001 020000000002 0800"));
  EXPECT_EQ(reply.Read(26, 10), Hex("c0000202 c0000201 03 04"));
  EXPECT_EQ(reply.Read(38, 4), Hex("0000 07fc"));
  EXPECT_EQ(reply.Read(42), frame.Read(kIpStart, 576 - 28));
  EXPECT_EQ(ChecksumOf(reply.Read(34)), 0);
}

TEST(TooBigReply, IsNotGivenForAnIpv4Broadcast) {
  EXPECT_FALSE(TooBigReply(Frame(Ipv4Frame(kBroadcastMac, 3000, {.dont_fragment = true})), 2044));
}

}  // namespace
}  // namespace ib::ipoib
