// The reference SA client against the reference SA, with each client a limited member.
#include "reference/access/sa_client/sa_client.h"

#include <gmock/gmock.h>

#include "conformance/harness/subnet.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/targets/sm/reference/reference_sm.h"

namespace ibconform::targets {
namespace {

using ib::access::SaResult;
namespace wire = ib::wire;

ib::Gid GidOf(const fabric::Port& port) {
  return {port.gid().prefix, ib::Guid{port.guid().value()}};
}

class SaClientTest : public testing::Test {
 protected:
  SaClientTest() {
    RestartSm();
    client.emplace(SaAddress());
    hosted.emplace(stacks.At(home), *client);
  }

  ib::access::Address SaAddress() const {
    return {.lid = ib::Lid{sm_port.lid().value()}, .qpn = ib::kGsiQp};
  }
  void RestartSm() {
    sm.reset();
    sm = StartReferenceSm(stacks.At(sm_port),
                          harness::SmSettings().With(
                              harness::setting::kPartitions,
                              "Default=0x7fff, ipoib: ALL=limited, ALL_SWITCHES=full, SELF=full;"));
    fabric.scheduler().RunFor(1s);
  }
  void Settle() {
    hosted->Post(client->TakeOutbox());
    fabric.scheduler().RunFor(5s);
  }
  SaResult<wire::PathRecord> PathToSm() {
    SaResult<wire::PathRecord> path;
    client->FindPath(GidOf(home), GidOf(sm_port), ib::kDefaultPKey,
                     [&](const auto& result) { path = result; });
    Settle();
    return path;
  }
  ib::access::SaClient::Handle JoinBroadcast() {
    const wire::McMemberRecord record{
        .mgid = wire::IpBroadcastGroup(ib::kDefaultPKey, wire::kLinkLocalScope),
        .port_gid = GidOf(home),
        .join_state = wire::kFullMember};
    return client->Join(record, 0, [this](const auto& result) {
      if (result.ok()) mlids.emplace_back(Raw(result.record.mlid));
    });
  }
  bool HomeIsInTree() const {
    return std::ranges::count(home.peer()->node().MulticastPortsOf(mlids.at(0)),
                              home.peer()->number()) > 0;
  }

  fabric::Fabric fabric{harness::TwoSwitches(2), 1};
  fabric::Port& sm_port = fabric.FindEndPort("sm");
  fabric::Port& home = fabric.FindEndPort("host0");
  PortStacks stacks{fabric};
  std::unique_ptr<harness::RunningSm> sm;
  std::optional<ib::access::SaClient> client;
  std::optional<HostedService> hosted;
  std::vector<Lid> mlids;
};

TEST_F(SaClientTest, FindsAPathWhateverTheAttributeOffset) {
  fabric.Intercept(fabric::Stage::kLeavingSource, [](const fabric::Port&, spec::Packet& packet) {
    if (!packet.is_smp()) Write(packet.EditPayload(), spec::sa::kAttributeOffset, 0);
    return fabric::Disposition{};
  });
  const SaResult<wire::PathRecord> path = PathToSm();
  ASSERT_TRUE(path.ok());
  EXPECT_EQ(Raw(path.record.dlid), sm_port.lid());
}

TEST_F(SaClientTest, TellsOfASilentSa) {
  fabric.LinkDown(sm_port);
  bool told = false;
  client->FindPath(GidOf(home), GidOf(sm_port), ib::kDefaultPKey,
                   [&](const auto& result) { told = !result.status; });
  Settle();
  EXPECT_TRUE(told);
}

TEST_F(SaClientTest, LeavesAGroupWithItsLastUser) {
  const std::array handles{JoinBroadcast(), JoinBroadcast()};
  Settle();
  client->Cancel(handles[0]);
  Settle();
  EXPECT_TRUE(HomeIsInTree());
  client->Cancel(handles[1]);
  Settle();
  EXPECT_FALSE(HomeIsInTree());
}

TEST_F(SaClientTest, JoinsAndSubscribesAgainForANewSm) {
  int notices = 0;
  JoinBroadcast();
  client->Subscribe(
      {.first_lid = ib::kPermissiveLid,
       .is_generic = 1,
       .type = wire::NoticeType::kAny,
       .trap = wire::Trap::kLinkStateChange,
       .resp_time_value = 16,
       .producer = wire::ProducerType::kAny},
      [](const auto& result) { EXPECT_TRUE(result.ok()); },
      [&](const wire::Notice&) { ++notices; });
  Settle();
  RestartSm();
  client->Reregister(SaAddress());
  Settle();
  EXPECT_EQ(mlids.size(), 2);
  EXPECT_TRUE(HomeIsInTree());

  fabric.Intercept(fabric::Stage::kLeavingSource, [](const fabric::Port&, spec::Packet& packet) {
    return fabric::Disposition{.extra_copies = packet.is_smp() ? 0U : 1U};
  });
  fabric.LinkDown(fabric.FindEndPort("host1"));
  Settle();
  EXPECT_EQ(notices, 1);
}

// Returns how often it asks before its user gets the status.
unsigned TimesAskedIfAlwaysSent(const wire::ClassPortInfo& where) {
  ib::access::SaClient client({.lid = ib::Lid{1}});
  std::optional<wire::Status> told;
  client.FindPath({}, {}, ib::kDefaultPKey, [&](const auto& result) { told = result.status; });
  unsigned times = 0;
  for (ib::access::Outbox asked = client.TakeOutbox(); !asked.empty() && times < 100; ++times) {
    wire::MadHeader header = asked[0].message.header();
    header.method = wire::Method::kGetResp;
    header.status = wire::Status::kRedirect;
    ib::Bytes answer = wire::Encode(wire::SaHeader{.rmpp = {.mad = header}});
    std::ranges::copy(wire::Encode(where), std::back_inserter(answer));
    asked = client.OnMessage({asked[0].message.peer, answer}, {});
  }
  EXPECT_EQ(told, wire::Status::kRedirect);
  return times;
}

TEST(RedirectedSaClient, GivesUpInACircleOrWithoutAWay) {
  const wire::ClassPortInfo usable{.redirect_lid = ib::Lid{2}, .redirect_qp = ib::kGsiQp};
  EXPECT_EQ(TimesAskedIfAlwaysSent(usable), 5);
  std::array unusable{usable, usable, usable};
  unusable[0].redirect_lid = ib::kNoLid;
  unusable[1].redirect_qp = ib::kSmiQp;
  unusable[2].redirect_pkey = ib::PKey{0x8001};
  for (const wire::ClassPortInfo& where : unusable) EXPECT_EQ(TimesAskedIfAlwaysSent(where), 1);
}

TEST(IndexOfPartition, IgnoresTheMembershipBit) {
  const std::array table{ib::PKey{0}, ib::PKey{0x7FFF}, ib::PKey{0x0011}, ib::PKey{0x8011}};
  EXPECT_EQ(ib::access::IndexOfPartition(table, ib::kDefaultPKey), 1);
  EXPECT_EQ(ib::access::IndexOfPartition(table, ib::PKey{0x0011}), 3);
  EXPECT_EQ(ib::access::IndexOfPartition(table, ib::PKey{0x8000}), std::nullopt);
}

}  // namespace
}  // namespace ibconform::targets
