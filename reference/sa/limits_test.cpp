// What clients can register is bounded, and the SA says so when it is full. The conformance suites
// cannot test this, because each SA chooses its own limits.
#include <gtest/gtest.h>

#include "reference/sa/administrator.h"

namespace ib::sa {
namespace {

using wire::Method;
using wire::Status;

constexpr uint16_t kMlids = 4;

// One switch, on whose port 0 both the SA and its client run, and another for a second client.
class FullSa : public testing::Test {
 protected:
  FullSa() {
    const std::array ports{&AddSwitch(gid_.guid), &AddSwitch(Guid{2})};
    subnet_.FinishDiscovery();
    subnet_.SetLids(*ports[0], {Lid{1}});
    subnet_.SetLids(*ports[1], {Lid{2}});
    sa_.OnSubnet(&subnet_);
  }

  sm::Port& AddSwitch(Guid guid) {
    sm::Node& node = subnet_.AddNode({.type = wire::NodeType::kSwitch, .node_guid = guid});
    node.as_switch = sm::Switch{{.multicast_fdb_cap = kMlids}};
    sm::Port& port = node.ports[0];
    port.answered = true;
    port.info.mtu_cap = wire::Mtu::k2048;
    port.pkeys = {kDefaultPKey};
    subnet_.AddEndPort(port, guid, {});
    return port;
  }

  template <class Record>
  Status Ask(Method method, const Record& record, uint64_t mask = ~uint64_t{0}) {
    wire::SaHeader header{.component_mask = mask};
    header.rmpp.mad = {.mgmt_class = wire::MgmtClass::kSubnAdm,
                       .class_version = wire::kSaClassVersion,
                       .method = method,
                       .attribute = Record::kAttribute};
    Bytes bytes(wire::kMadSize);
    wire::EncodeInto(bytes, header);
    wire::EncodeInto(std::span(bytes).subspan(wire::SaHeader::kSize), record);
    sa_.OnRequest({{.lid = client_, .qpn = kGsiQp}, bytes}, now_);
    access::Outbox outbox;
    sa_.Flush(outbox);
    return outbox.at(0).message.header().status;
  }

  // Returns the Reports of a port's arrival.
  access::Outbox Announce() {
    sa_.OnEvent(
        {sm::NoticeAbout(gid_, wire::Trap::kPortInService, *subnet_.self()), gid_, {Lid{1}}});
    access::Outbox outbox;
    sa_.Flush(outbox);
    return outbox;
  }

  void Acknowledge(const access::Outgoing& report) {
    sa_.OnReportEnded(report.message.header().tid);
  }

  const Gid gid_{kLinkLocalPrefix, Guid{1}};
  Instant now_{};
  Lid client_{1};

 private:
  sm::Config config_;
  sm::Subnet subnet_;
  SubnetAdministrator sa_{config_, [] { return wire::SmInfo{}; }};
};

TEST_F(FullSa, RefusesANewSubscriptionButRenewsAnOldOne) {
  const auto ask = [&](size_t device, uint8_t subscribe) {
    return Ask(Method::kSet, wire::InformInfo{.first_lid = kPermissiveLid,
                                              .subscribe = subscribe,
                                              .trap = static_cast<wire::Trap>(device),
                                              .qpn = kGsiQp});
  };
  for (size_t i = 0; i < kMaxSubscriptionsPerPort; ++i) ASSERT_EQ(ask(i, 1), Status::kOk);

  EXPECT_EQ(ask(kMaxSubscriptionsPerPort, 1), Status::kNoResources);
  EXPECT_EQ(ask(7, 1), Status::kOk);
  EXPECT_EQ(ask(7, 0), Status::kOk);
  EXPECT_EQ(ask(kMaxSubscriptionsPerPort, 1), Status::kOk);
}

TEST_F(FullSa, SendsNoMoreReportsUntilOneHasEnded) {
  const wire::InformInfo everything{.first_lid = kPermissiveLid,
                                    .is_generic = 1,
                                    .subscribe = 1,
                                    .type = wire::NoticeType::kAny,
                                    .trap = wire::Trap::kAny,
                                    .producer = wire::ProducerType::kAny};
  ASSERT_EQ(Ask(Method::kSet, everything), Status::kOk);
  const access::Outgoing first = Announce().at(0);
  for (size_t i = 1; i < kMaxOpenReportsPerPort; ++i) ASSERT_EQ(Announce().size(), 1);
  EXPECT_EQ(Announce().size(), 0);
  Acknowledge(first);
  EXPECT_EQ(Announce().size(), 1);
}

TEST_F(FullSa, RefusesAGroupUntilAnMlidIsFree) {
  const auto ask = [&](Method method, uint64_t number) {
    return Ask(method, wire::McMemberRecord{.mgid = {0xFF12'0000'0000'0000, Guid{number}},
                                            .port_gid = gid_,
                                            .mtu_selector = wire::Selector::kBest,
                                            .pkey = kDefaultPKey,
                                            .rate_selector = wire::Selector::kBest,
                                            .join_state = wire::kFullMember});
  };
  // The broadcast group has the first MLID.
  for (unsigned i = 1; i < kMlids; ++i) ASSERT_EQ(ask(Method::kSet, i), Status::kOk);

  EXPECT_EQ(ask(Method::kSet, kMlids), Status::kNoResources);
  EXPECT_EQ(ask(Method::kDelete, 2), Status::kOk);
  EXPECT_EQ(ask(Method::kSet, kMlids), Status::kOk);
}

class FullOfServices : public FullSa {
 protected:
  static constexpr uint64_t kShare = kMaxServices / 2;

  void SetUp() override {
    for (uint64_t id = 0; id < kShare; ++id) ASSERT_EQ(Offer(id), Status::kOk);
  }
  Status Offer(uint64_t id, Method method = Method::kSet) {
    return Ask(method,
               wire::ServiceRecord{.id = id, .gid = gid_, .pkey = kDefaultPKey, .lease = 5});
  }
};

TEST_F(FullOfServices, RefusesOneMoreUntilOneGoesOrALeaseEnds) {
  EXPECT_EQ(Offer(kShare), Status::kNoResources);
  EXPECT_EQ(Offer(7), Status::kOk);
  EXPECT_EQ(Offer(7, Method::kDelete), Status::kOk);
  EXPECT_EQ(Offer(kShare), Status::kOk);
  EXPECT_EQ(Offer(kShare + 1), Status::kNoResources);
  now_ += std::chrono::seconds(5);
  EXPECT_EQ(Offer(kShare + 1), Status::kOk);
}

TEST_F(FullOfServices, StillTakesThoseOfAnotherPort) {
  client_ = Lid{2};
  EXPECT_EQ(Offer(kShare), Status::kOk);
}

}  // namespace
}  // namespace ib::sa
