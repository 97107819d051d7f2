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

TEST_F(MadLayerTest, TransferPastTheLimitIsStopped) {
  Registration server{.mgmt_class = wire::MgmtClass::kSubnAdm, .class_version = 2, .rmpp = true};
  server.methods.set(Raw(wire::Method::kGetMulti));
  layer.Register(server, agent);
  for (uint64_t tid = 0; tid <= Reassembly::kMaxUnfinished; ++tid) {
    Bytes first = wire::Encode(wire::RmppHeader{.mad = {.mgmt_class = server.mgmt_class,
                                                        .class_version = 2,
                                                        .method = wire::Method::kGetMulti,
                                                        .tid = tid},
                                                .version = 1,
                                                .type = wire::RmppType::kData,
                                                .first = true,
                                                .active = true,
                                                .segment = 1});
    first.resize(wire::kMadSize);
    layer.OnReceive({{.lid = Lid{9}}, first}, kGsiQp, {});
    const auto answer = wire::Decode<wire::RmppHeader>(channel.sent.back().bytes);
    EXPECT_EQ(answer.type,
              tid < Reassembly::kMaxUnfinished ? wire::RmppType::kAck : wire::RmppType::kStop);
  }
  layer.OnTimer(Instant(std::chrono::minutes(1)));
  EXPECT_EQ(layer.NextDeadline(), std::nullopt);
  EXPECT_EQ(agent.calls, 0);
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
  wire::Status Answer(size_t size) {
    Bytes table = wire::Encode(wire::RmppHeader{.mad = {.mgmt_class = wire::MgmtClass::kSubnAdm,
                                                        .method = wire::Method::kGetTableResp,
                                                        .tid = ++tid_},
                                                .active = true});
    table.resize(size);
    channel.sent.clear();
    std::ignore = layer.Send(id_, {{.lid = Lid{9}}, std::move(table)}, {}, {});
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
  for (size_t i = 0; i < Transactions::kMaxResponses; ++i) ASSERT_EQ(Answer(64), wire::Status::kOk);
  EXPECT_EQ(Answer(64), wire::Status::kBusy);
  EXPECT_FALSE(UsesRmpp(channel.sent[0].bytes));
}

TEST_F(UnacknowledgedTables, AreLimitedInSizeUntilTheyTimeOut) {
  ASSERT_EQ(Answer(Transactions::kMaxResponseBytes), wire::Status::kOk);
  EXPECT_EQ(Answer(64), wire::Status::kBusy);
  TimeAllOut();
  EXPECT_EQ(Answer(64), wire::Status::kOk);
}

}  // namespace
}  // namespace ib::access
