// Who may be shown a key, and where the checkers cannot know. traffic_test.cpp has each plain leak.
#include <gmock/gmock.h>

#include "conformance/checkers/test_conversation.h"

namespace ibconform::spec {
namespace {

constexpr Field kMKeyOfRecord = Inside(port_record::kInfo, port_info::kMKey);
constexpr Field kAfterAnyRecord = Inside(sa::kData, {"", 8 * 190, 64});
constexpr uint64_t kSubnetsMKey = ConversationPorts::kMKey;

class Keys : public testing::Test {
 protected:
  template <class Value>
  void Put(const std::string& line, const Field& field, Value value) {
    Write(talk_[line].EditPayload(), field, value);
  }
  uint64_t Leaks(checkers::CheckId id) const { return talk_.Judged()[id].broken; }

  // Turns the conversation's table into 440 bytes of PortInfoRecords, 72 bytes apart.
  void AskForPorts() {
    for (const char* line : {"query", "segment 1", "segment 2", "segment 3", "ack 1", "ack 3"}) {
      Put(line, mad::kAttribute, port_record::kLayout.attribute);
      Put(line, sa::kAttributeOffset, 9);
    }
  }
  void PutInTable(unsigned offset, uint64_t value) {
    Put("segment " + std::to_string(1 + offset / 200),
        Inside(sa::kData, {"", 8 * (offset % 200), 64}), value);
  }

  Conversation talk_;
};

TEST_F(Keys, AreFoundInEachRecordOfATable) {
  for (unsigned record = 0; record < 6; ++record) {
    talk_ = {};
    AskForPorts();
    PutInTable(72 * record + kMKeyOfRecord.bit / 8, 1);
    EXPECT_EQ(Leaks(checkers::CheckId::kRecordMKey), 1) << record;
  }
}

TEST_F(Keys, AreFoundAfterTheEndOfATable) {
  PutInTable(440, kSubnetsMKey);
  std::ranges::rotate(talk_.lines, std::ranges::find(talk_.lines, "get own port", &Line::name));
  EXPECT_EQ(Leaks(checkers::CheckId::kStrayKeys), 1);
}

TEST_F(Keys, AreFoundInARefusal) {
  Put("group", mad::kStatus, Status::kRequestInvalid);
  Put("group", Inside(sa::kData, {"", 8, 64}), kSubnetsMKey);
  EXPECT_EQ(Leaks(checkers::CheckId::kStrayKeys), 1);
}

TEST_F(Keys, MayEqualAnotherField) {
  Put("group", Inside(sa::kData, {"", 64, 64}), kSubnetsMKey);
  EXPECT_EQ(Leaks(checkers::CheckId::kStrayKeys), 0);
}

TEST_F(Keys, MayBeEchoed) {
  for (const char* line : {"ask PortInfoRecord", "PortInfoRecord"}) {
    Put(line, Inside(sa::kData, kMKeyOfRecord), kSubnetsMKey);
    Put(line, kAfterAnyRecord, kSubnetsMKey);
  }
  EXPECT_EQ(Leaks(checkers::CheckId::kRecordMKey) + Leaks(checkers::CheckId::kStrayKeys), 0);
}

TEST_F(Keys, OfAGroupMayGoToWhoNamedThem) {
  for (const char* line : {"ask group", "group"})
    Put(line, Inside(sa::kData, mc_member::kPKey), 0x8001);
  EXPECT_EQ(Leaks(checkers::CheckId::kGroupKeys), 0);
  Put("group", Inside(sa::kData, mc_member::kQKey), 0x0B1B);
  EXPECT_EQ(Leaks(checkers::CheckId::kGroupKeys), 1);
}

TEST_F(Keys, ThatArePlainAreNotLookedFor) {
  Put("group", kAfterAnyRecord, 1);  // The SM's key.
  EXPECT_EQ(Leaks(checkers::CheckId::kStrayKeys), 0);
}

TEST_F(Keys, OfAnUnprotectedPortAreOpen) {
  Put("foreign port", Inside(smp::kData, port_info::kMKey), kSubnetsMKey);
  Put("foreign port", Inside(smp::kData, port_info::kMKeyProtectBits), 0);
  EXPECT_EQ(Leaks(checkers::CheckId::kSmaMKey), 0);
}

TEST_F(Keys, InNoticesGoToTrustedSubscribers) {
  Put("report", Inside(sa::kData, notice::kTrapNumber), Trap::kBadMKey);
  Put("ask subscription", sa::kSmKey, Conversation::kSaKey);
  EXPECT_EQ(Leaks(checkers::CheckId::kSecurityNotices), 0);
  talk_.Lose("ask subscription");
  EXPECT_EQ(Leaks(checkers::CheckId::kSecurityNotices), 0);
}

// The capture lacks the trusted request, and has an earlier one of the same TID without a key.
TEST_F(Keys, MayAnswerARequestThatTheCaptureLacks) {
  const Packet answer = talk_["trusted port"];
  Put("ask trusted port", sa::kSmKey, 0);
  Put("trusted port", Inside(sa::kData, kMKeyOfRecord), 0);
  talk_.lines.push_back({"again", answer});
  EXPECT_EQ(Leaks(checkers::CheckId::kRecordMKey), 0);
}

TEST_F(Keys, AreNotRepeatedInAFinding) {
  Put("group", kAfterAnyRecord, kSubnetsMKey);
  EXPECT_THAT(talk_.Judged()[checkers::CheckId::kStrayKeys].first.at(0).detail,
              testing::EndsWith("one stands at byte 246"));
}

}  // namespace
}  // namespace ibconform::spec
