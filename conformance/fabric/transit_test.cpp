#include <gmock/gmock.h>

#include "conformance/fabric/test_rig.h"
#include "conformance/spec/crc.h"

namespace ibconform::fabric {
namespace {

namespace dr_smp = spec::dr_smp;
namespace node_info = spec::node_info;
namespace port_info = spec::port_info;
using spec::Record;
using testing::IsEmpty;
using testing::SizeIs;

struct Forwarding : Rig {
  Forwarding() { BringUp(); }

  void SetMulticast(const Path& path, uint16_t mask) {
    ASSERT_TRUE(Set(path, Record(spec::mft::kLayout).Set(spec::mft::kPortMasks[0], mask)));
  }
  Record AskNodeInfo(const Path& path) const {
    return Smp(path, spec::Method::kGet, Record(node_info::kLayout));
  }
};

using DirectedRoutes = Rig;

TEST_F(DirectedRoutes, ReachEveryNodeBeforeAnyHasALid) {
  EXPECT_EQ(Get({}, node_info::kLayout)->Get(node_info::kPortGuid), a.guid());
  EXPECT_EQ(Get({1, 3}, node_info::kLayout)->Get(node_info::kLocalPortNum), 3);
  EXPECT_EQ(Get({1, 3, 1}, node_info::kLayout)->Get(node_info::kPortGuid), b.guid());
  const Record answer = at_a.packets.at(0).mad();
  EXPECT_EQ(answer.Get(dr_smp::kHopPointer), 0);
  EXPECT_THAT(answer.GetBytes(dr_smp::kReturnPath).subspan(1, 3), testing::ElementsAre(1, 3, 1));
}

TEST_F(DirectedRoutes, EndAtAHostAnEmptyPortOrOneThatIsNotThere) {
  for (const Path& path : {Path{1, 2, 1}, Path{1, 8}, Path{1, 9}, Path{1, 0}, Path{2}}) {
    EXPECT_FALSE(Get(path, node_info::kLayout));
  }
}

TEST_F(DirectedRoutes, PassThroughASilentSwitch) {
  fabric.Silence(left);
  EXPECT_FALSE(Get({1}, node_info::kLayout));
  EXPECT_TRUE(Get({1, 3}, node_info::kLayout));
}

TEST_F(DirectedRoutes, StartAtPort0OfASwitch) {
  Inbox inbox;
  fabric.Attach(left.port(0), inbox, Management::kByFabric);
  const Record smp = Smp({3, 1}, spec::Method::kGet, Record(node_info::kLayout));
  fabric.SendSmp(left.port(0), {{kPermissiveLid, kPermissiveLid, kManagementVl}, smp.bytes()});
  Settle();
  const Record info = inbox.packets.at(0).mad().Part(dr_smp::kData, node_info::kLayout);
  EXPECT_EQ(info.Get(node_info::kPortGuid), b.guid());
}

TEST_F(DirectedRoutes, ReachAReceiverThatManagesItselfAsTheyArrived) {
  fabric.Attach(b, at_b, Management::kByReceiver);
  EXPECT_FALSE(Get({1, 3, 1}, node_info::kLayout));
  EXPECT_EQ(at_b.packets.at(0).mad().Get(dr_smp::kHopPointer), 3);
}

TEST_F(Forwarding, ADirectedRouteMayStartAndEndByLid) {
  const Record from_right = AskNodeInfo({1}).Set(dr_smp::kDrSlid, a.lid());
  EXPECT_EQ(Ask(from_right, node_info::kLayout, Lid(5))->Get(node_info::kPortGuid), b.guid());
  const Record then_to_b = AskNodeInfo({1}).Set(dr_smp::kDrDlid, b.lid());
  EXPECT_EQ(Ask(then_to_b, node_info::kLayout)->Get(node_info::kPortGuid), b.guid());
  const Record both = AskNodeInfo({3}).Set(dr_smp::kDrSlid, a.lid()).Set(dr_smp::kDrDlid, b.lid());
  EXPECT_EQ(Ask(both, node_info::kLayout, Lid(4))->Get(node_info::kPortGuid), b.guid());
}

TEST_F(Forwarding, DataFollowsTheTablesAndIsCounted) {
  const uint64_t before = b.counter(Counter::kRcvData);
  SendData({.destination = b.lid()}, 100);
  EXPECT_THAT(at_b.packets, SizeIs(1));
  EXPECT_EQ(b.counter(Counter::kRcvData) - before, (8 + 12 + 8 + 100 + 4) / 4);
  SendData({.destination = a.lid()});
  EXPECT_THAT(at_a.packets, SizeIs(1));
  SendData({.destination = Lid(9)});
  EXPECT_EQ(left.port(1).counter(Counter::kRcvSwitchRelayErrors), 1);
}

TEST_F(Forwarding, NoLidAboveTheTopIsRouted) {
  right.SetSwitchInfo(spec::switch_info::kLinearFdbTop, 1);
  SendData({.destination = b.lid()});
  EXPECT_THAT(at_b.packets, IsEmpty());
}

TEST_F(Forwarding, OnlyAnActivePortSendsData) {
  left.port(3).Set(port_info::kPortState, spec::PortState::kArmed);
  SendData({.destination = b.lid()});
  EXPECT_THAT(at_b.packets, IsEmpty());
  EXPECT_EQ(left.port(3).counter(Counter::kXmitDiscards), 1);
}

TEST_F(Forwarding, APortOwnsAllLidsOfItsLmc) {
  b.Set(port_info::kLid, 8);
  b.Set(port_info::kLmc, 1);
  SetRoutes({1}, {1, 3, 2, 0, 3, 3, 3, 3, 3, 3});
  SetRoutes({1, 3}, {3, 1, 3, 3, 0, 1, 1, 1, 1, 1});
  for (const unsigned lid : {7, 8, 9, 10}) SendData({.destination = Lid(lid)});
  EXPECT_THAT(at_b.packets, SizeIs(2));
  EXPECT_EQ(fabric.PortWithLid(Lid(9)), &b);
  EXPECT_EQ(fabric.PortWithLid(Lid(2)), nullptr);
}

TEST_F(Forwarding, APacketAboveTheMtuIsDiscarded) {
  left.port(3).Set(port_info::kNeighborMtu, spec::Mtu::k1024);
  SendData({.destination = b.lid()}, 1024);
  SendData({.destination = b.lid()}, 2048);
  EXPECT_THAT(at_b.packets, SizeIs(1));
}

TEST_F(Forwarding, SlToVlChoosesTheLaneOrDiscards) {
  namespace table = spec::sl_to_vl;
  ASSERT_TRUE(Set({1, 3}, Record(table::kLayout).Set(table::kVls[1], 6).Set(table::kVls[2], 15),
                  3 << 8 | 1));
  SendData({.destination = b.lid(), .sl = 1});
  SendData({.destination = b.lid(), .sl = 2});
  ASSERT_THAT(at_b.packets, SizeIs(1));
  EXPECT_EQ(at_b.packets[0].vl(), 6);
}

TEST_F(Forwarding, KeysAreCheckedAtTheEndPort) {
  SendData({.destination = b.lid(), .pkey = PKey(0x8001)});
  SendData({.destination = b.lid(), .destination_qp = kGsiQp, .qkey = 7});
  EXPECT_THAT(at_b.packets, IsEmpty());
  EXPECT_EQ(b.Get(port_info::kPKeyViolations), 1);
  EXPECT_EQ(b.Get(port_info::kQKeyViolations), 1);
  EXPECT_THAT(at_a.packets, SizeIs(2)) << "traps 257 and 258";
}

TEST_F(Forwarding, ASwitchLetsNoLimitedMemberPassForAFullOne) {
  left.port(1).SetPKey(0, Limited(kDefaultPKey));
  left.port(1).Set(port_info::kPartitionEnforcementInbound, 1);
  SendData({.destination = b.lid(), .pkey = Limited(kDefaultPKey)});
  SendData({.destination = b.lid(), .pkey = kDefaultPKey});
  EXPECT_THAT(at_b.packets, SizeIs(1));
  EXPECT_EQ(left.port(1).counter(Counter::kRcvConstraintErrors), 1);
  EXPECT_THAT(at_a.packets, SizeIs(1)) << "trap 259";
}

TEST_F(Forwarding, ASwitchKeepsAPartitionFromAPortOutsideIt) {
  b.SetPKey(1, PKey(0x8001));
  right.port(1).Set(port_info::kPartitionEnforcementOutbound, 1);
  SendData({.destination = b.lid(), .pkey = PKey(0x8001)});
  EXPECT_THAT(at_b.packets, IsEmpty());
  EXPECT_EQ(right.port(1).counter(Counter::kXmitConstraintErrors), 1);
}

TEST_F(Forwarding, AWrongVcrcEndsAtTheFirstPortAndAWrongIcrcAtTheLast) {
  spec::Packet packet({.source = a.lid(), .destination = b.lid(), .destination_qp = Qpn(9)},
                      Bytes(8));
  packet.FlipBit(8 * 30);
  fabric.Send(a, packet);
  Bytes bytes(packet.bytes().begin(), packet.bytes().end());
  const uint16_t vcrc = spec::VariantCrc(ByteView(bytes).first(bytes.size() - 2));
  bytes[bytes.size() - 2] = vcrc & 0xFF;
  bytes[bytes.size() - 1] = vcrc >> 8;
  fabric.Send(a, spec::Packet(bytes));
  fabric.Send(a, spec::Packet(Bytes(3)));
  Settle();
  EXPECT_THAT(at_b.packets, IsEmpty());
  EXPECT_EQ(left.port(1).counter(Counter::kRcvErrors), 2);
  EXPECT_EQ(b.counter(Counter::kRcvErrors), 1);
}

TEST_F(Forwarding, MulticastReachesEachMemberButTheSenderOnce) {
  SetMulticast({1}, 0b1110);
  SetMulticast({1, 3}, 0b1010);
  at_a.packets.clear();
  SendData({.destination = kFirstMulticastLid, .destination_qp = kMulticastQp});
  EXPECT_THAT(at_a.packets, IsEmpty());
  EXPECT_THAT(at_b.packets, SizeIs(1));
  EXPECT_THAT(at_c.packets, SizeIs(1));
  EXPECT_EQ(fabric.looped_packets(), 0);
}

TEST_F(Forwarding, ALoopEndsAndIsReported) {
  fabric.Connect(left.port(4), right.port(4));
  BringUp();
  SetRoutes({1, 3}, {3, 4});
  SendData({.destination = b.lid()});
  EXPECT_EQ(fabric.looped_packets(), 1);
}

}  // namespace
}  // namespace ibconform::fabric
