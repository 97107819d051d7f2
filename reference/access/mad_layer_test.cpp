// What the conformance suites cannot see from a host's cable: switches, refusals and limits.
#include "reference/access/mad_layer.h"

#include <gmock/gmock.h>

#include "reference/wire/smp.h"

namespace ib::access {
namespace {

class FakeChannel : public Channel {
 public:
  PortFacts Facts() const override { return facts; }
  bool Send(const Message& mad) override {
    sent.push_back(mad);
    return works;
  }
  LocalResult ProcessLocally(const Message& /*mad*/) override { return {}; }
  void AdvertiseSm(bool /*present*/) override {}

  PortFacts facts{.number = 1, .num_ports = 1, .lid = Lid{5}};
  bool works = true;
  std::vector<Message> sent;
};

class CountingAgent : public Agent {
 public:
  void OnMessage(AgentId /*id*/, const Message& /*message*/, Instant /*now*/) override { ++calls; }
  void OnNoResponse(AgentId /*id*/, const Message& /*request*/, Instant /*now*/) override {
    ++calls;
  }

  int calls = 0;
};

class MadLayerTest : public testing::Test {
 protected:
  wire::DirectedRouteSmp RelayedBySwitch(const wire::DirectedRouteSmp& smp) {
    channel.facts = {.is_switch = true, .num_ports = 8, .lid = Lid{5}};
    layer.OnReceive({{.lid = kPermissiveLid, .switch_port = 3}, wire::Encode(smp)}, kSmiQp, {});
    return wire::Decode<wire::DirectedRouteSmp>(channel.sent.at(0).bytes);
  }

  FakeChannel channel;
  MadLayer layer{channel};
  CountingAgent agent;
};

TEST_F(MadLayerTest, SwitchRelaysAnOutboundSmp) {
  const auto relayed = RelayedBySwitch(
      {.method = wire::Method::kGet, .hop_pointer = 1, .hop_count = 2, .initial_path = {0, 1, 7}});
  EXPECT_EQ(relayed.hop_pointer, 2);
  EXPECT_EQ(relayed.return_path[1], 3);
  EXPECT_EQ(channel.sent[0].peer.switch_port, 7);
}

TEST_F(MadLayerTest, SwitchEndsADirectedPartByLid) {
  const auto relayed = RelayedBySwitch({.method = wire::Method::kGetResp,
                                        .returning = true,
                                        .hop_pointer = 1,
                                        .hop_count = 1,
                                        .dr_slid = Lid{9}});
  EXPECT_EQ(relayed.hop_pointer, 0);
  EXPECT_EQ(channel.sent[0].peer.lid, Lid{9});
  EXPECT_EQ(channel.sent[0].peer.switch_port, 0);
}

TEST_F(MadLayerTest, RequestThatTheDeviceRefusesLeavesNoTrace) {
  channel.works = false;
  const AgentId id = *layer.Register({.mgmt_class = wire::MgmtClass::kPerf}, agent);
  const wire::MadHeader request{.mgmt_class = wire::MgmtClass::kPerf, .method = wire::Method::kGet};
  EXPECT_FALSE(
      layer.Send(id, {{}, wire::Encode(request)}, {.timeout = std::chrono::seconds(1)}, {}));
  EXPECT_EQ(layer.NextDeadline(), std::nullopt);
}

class UnfinishedTransfers : public MadLayerTest {
 protected:
  UnfinishedTransfers() {
    Registration server{.mgmt_class = wire::MgmtClass::kSubnAdm, .class_version = 2, .rmpp = true};
    server.methods.set(Raw(wire::Method::kGetMulti));
    layer.Register(server, agent);
  }

  // Returns what the segment is answered with.
  wire::RmppType Send(Lid from, uint64_t tid, uint32_t segment = 1) {
    Bytes mad = wire::Encode(wire::RmppHeader{.mad = {.mgmt_class = wire::MgmtClass::kSubnAdm,
                                                      .class_version = 2,
                                                      .method = wire::Method::kGetMulti,
                                                      .tid = tid},
                                              .version = 1,
                                              .type = wire::RmppType::kData,
                                              .last = segment == 2,
                                              .first = segment == 1,
                                              .active = true,
                                              .segment = segment,
                                              .length_or_window = segment == 2 ? 100U : 0U});
    mad.resize(wire::kMadSize);
    layer.OnReceive({{.lid = from}, mad}, kGsiQp, {});
    return wire::Decode<wire::RmppHeader>(channel.sent.back().bytes).type;
  }
};

TEST_F(UnfinishedTransfers, AreStoppedPastTheirSendersShare) {
  constexpr uint64_t kShare = Reassembly::kMaxUnfinished / 2;
  for (uint64_t tid = 0; tid < kShare; ++tid) ASSERT_EQ(Send(Lid{9}, tid), wire::RmppType::kAck);
  EXPECT_EQ(Send(Lid{9}, kShare), wire::RmppType::kStop);
  EXPECT_EQ(Send(Lid{10}, 0), wire::RmppType::kAck);
  EXPECT_EQ(Send(Lid{9}, 0, 2), wire::RmppType::kAck) << "one that has begun may end";
  EXPECT_EQ(agent.calls, 1);

  layer.OnTimer(Instant(std::chrono::minutes(1)));
  EXPECT_EQ(layer.NextDeadline(), std::nullopt);
  EXPECT_EQ(Send(Lid{9}, kShare), wire::RmppType::kAck);
}

// An answer in kind would be an ACK too, and two ports could bounce it for ever.
TEST_F(MadLayerTest, AckForNobodyIsNotRefused) {
  Bytes ack = wire::Encode(wire::RmppHeader{
      .mad = {.mgmt_class = wire::MgmtClass::kSubnAdm, .method = wire::Method::kGet},
      .version = 1,
      .type = wire::RmppType::kAck,
      .active = true,
      .length_or_window = 1});
  ack.resize(wire::kMadSize);
  layer.OnReceive({{.lid = Lid{9}}, ack}, kGsiQp, {});
  EXPECT_THAT(channel.sent, testing::IsEmpty());
}

class UnacknowledgedTables : public MadLayerTest {
 protected:
  // Returns the status that the requester gets.
  wire::Status Answer(size_t size, Lid requester = Lid{9}) {
    Bytes table = wire::Encode(wire::RmppHeader{.mad = {.mgmt_class = wire::MgmtClass::kSubnAdm,
                                                        .method = wire::Method::kGetTableResp,
                                                        .tid = ++tid_},
                                                .active = true});
    table.resize(size);
    channel.sent.clear();
    std::ignore = layer.Send(id_, {{.lid = requester}, std::move(table)}, {}, {});
    return channel.sent.at(0).header().status;
  }

  void TimeAllOut() {
    for (int minute = 1; layer.NextDeadline(); ++minute)
      layer.OnTimer(Instant(std::chrono::minutes(minute)));
  }

 private:
  AgentId id_ = *layer.Register({.mgmt_class = wire::MgmtClass::kSubnAdm, .rmpp = true}, agent);
  uint64_t tid_ = 0;
};

TEST_F(UnacknowledgedTables, AreLimitedInNumber) {
  for (size_t i = 0; i < Transactions::kMaxResponses / 2; ++i)
    ASSERT_EQ(Answer(64), wire::Status::kOk);
  EXPECT_EQ(Answer(64), wire::Status::kBusy);
  EXPECT_FALSE(UsesRmpp(channel.sent[0].bytes));
  EXPECT_EQ(Answer(64, Lid{10}), wire::Status::kOk);
}

TEST_F(UnacknowledgedTables, AreLimitedInSizeUntilTheyTimeOut) {
  ASSERT_EQ(Answer(Transactions::kMaxResponseBytes / 2), wire::Status::kOk);
  EXPECT_EQ(Answer(64), wire::Status::kBusy);
  EXPECT_EQ(Answer(64, Lid{10}), wire::Status::kOk);
  TimeAllOut();
  EXPECT_EQ(Answer(64), wire::Status::kOk);
}

}  // namespace
}  // namespace ib::access
