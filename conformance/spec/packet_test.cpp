#include "conformance/spec/packet.h"

#include <gmock/gmock.h>

#include "conformance/spec/crc.h"
#include "conformance/spec/layouts.h"

namespace ibconform::spec {
namespace {

Envelope Global() {
  return {.source = Lid(3),
          .destination = Lid(9),
          .sl = 5,
          .global = GlobalRoute{.source = {kLinkLocalPrefix, Guid(1)},
                                .destination = {kLinkLocalPrefix, Guid(2)}},
          .destination_qp = kGsiQp,
          .source_qp = Qpn(0x123456),
          .qkey = kGsiQKey};
}

Bytes Copy(const Packet& packet) { return {packet.bytes().begin(), packet.bytes().end()}; }

TEST(Packet, HasTheHeadersOfADatagram) {
  Envelope envelope = Global();
  envelope.global.reset();
  const Packet packet(envelope, Bytes{0xAA});
  EXPECT_EQ(ToHex(packet.bytes().first(32)),
            "0052000900090003"          // LRH
            "6430ffff0000000100000000"  // BTH
            "8001000000123456"          // DETH
            "aa000000");
  EXPECT_EQ(packet.payload().size(), 1);
}

TEST(Packet, GivesItsEnvelopeBack) {
  const Packet packet(Copy(Packet(Global(), Bytes(kMadSize))));
  ASSERT_TRUE(packet.HasHeaders());
  EXPECT_TRUE(packet.LengthsAgree() && packet.IcrcIsRight() && packet.VcrcIsRight());
  EXPECT_EQ(packet.envelope().global, Global().global);
  EXPECT_EQ(packet.envelope().source_qp, Global().source_qp);
}

TEST(Packet, OnlyTheVariantCrcCoversTheVl) {
  Packet packet(Global(), Bytes(8));
  packet.FlipBit(0);
  EXPECT_TRUE(packet.IcrcIsRight());
  EXPECT_FALSE(packet.VcrcIsRight());
  packet.FlipBit(8 * (packet.size() - 7));
  EXPECT_FALSE(packet.IcrcIsRight());
}

TEST(Packet, VariantCrcIsTheBitwiseOneAtEveryLength) {
  Bytes bytes;
  unsigned crc = 0xFFFF;
  for (unsigned i = 0; i < 700; ++i) {
    EXPECT_EQ(VariantCrc(bytes), static_cast<uint16_t>(~crc));
    crc ^= bytes.emplace_back(i * 131 + 7);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xD008 : 0);
  }
}

TEST(Packet, CutShortHasNoHeaders) {
  Bytes bytes = Copy(Packet(Global(), {}));
  while (!bytes.empty()) {
    bytes.pop_back();
    EXPECT_FALSE(Packet(bytes).HasHeaders());
  }
}

TEST(Record, NamesTheFieldsThatWereSetInItsMask) {
  const Record query = Record(port_record::kLayout)
                           .With(port_record::kLid, 1)
                           .With(Inside(port_record::kInfo, port_info::kCapabilityMask), 2);
  EXPECT_EQ(query.components(), Mask(0) | Mask(7));
  EXPECT_EQ(query.Part(port_record::kInfo).Get(port_info::kCapabilityMask), 2);
}

}  // namespace
}  // namespace ibconform::spec
