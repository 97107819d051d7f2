#include "hwtests/stand_ins.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/spec/layouts.h"
#include "hwtests/umad_link.h"

namespace ibconform::spec {
namespace {

using hardware::SaRequest;
using hardware::StandIns;

constexpr uint64_t kSecret = 0x5EC2'E7C0'FFEE'4B31;

bool HoldsSecret(ByteView bytes) {
  return ToHex(bytes).find(ToHex(Bytes{0xC2, 0xE7, 0xC0, 0xFF, 0xEE})) != std::string::npos;
}

Bytes BytesOf(const Record& record) { return {record.bytes().begin(), record.bytes().end()}; }

uint64_t SentFor(StandIns& stand_ins, uint64_t shown) {
  const Record request = SaRequest(Method::kGet, Record(node_record::kLayout));
  return Read(stand_ins.Revealed(request.With(sa::kSmKey, shown).bytes()), sa::kSmKey);
}

TEST(StandIns, HideEachKindOfKeyAndGiveItBack) {
  const Record port = Record(port_info::kLayout).Set(port_info::kMKey, kSecret);
  const Record sm = Record(sm_info::kLayout).Set(sm_info::kSmKey, kSecret);
  const Record trap = Record(notice::kLayout)
                          .Set(notice::kTrapNumber, Trap::kBadMKey)
                          .Set(Inside(notice::kDetails, trap256::kMKey), kSecret);
  const auto smp = [](const Record& attribute) {
    return hardware::DirectedRequest({1}, Method::kGetResp, attribute, 0);
  };
  const auto of_sa = [](const Record& record) { return SaRequest(Method::kGetResp, record); };
  for (const Record& mad :
       {smp(port), smp(sm), smp(trap), smp(Record(node_info::kLayout)).With(smp::kMKey, kSecret),
        of_sa(trap), of_sa(Record(node_record::kLayout)).With(sa::kSmKey, kSecret),
        of_sa(Record(port_record::kLayout).Set(port_record::kInfo, port)),
        of_sa(Record(sm_record::kLayout).Set(sm_record::kInfo, sm)),
        of_sa(Record(service_record::kLayout).Set(service_record::kKey, Gid{1, Guid(kSecret)}))}) {
    StandIns stand_ins;
    Bytes bytes = BytesOf(mad);
    ASSERT_TRUE(HoldsSecret(bytes));
    stand_ins.Conceal(bytes);
    EXPECT_FALSE(HoldsSecret(bytes)) << mad;
    EXPECT_EQ(stand_ins.Revealed(bytes), BytesOf(mad));
  }
}

TEST(StandIns, HideTheKeyOfEachRecordOfATable) {
  constexpr size_t kStride = 72;
  Bytes table = BytesOf(SaRequest(Method::kGetTableResp, Record(port_record::kLayout))
                            .Set(sa::kAttributeOffset, kStride / 8));
  table.resize(sa::kData.bit / 8 + 10 * kStride);
  for (size_t at = sa::kData.bit / 8; at < table.size(); at += kStride)
    Write(std::span(table).subspan(at), Inside(port_record::kInfo, port_info::kMKey), kSecret);
  StandIns().Conceal(table);
  EXPECT_FALSE(HoldsSecret(table));
}

TEST(StandIns, ANearMissIsAsNearOnTheWire) {
  StandIns stand_ins;
  const uint64_t shown = stand_ins.For(sa::kSmKey, kSecret);
  for (const uint64_t error : {uint64_t{0}, Mask(1), Mask(63), ~uint64_t{0}}) {
    EXPECT_EQ(SentFor(stand_ins, shown ^ error), kSecret ^ error);
    EXPECT_EQ(stand_ins.For(sa::kSmKey, kSecret ^ error), shown ^ error);
  }
}

TEST(StandIns, ZeroAndATestsOwnKeysStayAsTheyAre) {
  StandIns stand_ins;
  for (const uint64_t own : {0, 0x1BC0FFEE}) {
    EXPECT_EQ(SentFor(stand_ins, own), own);
    EXPECT_EQ(stand_ins.For(sa::kSmKey, own), own);
  }
}

TEST(StandIns, AWrongKeyStaysWrong) {
  StandIns stand_ins;
  const uint64_t shown = stand_ins.For(sa::kSmKey, 2);
  EXPECT_NE(SentFor(stand_ins, shown ^ 2), 0);
  EXPECT_NE(SentFor(stand_ins, 2), 2);
}

TEST(StandIns, AKeyInTheWrongPlaceIsScrubbed) {
  StandIns stand_ins;
  stand_ins.For(smp::kMKey, kSecret);
  Bytes mad(kMadSize);
  Write(mad, {"", 8 * 101, 64}, kSecret);
  EXPECT_FALSE(HoldsSecret(stand_ins.Scrubbed(mad)));
  std::ranges::reverse(mad);
  EXPECT_NE(stand_ins.Scrubbed(mad), mad);
}

}  // namespace
}  // namespace ibconform::spec
