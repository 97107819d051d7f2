// The limits and timers of an interface. The `ipoib` suite judges what it does on the wire.
#include "reference/ipoib/interface.h"

#include <gtest/gtest.h>

#include "reference/ipoib/frames/test_frames.h"
#include "reference/ipoib/test_stack.h"

namespace ib::ipoib {
namespace {

using Kind = cm::Event::Kind;

const JoinAnswer kJoined{wire::Status::kOk,
                         {.mgid = wire::IpBroadcastGroup(kDefaultPKey, wire::kLinkLocalScope),
                          .mlid = kFirstMulticastLid,
                          .mtu = wire::Mtu::k2048}};
const PathAnswer kPathFound{wire::Status::kOk,
                            {.dlid = Lid{2}, .traits = {.mtu = wire::Mtu::k2048}}};

class InterfaceTest : public testing::Test {
 protected:
  InterfaceTest() {
    interface.SetUp(true, now);
    interface.OnTimer(now);
    interface.OnJoinAnswer(stack.joins.at(0), kJoined, now);
  }

  // By an ARP request from this port.
  Mac Meet(uint64_t guid, bool has_rc = false, bool has_uc = false) {
    Bytes datagram(40);
    Append(datagram, Hex("0806 0000 0020 0800 14 04 0001"));
    Append(datagram,
           wire::Encode(LinkAddress{has_rc, {Qpn{7}, {kLinkLocalPrefix, Guid{guid}}}, has_uc}));
    datagram.resize(100);
    std::ranges::copy(datagram, stack.receives.at(0).begin());
    interface.OnReceived({.qp = TestStack::kDatagramQp, .ok = true, .length = 100}, now);
    return wire::Decode<EthernetHeader>(stack.delivered.back()).source;
  }
  bool Send(Mac to, size_t size = 100, const Ipv4Header& header = {}) {
    const Bytes& frame = frames.emplace_back(Ipv4Frame(to, size, header));
    return interface.Send(FrameId{frames.size()}, Frame(std::array{ByteView(frame)}, 0), 0, now);
  }
  size_t CompleteAll() {
    size_t count = 0;
    for (; !stack.sends.empty(); stack.sends.pop_front(), ++count)
      interface.OnSent(stack.sends.front().id, stack.sends.front().qp, true);
    return count;
  }
  void Pass(Duration time) {
    const Instant end = now + time;
    while (interface.NextDeadline() && *interface.NextDeadline() <= end)
      interface.OnTimer(now = *interface.NextDeadline());
    now = end;
  }
  // The first frame for a new peer that has connected mode.
  Mac CallPeer(bool has_rc = true) {
    const Mac peer = Meet(2, has_rc, /*has_uc=*/true);
    Send(peer);
    interface.OnPathAnswer(stack.paths.back(), kPathFound, now);
    return peer;
  }
  void BeCalled(uint32_t id, uint64_t guid) {
    const wire::Req request{.pkey = kDefaultPKey,
                            .primary = {.local_gid = {kLinkLocalPrefix, Guid{guid}}}};
    interface.OnCmEvent({Kind::kRequested, cm::CommId{id}, With({Qpn{id}, 65524}, request)}, now);
  }
  void AnswerCall(uint32_t receive_mtu) {
    const wire::Rep reply = With({Qpn{7}, receive_mtu}, wire::Rep{});
    interface.OnCmEvent({Kind::kReplied, cm::CommId{1}, reply}, now);
  }

  Instant now{};
  std::deque<Bytes> frames;
  TestStack stack;
  Interface interface{stack, stack, {.connected_mode = true}};
};

TEST_F(InterfaceTest, RefusesAnMtuOutOfRange) {
  EXPECT_THROW(Interface(stack, stack, {.connected_mode = true, .mtu = 65521}), std::runtime_error);
  EXPECT_THROW(Interface(stack, stack, {.connected_mode = true, .mtu = 1279}), std::runtime_error);
}

TEST_F(InterfaceTest, ReleasesAFrameWithItsLastFragment) {
  ASSERT_TRUE(Send(kBroadcastMac, 65520));
  EXPECT_FALSE(Send(kBroadcastMac));
  for (int fragment = 0; fragment < 33; ++fragment, stack.sends.pop_front()) {
    EXPECT_TRUE(stack.releases.empty());
    interface.OnSent(stack.sends.at(0).id, TestStack::kDatagramQp, true);
  }
  EXPECT_EQ(stack.releases, (std::map<FrameId, int>{{FrameId{1}, 1}}));
  EXPECT_EQ(stack.wakes, 1);
}

TEST_F(InterfaceTest, StartsItsQpAgainAfterAFailedDatagram) {
  Send(kBroadcastMac);
  interface.OnSent(stack.sends.at(0).id, TestStack::kDatagramQp, false);
  EXPECT_EQ(stack.starts, 2);
  EXPECT_EQ(stack.releases.size(), 1);
}

TEST_F(InterfaceTest, DropsWhatDoesNotFitBehindAPath) {
  const Mac peer = Meet(2);
  for (size_t i = 0; i < PendingFrames::kCapacity + 3; ++i) ASSERT_TRUE(Send(peer));
  EXPECT_EQ(stack.releases.size(), 3);
  ASSERT_EQ(stack.paths.size(), 1);
  interface.OnPathAnswer(stack.paths[0], kPathFound, now);
  EXPECT_EQ(CompleteAll(), PendingFrames::kCapacity);
}

TEST_F(InterfaceTest, ForgetsTheNeighbourThatWasUsedLeast) {
  const Mac first = Meet(2);
  const Mac second = Meet(3);
  for (uint64_t guid = 4; guid < Neighbours::kCapacity + 2; ++guid) Meet(guid);
  Send(first);
  Meet(5000);
  Send(second);
  EXPECT_EQ(stack.releases, (std::map<FrameId, int>{{FrameId{2}, 1}}));
  EXPECT_EQ(Meet(3), second);
}

TEST_F(InterfaceTest, JoinsNoMoreGroupsThanItsLimit) {
  std::set<IpAddress> groups;
  for (uint32_t i = 0; i < 200; ++i) groups.insert(Ipv4Address{0xEF00'0000 + i});
  interface.Listen(groups);
  EXPECT_EQ(stack.joins.size(), 1 + Groups::kMostListenedTo);
  EXPECT_EQ(stack.log, std::vector<std::string>{"only 96 of 200 groups are joined"});
}

TEST_F(InterfaceTest, SendsToNoMoreGroupsThanItsLimitUntilSomeGoIdle) {
  for (uint32_t i = 0; i <= Groups::kMostSentTo; ++i)
    Send(Mac{0x0100'5E00'0000}, 100, {.destination = Ipv4Address{0xEF00'0000 + i}});
  ASSERT_EQ(stack.joins.size(), 1 + Groups::kMostSentTo);
  EXPECT_EQ(stack.releases.size(), 1);
  interface.OnJoinAnswer(stack.joins.back(), kJoined, now);
  Pass(Groups::kIdleTime);
  EXPECT_EQ(stack.cancelled, 1);
}

TEST_F(InterfaceTest, RefusesConnectionsPastItsLimit) {
  for (uint32_t i = 1; i <= Connections::kCapacity + 1; ++i) BeCalled(i, 100 + i);
  EXPECT_EQ(stack.rejects, std::vector{wire::RejectReason::kNoResources});
  CallPeer();
  EXPECT_EQ(stack.sends.at(0).qp, TestStack::kDatagramQp);
}

TEST_F(InterfaceTest, RefusesOnlyThePortThatHasHadItsShare) {
  constexpr uint32_t kShare = Connections::kCapacity / 2;
  for (uint32_t i = 1; i <= kShare + 1; ++i) BeCalled(i, 100);
  EXPECT_EQ(stack.rejects, std::vector{wire::RejectReason::kNoResources});
  interface.OnCmEvent({Kind::kClosed, cm::CommId{1}}, now);
  BeCalled(1000, 100);
  BeCalled(1001, 101);
  EXPECT_EQ(stack.rejects.size(), 1);
}

TEST_F(InterfaceTest, PrefersRc) {
  CallPeer();
  EXPECT_EQ(stack.calls.at(0).transport, wire::TransportServiceType::kRc);
}

TEST_F(InterfaceTest, ClosesAnUnreliableConnectionOnWhichNothingComesBack) {
  const Mac peer = CallPeer(/*has_rc=*/false);
  EXPECT_EQ(stack.calls.at(0).transport, wire::TransportServiceType::kUc);
  AnswerCall(65524);
  Pass(Connections::kIdleTime / 2);
  Send(peer);
  Pass(Connections::kIdleTime / 2);
  EXPECT_EQ(stack.disconnects, 1);
}

TEST_F(InterfaceTest, SendsDatagramsForAWhileToAPeerThatDoesNotAnswer) {
  const Mac peer = CallPeer();
  interface.OnCmEvent({Kind::kUnreachable, cm::CommId{1}}, now);
  Send(peer);
  EXPECT_EQ(CompleteAll(), 2);
  Pass(Connections::kFallbackTime);
  Send(peer);
  EXPECT_EQ(stack.calls.size(), 2);
}

TEST_F(InterfaceTest, DoesNotConnectToAPeerThatTakesTooLittle) {
  CallPeer();
  AnswerCall(4);
  EXPECT_EQ(stack.rejects, std::vector{wire::RejectReason::kConsumerReject});
  EXPECT_EQ(stack.sends.at(0).qp, TestStack::kDatagramQp);
}

TEST_F(InterfaceTest, ClosesAnIdleConnection) {
  const Mac peer = CallPeer();
  AnswerCall(65524);
  Pass(Connections::kIdleTime / 2);
  Send(peer);
  Pass(Connections::kIdleTime / 2);
  EXPECT_EQ(stack.disconnects, 0);
  Pass(Connections::kIdleTime / 2);
  EXPECT_EQ(stack.disconnects, 1);
}

TEST_F(InterfaceTest, KeepsItsCarrierAndRegistersOnceForANewSm) {
  interface.OnPortEvent(PortEvent::kNewSm, now);
  interface.OnPortEvent(PortEvent::kReregister, now);
  Pass({});
  EXPECT_EQ(stack.reregistrations, 1);
  interface.OnJoinAnswer(stack.joins[0], {}, now);
  EXPECT_TRUE(interface.has_carrier());
  Pass(kSaRetryTime);
  EXPECT_EQ(stack.joins.size(), 2);
}

}  // namespace
}  // namespace ib::ipoib
