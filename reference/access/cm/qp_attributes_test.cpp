#include "reference/access/cm/qp_attributes.h"

#include <gtest/gtest.h>

namespace ib::cm {
namespace {

constexpr wire::Req kOffer{.qpn = Qpn{0xA},
                           .responder_resources = 4,
                           .initiator_depth = 8,
                           .starting_psn = Psn{100},
                           .retry_count = 5,
                           .pkey = PKey{0x8001},
                           .mtu = wire::Mtu::k1024,
                           .rnr_retry_count = 1,
                           .primary = {.local_lid = Lid{0x11},
                                       .remote_lid = Lid{0x26},
                                       .local_gid = {1, Guid{0xA}},
                                       .remote_gid = {2, Guid{0xB}},
                                       .hop_limit = 1,
                                       .sl = 3,
                                       .local_ack_timeout = 14}};
constexpr wire::Rep kAnswer{.qpn = Qpn{0xB},
                            .starting_psn = Psn{200},
                            .responder_resources = 2,
                            .initiator_depth = 16,
                            .rnr_retry_count = 6};

TEST(QpAttributesOf, GivesEachSideWhatTheOtherAskedFor) {
  const auto crossed = [](Side side) {
    const QpAttributes qp = QpAttributesOf(side, kOffer, kAnswer, 0);
    return std::tuple(qp.qp, qp.destination_qp, qp.receive_psn, qp.send_psn, qp.rnr_retry_count);
  };
  EXPECT_EQ(crossed(Side::kActive), std::tuple(Qpn{0xA}, Qpn{0xB}, Psn{100}, Psn{200}, 6));
  EXPECT_EQ(crossed(Side::kPassive), std::tuple(Qpn{0xB}, Qpn{0xA}, Psn{200}, Psn{100}, 1));
}

TEST(QpAttributesOf, TakesWhatBothShareFromTheReq) {
  for (const Side side : {Side::kActive, Side::kPassive}) {
    const QpAttributes qp = QpAttributesOf(side, kOffer, kAnswer, 0);
    EXPECT_EQ(std::tuple(qp.pkey, qp.path_mtu, qp.local_ack_timeout, qp.retry_count),
              std::tuple(PKey{0x8001}, wire::Mtu::k1024, 14, 5));
  }
}

TEST(QpAttributesOf, LetsNoSideStartMoreReadsThanTheOtherAnswers) {
  const QpAttributes active = QpAttributesOf(Side::kActive, kOffer, kAnswer, 0);
  const QpAttributes passive = QpAttributesOf(Side::kPassive, kOffer, kAnswer, 0);
  EXPECT_EQ(active.initiator_depth, 2);
  EXPECT_EQ(passive.responder_resources, 2);
  EXPECT_EQ(passive.initiator_depth, 4);
  EXPECT_EQ(active.responder_resources, 4);
}

TEST(PathOf, IsReversedOnThePassiveSide) {
  EXPECT_EQ(PathOf(Side::kActive, kOffer.primary, 2),
            (access::Address{.lid = Lid{0x26}, .sl = 3, .path_bits = 1}));
  EXPECT_EQ(PathOf(Side::kPassive, kOffer.primary, 2),
            (access::Address{.lid = Lid{0x11}, .sl = 3, .path_bits = 2}));
}

TEST(PathOf, HasAGrhIfItMayPassARouter) {
  wire::CmPath path = kOffer.primary;
  path.hop_limit = 2;
  path.traffic_class = 7;
  path.flow_label = 9;
  EXPECT_EQ(PathOf(Side::kActive, path, 0).global,
            (access::GlobalRoute{path.remote_gid, 0, 7, 9, 2}));
  EXPECT_EQ(PathOf(Side::kPassive, path, 0).global,
            (access::GlobalRoute{path.local_gid, 0, 7, 9, 2}));
}

}  // namespace
}  // namespace ib::cm
