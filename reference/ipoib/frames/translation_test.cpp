#include "reference/ipoib/frames/translation.h"

#include <gtest/gtest.h>

#include "reference/ipoib/frames/test_frames.h"
#include "reference/wire/mc_member_record.h"

namespace ib::ipoib {
namespace {

// We have the Ethernet address 02:00:00:00:00:01, and our only neighbour 02:00:00:00:00:02.
class TwoAddresses : public AddressBook {
 public:
  LinkAddress own_address() const override {
    return {true, {Qpn{0x48}, {kLinkLocalPrefix, Guid{0x0002'C903'0000'0001}}}};
  }
  Mac own_mac() const override { return Mac{0x0200'0000'0001}; }
  Mac Learn(const LinkAddress& /*address*/) override { return Mac{0x0200'0000'0002}; }
  std::optional<LinkAddress> LookUp(Mac mac) const override {
    if (mac == Mac{0x0200'0000'0002}) return LinkAddress{};
    return mac == own_mac() ? std::optional(own_address()) : std::nullopt;
  }
};

const std::string kOwnAddress = "80 000048 fe80000000000000 0002c90300000001";
const std::string kArpStart = "ffffffffffff 020000000001 0806";

// A solicitation from fe80::1 for fe80::2, with these options and the right checksum.
Bytes Solicitation(const std::string& options) {
  const std::string address = "fe800000000000000000000000000001";
  Bytes frame = Hex("3333ff000002 020000000001 86dd 60000000 0000 3a ff" + address +
                    "ff0200000000000000000001ff000002 87 00 0000 00000000"
                    "fe800000000000000000000000000002" +
                    options);
  SealIpHeader(frame, frame.size());
  const uint16_t checksum = TransportChecksum(Frame(frame), *ParseIp(Frame(frame)));
  Edit<IcmpHeader>(frame, 54, [&](IcmpHeader& icmp) { icmp.checksum = checksum; });
  return frame;
}

// DHCP starts at byte 42, and its options at 282.
Bytes DhcpFrame(const std::string& first_bytes, const std::string& client) {
  Bytes frame =
      Hex("ffffffffffff 020000000002 0800 4500 0000 0000 0000 4011 0000 00000000 ffffffff"
          "0044 0043 0000 0000" +
          first_bytes + "00 12345678 0000 0000" + std::string(32, '0') + client);
  frame.resize(278);
  Append(frame, Hex("63825363 350101 ff"));
  SealIpHeader(frame, frame.size());
  return frame;
}

TEST(MgidOfGroup, FollowsTheExamplesOfTheRfc) {
  const Gid broadcast = wire::IpBroadcastGroup(PKey{0x8000}, wire::kLinkLocalScope);
  EXPECT_EQ(MgidOfGroup(Ipv4Address{0xE000'0002}, broadcast),
            (Gid{0xFF12'401B'8000'0000, Guid{2}}));
  EXPECT_EQ(MgidOfGroup(Ipv6Address{0xFF02ULL << 48, 2}, broadcast),
            (Gid{0xFF12'601B'8000'0000, Guid{2}}));
}

TEST(Arp, GetsLongAddressesForTheWire) {
  const Frame request(
      Hex(kArpStart + "0001 0800 06 04 0001 020000000001 c0000201 000000000000 c0000202"));
  EXPECT_EQ(ArpForWire(request, TwoAddresses()),
            Hex(kArpStart + "0020 0800 14 04 0001" + kOwnAddress + "c0000201" +
                std::string(40, '0') + "c0000202"));
}

TEST(Arp, IsDroppedIfItIsCutShort) {
  TwoAddresses book;
  Bytes reply = Hex(kArpStart + "0020 0800 14 04 0002" + std::string(40, '1') + "c0000202" +
                    kOwnAddress + "c0000201");
  EXPECT_EQ(ArpForHost(Frame(reply), book)->frame,
            Hex(kArpStart + "0001 0800 06 04 0002 020000000002 c0000202 020000000001 c0000201"));
  reply.pop_back();
  EXPECT_FALSE(ArpForHost(Frame(reply), book));
}

TEST(Discovery, KeepsOtherOptions) {
  const std::string nonce = "0e 01 aabbccddeeff";
  EXPECT_EQ(DiscoveryForWire(Frame(Solicitation("01 01 020000000001" + nonce)), TwoAddresses()),
            Solicitation("01 03 0000" + kOwnAddress + nonce));
}

TEST(Discovery, IsDroppedForABadOptionOrChecksum) {
  TwoAddresses book;
  for (const char* options :
       {"0e 00 000000000000", "0e 02 000000000000", "01 01 020000000001", "0e"})
    EXPECT_FALSE(DiscoveryForHost(Frame(Solicitation(options)), book)) << options;
  Bytes damaged = Solicitation("01 03 0000" + kOwnAddress);
  EXPECT_TRUE(DiscoveryForHost(Frame(damaged), book));
  damaged.back() ^= 1;
  EXPECT_FALSE(DiscoveryForHost(Frame(damaged), book));
}

TEST(Dhcp, NamesOurClientByAnIdentifier) {
  const Frame sent(
      *DhcpForWire(Frame(DhcpFrame("01 01 06", "020000000001")), TwoAddresses(), kDefaultPKey));
  EXPECT_EQ(sent.Read(42, 12), Hex("01 20 00 00 12345678 0000 8000"));
  EXPECT_EQ(sent.Read(70, 16), Bytes(16));
  EXPECT_EQ(sent.Read(282), Hex("350101 3d11 ff 0000ffff 0003 0020 0002c90300000001 ff"));
  EXPECT_EQ(TransportChecksum(sent, *ParseIp(sent)), 0);
}

TEST(Dhcp, ShowsOurServerItsClientAsANeighbour) {
  const TwoAddresses book;
  const Frame request(DhcpForHost(Frame(DhcpFrame("01 20 00", "")), book, kDefaultPKey)->frame);
  EXPECT_EQ(request.Read(42, 3), Hex("01 01 06"));
  EXPECT_EQ(request.Read(70, 6), Hex("020000000002"));
  const Frame reply(*DhcpForWire(Frame(DhcpFrame("02 01 06", "020000000002")), book, kDefaultPKey));
  EXPECT_EQ(reply.Read(42, 3), Hex("02 20 00"));
}

TEST(Dhcp, LeavesAClientOfAnotherLinkAlone) {
  const Bytes relayed = DhcpFrame("01 01 06", "001122334455");
  EXPECT_EQ(DhcpForWire(Frame(relayed), TwoAddresses(), kDefaultPKey), relayed);
}

}  // namespace
}  // namespace ib::ipoib
