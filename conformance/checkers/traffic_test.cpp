// Each check fires on its own fault, and none on what a capture does to correct traffic.
#include <gmock/gmock.h>

#include <functional>
#include <random>
#include <set>

#include "conformance/checkers/recent.h"
#include "conformance/checkers/test_conversation.h"
#include "conformance/spec/crc.h"

namespace ibconform::spec {
namespace {

using checkers::AllChecks;
using checkers::CheckId;
using testing::ElementsAre;
using testing::IsEmpty;
using Spoiler = std::function<void(Conversation&)>;

std::vector<std::string_view> Broken(const checkers::Results& results, bool complete) {
  std::vector<std::string_view> names;
  for (const checkers::Check& check : AllChecks()) {
    const bool counts = complete || check.scope != checkers::Scope::kCompleteRecords;
    if (counts && results[check.id].broken > 0) names.push_back(check.name);
  }
  return names;
}

template <class Value>
Spoiler InPayload(const char* line, const Field& field, Value value) {
  return [=](Conversation& all) { Write(all[line].EditPayload(), field, value); };
}
Spoiler InCm(const char* line, const Field& field, uint64_t value) {
  return InPayload(line, Inside(gmp::kData, field), value);
}
Spoiler AtByte(const char* line, unsigned offset, uint8_t value) {
  return InPayload(line, {"", 8 * offset, 8}, value);
}
// `offset` is that of the header in the packet.
Spoiler InHeader(const char* line, unsigned offset, const Field& field, uint64_t value) {
  return [=](Conversation& all) { all[line].SetInLrh(Inside({"", 8 * offset}, field), value); };
}
Spoiler WithPayload(const char* line, const Bytes& payload) {
  return [=](Conversation& all) { all[line] = Packet(all[line].envelope(), payload); };
}
Spoiler Without(const char* line) {
  return [=](Conversation& all) { all.Lose(line); };
}

// As a switch with a bad memory does: the VCRC is made anew.
void SpoilIcrc(Conversation& all) {
  Bytes bytes(all["get"].bytes().begin(), all["get"].bytes().end());
  bytes[bytes.size() - 3] ^= 1;
  const uint16_t vcrc = VariantCrc(ByteView(bytes).first(bytes.size() - 2));
  Write(std::span(bytes).last(2), {"", 0, 16}, vcrc << 8 | vcrc >> 8);
  all["get"] = Packet(bytes);
  all.Lose("response");
}

void ReuseTid(Conversation& all) {
  for (const char* line : {"other get", "other response"}) InPayload(line, mad::kTid, 2)(all);
}

void SendEthernetHeader(Conversation& all) {
  Bytes bytes(all["only"].payload().begin(), all["only"].payload().end());
  bytes.insert(bytes.begin() + 4, {2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2, 8, 0});
  WithPayload("only", bytes)(all);
}

Spoiler OverConnection(const char* line) {
  return
      [=](Conversation& all) { all["only"] = Packet(all["only"].envelope(), all[line].payload()); };
}

using Faults = std::vector<std::pair<CheckId, Spoiler>>;

Faults FaultsOfPackets() {
  using enum CheckId;
  return {
      {kVcrc, [](Conversation& all) { all["ack"].FlipBit(100); }},
      {kIcrc, SpoilIcrc},
      {kLengths, InHeader("ack", 0, lrh::kPacketLength, 9)},
      {kLengths, InHeader("multicast", 8, grh::kPayloadLength, 4)},
      {kLengths, WithPayload("ack", Bytes(8))},
      {kLengths, WithPayload("arp reply", Bytes(4100))},
      {kVersions, InHeader("ack", 0, lrh::kLVer, 1)},
      {kVersions, InHeader("ack", 8, bth::kVersion, 1)},
      {kVersions, InHeader("multicast", 8, grh::kIpVersion, 4)},
      {kVersions, InHeader("multicast", 8, grh::kNextHeader, 17)},
      {kBthReserved, InHeader("ack", 8, bth::kReserved1, 1)},
      {kBthReserved, InHeader("ack", 8, bth::kReserved2, 1)},
      {kOtherReserved, InHeader("ack", 0, lrh::kReserved1, 1)},
      {kOtherReserved, InHeader("get", 20, deth::kReserved1, 1)},
      {kOtherReserved, InPayload("ack", aeth::kSyndrome, 0x40)},
      {kMulticast, InHeader("arp reply", 0, lrh::kDlid, 0xC001)},
      {kMulticast, InHeader("multicast", 48, bth::kDestinationQp, 0x48)},
      {kSegmentSizes, WithPayload("middle", Bytes(500))},
      {kSegmentSizes, WithPayload("middle", Bytes(256))},
      {kSegmentSizes, WithPayload("last", Bytes(516))},
      {kOpcodeSequence, InHeader("middle", 8, bth::kOpcode, 0)},
      {kOpcodeSequence, InHeader("last", 8, bth::kOpcode, 8)},
      {kPsnGaps, Without("middle")},
      {kPsnGaps, Without("first")},
      {kPsnGaps, InHeader("only", 8, bth::kPsn, 20)},
      {kAckAhead, InHeader("ack", 8, bth::kPsn, 1)},
  };
}

Faults FaultsOfMadsAndIpoib() {
  using enum CheckId;
  return {
      {kMadSize, WithPayload("response", Bytes(128))},
      {kMadQueue, InHeader("smp", 0, lrh::kVl, 0)},
      {kMadQueue, InHeader("ack", 0, lrh::kVl, 15)},
      {kMadQueue, InHeader("get", 20, deth::kQKey, 1)},
      {kMadVersion, InPayload("get", mad::kBaseVersion, 2)},
      {kMadReserved, InPayload("get", mad::kReserved1, 1)},
      {kMadReserved, AtByte("smp", 40, 1)},
      {kTidReuse, ReuseTid},
      {kResponseHeader, InPayload("response", mad::kAttribute, 0x13)},
      {kResponseHeader, InPayload("response", mad::kMethod, 0x82)},
      {kStrayResponse, InPayload("response", mad::kTid, 99)},
      {kHopCount,
       [](Conversation& all) {
         InPayload("smp", dr_smp::kHopCount, 64)(all);
         all.Lose("smp response");
       }},
      {kHopPointer, InPayload("smp", dr_smp::kHopPointer, 3)},
      {kHopPointer, InPayload("smp response", dr_smp::kHopPointer, 0)},
      {kDirection, InPayload("smp response", dr_smp::kReturning, 0)},
      {kReturnRoute, InPayload("smp response", dr_smp::kInitialPath[2], 6)},
      {kReturnRoute, InPayload("smp response", dr_smp::kDrSlid, 6)},
      {kRmppHeader, InPayload("ack 3", rmpp::kVersion, 2)},
      {kRmppHeader, InPayload("ack 3", rmpp::kType, 4)},
      {kRmppHeader, InPayload("ack 3", rmpp::kLengthOrWindow, 2)},
      {kRmppLength, InPayload("segment 3", rmpp::kLengthOrWindow, 61)},
      {kRmppLength, InPayload("segment 1", rmpp::kLengthOrWindow, 400)},
      {kRmppMethod, InPayload("segment 2", mad::kMethod, 0x81)},
      {kRmppWindow, InPayload("ack 1", rmpp::kLengthOrWindow, 2)},
      {kRmppWindow, Without("segment 2")},
      {kRmppAck, InPayload("ack 1", rmpp::kSegment, 2)},
      {kCmMethod, InPayload("RTU", mad::kMethod, 2)},
      {kCmTids, InPayload("RTU", mad::kTid, 99)},
      {kCmTids, InPayload("REQ", mad::kTid, 99)},
      {kCmTids, InPayload("DREP", mad::kTid, 99)},
      {kCmIds, InCm("RTU", cm_rtu::kRemoteId, 99)},
      {kCmIds, InCm("DREQ", cm_dreq::kQpn, 0x101)},
      {kCmOrder, Without("REQ")},
      {kCmOrder, Without("REP")},
      {kCmOrder, Without("DREQ")},
      {kIpoibHeader, AtByte("multicast", 3, 1)},
      {kIpoibHeader, AtByte("only", 7, 89)},
      {kIpoibHeader, AtByte("first", 4, 0x65)},
      {kIpoibHeader, SendEthernetHeader},
      {kIpoibAddressFlags, AtByte("arp reply", 12, 1)},
      {kIpoibArp, AtByte("arp reply", 5, 1)},
      {kIpoibArp, AtByte("arp reply", 8, 6)},
      {kIpoibNd, AtByte("advertisement", 69, 1)},
      {kIpoibNd, AtByte("advertisement", 70, 1)},
      {kIpoibMgid, AtByte("multicast", 21, 0x80)},
      {kIpoibMgid, InHeader("multicast", 48, bth::kPKey, 0x8001)},
      {kIpoibServiceId, InCm("REQ", cm_req::kServiceId, 0x1000'0000'0000'0048)},
      {kIpoibPrivateData, InCm("RTU", Inside(cm_rtu::kPrivateData, ipoib_private::kQpn), 0)},
      {kIpoibResolution, OverConnection("arp reply")},
      {kIpoibResolution, OverConnection("advertisement")},
  };
}

Faults FaultsOfKeys() {
  using enum CheckId;
  constexpr uint64_t kMKey = ConversationPorts::kMKey;
  const auto in_record = [](const char* line, const Field& field, uint64_t value) {
    return InPayload(line, Inside(sa::kData, field), value);
  };
  const Field padding{"", 8 * 190, 64};
  return {
      {kSaKey, InPayload("PortInfoRecord", sa::kSmKey, Conversation::kSaKey)},
      {kSaKey, InPayload("segment 3", sa::kSmKey, 1)},
      {kRecordMKey, in_record("PortInfoRecord", Inside(port_record::kInfo, port_info::kMKey), 1)},
      {kRecordSmKey, in_record("SMInfoRecord", Inside(sm_record::kInfo, sm_info::kSmKey), 1)},
      {kServiceKey, in_record("ServiceRecord", {"", service_record::kKey.bit + 64, 64}, 1)},
      {kPKeyTables, in_record("P_KeyTableRecord", {"", pkey_record::kTable.bit, 16}, 0x8001)},
      {kGroupKeys, in_record("group", mc_member::kPKey, 0x8001)},
      {kStrayKeys, in_record("group", padding, kMKey)},
      {kStrayKeys, in_record("group", padding, Conversation::kSaKey)},
      {kStrayKeys, in_record("ServiceRecord", padding, Conversation::kServiceKey.guid)},
      {kSecurityNotices, in_record("report", notice::kTrapNumber, 256)},
      {kReportKeys, InPayload("report", sa::kSmKey, 1)},
      {kReportKeys, in_record("report", padding, kMKey)},
      {kSmaMKey, InPayload("foreign port", Inside(smp::kData, port_info::kMKey), kMKey)},
      {kTrapMKey, InPayload("trap", smp::kMKey, kMKey)},
      {kSmInfoKey, InPayload("foreign sm", Inside(smp::kData, sm_info::kSmKey), 1)},
  };
}

Faults AllFaults() {
  Faults faults = FaultsOfPackets();
  std::ranges::copy(FaultsOfMadsAndIpoib(), std::back_inserter(faults));
  std::ranges::copy(FaultsOfKeys(), std::back_inserter(faults));
  return faults;
}

TEST(Checks, EachAppliesToCorrectTrafficAndHolds) {
  const checkers::Results results = Conversation().Judged();
  EXPECT_THAT(Broken(results, true), IsEmpty());
  for (const checkers::Check& check : AllChecks()) {
    EXPECT_EQ(&check, &AllChecks()[static_cast<size_t>(check.id)]);
    if (check.id == CheckId::kCnp) continue;  // It is of RoCE, which has tests of its own.
    EXPECT_GT(results[check.id].applied, 0) << check.name;
  }
}

TEST(Checks, EachFiresAloneOnItsFault) {
  std::set<CheckId> fired{CheckId::kCnp};
  for (size_t number = 0; const auto& [id, spoil] : AllFaults()) {
    Conversation conversation;
    spoil(conversation);
    EXPECT_THAT(Broken(conversation.Judged(), true),
                ElementsAre(AllChecks()[static_cast<size_t>(id)].name))
        << "fault " << number;
    fired.insert(id);
    ++number;
  }
  EXPECT_EQ(fired.size(), checkers::kCheckCount);
}

TEST(Checks, AnAnswerAlongThePathOfItsReqIsInOrder) {
  constexpr Lid kOtherLid{0x77};
  Conversation conversation;
  InCm("REQ", Inside(cm_req::kPrimary, cm_path::kLocalLid), kOtherLid)(conversation);
  for (const char* line : {"REP", "DREP"}) conversation[line].SetInLrh(lrh::kDlid, kOtherLid);
  EXPECT_THAT(Broken(conversation.Judged(), true), IsEmpty());
}

TEST(Checks, AFindingNamesItsFrameAndShowsTheBytes) {
  Conversation conversation;
  SendEthernetHeader(conversation);
  const checkers::Breach breach = conversation.Judged()[CheckId::kIpoibHeader].first.at(0);
  EXPECT_EQ(conversation.lines.at(breach.frame - 1).name, "only");
  EXPECT_THAT(breach.detail, testing::HasSubstr("14 stray bytes come before the IP header: 02 00"));
}

TEST(Checks, CongestionBitsAreNotReserved) {
  Conversation conversation;
  InHeader("ack", 8, bth::kReserved1, 0xC0)(conversation);
  EXPECT_THAT(Broken(conversation.Judged(), true), IsEmpty());
}

TEST(Captures, MayStartAnywhere) {
  for (Conversation rest; !rest.lines.empty(); rest.lines.erase(rest.lines.begin()))
    EXPECT_THAT(Broken(rest.Judged(), false), IsEmpty()) << "from " << rest.lines[0].name;
}

TEST(Captures, MayComeFromSeveralTapsThatLagAndLose) {
  const Conversation whole;
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::array<size_t, 3> lags{0, random() % 4, random() % 30};
    const unsigned loss = random() % 90;
    Conversation merged = whole;
    merged.lines.clear();
    for (size_t step = 0; step < whole.lines.size() + 30; ++step) {
      for (const size_t lag : lags) {
        if (step - lag < whole.lines.size() && random() % 100 >= loss)
          merged.lines.push_back(whole.lines[step - lag]);
      }
    }
    ASSERT_THAT(Broken(merged.Judged(), false), IsEmpty()) << "round " << round;
  }
}

TEST(Captures, MayLoseFramesOfARequesterThatHasRestarted) {
  Conversation earlier;
  earlier.Lose("other response");
  Conversation later;
  later.Lose("other get");
  InPayload("other response", mad::kAttribute, 0x33)(later);
  checkers::Traffic traffic;
  for (const auto& [time, part] : {std::pair{0ms, &earlier}, std::pair{50ms, &later}}) {
    for (const auto& [name, packet] : part->lines)
      traffic.Inspect({.time = time, .bytes = packet.bytes(), .wire_size = packet.size()});
  }
  EXPECT_THAT(Broken(traffic.results(), false), IsEmpty());
  EXPECT_EQ(traffic.results()[CheckId::kStrayResponse].broken, 1);
}

TEST(Captures, MayKeepOnlyTheStartOfEachFrame) {
  const Conversation whole;
  for (size_t kept = 0; kept < 300; ++kept) {
    checkers::Traffic traffic;
    for (const auto& [name, packet] : whole.lines) {
      const ByteView start = packet.bytes().first(std::min(kept, packet.size()));
      traffic.Inspect({.bytes = Bytes(start.begin(), start.end()), .wire_size = packet.size()});
    }
    EXPECT_THAT(Broken(traffic.results(), false), IsEmpty()) << kept << " bytes";
  }
}

TEST(Captures, MayLackTheVcrcOrHaveZeroForIt) {
  for (const size_t zeros : {0, 2}) {
    Conversation conversation;
    for (auto& [name, packet] : conversation.lines) {
      Bytes bytes(packet.bytes().begin(), packet.bytes().end() - 2);
      bytes.resize(bytes.size() + zeros);
      packet = Packet(bytes);
    }
    const checkers::Results results = conversation.Judged();
    EXPECT_THAT(Broken(results, true), IsEmpty());
    EXPECT_EQ(results.without_crcs, conversation.lines.size());
    EXPECT_EQ(results[CheckId::kIcrc].applied, conversation.lines.size());
  }
}

// Under the sanitizers, this shows that no checker reads past a packet.
TEST(Captures, MayHoldAnyBytes) {
  const Conversation whole;
  std::mt19937 random(1);
  checkers::Traffic traffic;
  for (int round = 0; round < 100'000; ++round) {
    Packet packet = whole.lines[random() % whole.lines.size()].packet;
    Bytes bytes(packet.bytes().begin(), packet.bytes().end());
    for (unsigned i = random() % 4; i > 0; --i) bytes[random() % bytes.size()] = random();
    const auto kept = static_cast<ptrdiff_t>(random() % bytes.size());
    traffic.Inspect(
        {.bytes = Bytes(bytes.begin(), round % 2 ? bytes.end() - 1 : bytes.begin() + kept),
         .wire_size = bytes.size()});
  }
  for (const checkers::Tally& tally : traffic.results().tallies)
    EXPECT_LE(tally.first.size(), checkers::Tally::kBreachesKept);
}

TEST(Recent, KeepsWhatIsInUseAndForgetsTheRest) {
  checkers::Recent<int> table(100);
  table[{1, 0}] = 7;
  table[{2, 0}] = 8;
  for (uint64_t i = 0; i < 300; ++i) {
    table[{0, i}] = 1;
    ASSERT_EQ(*table.Find({1, 0}), 7);
  }
  EXPECT_EQ(table.Find({2, 0}), nullptr);
  EXPECT_TRUE(table.MayHaveForgotten({2, 0}));
  EXPECT_FALSE(table.MayHaveForgotten({1, 0}));
  EXPECT_FALSE(table.MayHaveForgotten({3, 0}));
}

// Before the line at `gap`, other ports talk until the checkers have forgotten all. If `repeated`
// is a line before it, that one then comes again, as a retry does.
checkers::Results JudgedAcrossGap(const Conversation& conversation, size_t gap, size_t repeated) {
  static const Conversation kOthers;
  checkers::Traffic traffic({.transactions = 4, .qps = 4}, &kConversationPorts);
  const auto inspect = [&](const Packet& packet, bool judged) {
    traffic.Inspect({.bytes = packet.bytes(), .wire_size = packet.size(), .judged = judged});
  };
  for (size_t i = 0; i < conversation.lines.size(); ++i) {
    for (uint16_t offset = 10; i == gap && offset < 100; offset += 10) {
      for (auto [name, packet] : kOthers.lines) {
        if (packet.destination() >= kFirstMulticastLid) continue;
        packet.SetInLrh(lrh::kSlid, packet.source() + offset);
        packet.SetInLrh(lrh::kDlid, packet.destination() + offset);
        inspect(packet, false);
      }
    }
    if (i == gap && repeated < gap) inspect(conversation.lines[repeated].packet, true);
    inspect(conversation.lines[i].packet, true);
  }
  return traffic.results();
}

TEST(Forgetting, AccusesNobody) {
  const Conversation whole;
  for (size_t gap = 0; gap < whole.lines.size(); ++gap) {
    for (size_t repeated = 0; repeated <= gap; ++repeated) {
      EXPECT_THAT(Broken(JudgedAcrossGap(whole, gap, repeated), true), IsEmpty())
          << whole.lines[repeated].name << " before " << whole.lines[gap].name;
    }
  }
}

TEST(Forgetting, LetsNoFaultPassInSilence) {
  for (const auto& [id, spoil] : AllFaults()) {
    Conversation conversation;
    spoil(conversation);
    for (size_t gap = 0; gap < conversation.lines.size(); ++gap) {
      const checkers::Tally tally = JudgedAcrossGap(conversation, gap, gap)[id];
      EXPECT_GT(tally.broken + tally.unjudged, 0)
          << AllChecks()[static_cast<size_t>(id)].name << " at " << conversation.lines[gap].name;
    }
  }
}

// Directed routes do not show who asks, so many requesters can share a TID.
TEST(Forgetting, OfRequestsWithOneTidAccusesNobody) {
  Conversation conversation;
  for (uint8_t port = 6; port < 16; ++port) {
    Line other = conversation.lines.front();
    Write(other.packet.EditPayload(), dr_smp::kInitialPath[2], port);
    conversation.lines.insert(conversation.lines.begin() + 1, other);
  }
  EXPECT_THAT(Broken(conversation.Judged(), true), IsEmpty());
  EXPECT_EQ(conversation.Judged()[CheckId::kReturnRoute].unjudged, 1);
}

}  // namespace
}  // namespace ibconform::spec
