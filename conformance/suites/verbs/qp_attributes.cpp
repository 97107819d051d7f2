// The values of a QP's attributes: which are taken, and that those are kept and heeded.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

using verbs::QpAttributes;
using verbs::QpState;
using verbs::QpType;

CONFORMANCE_TEST(verbs_qp, query, Verifies(req::kQpQuery), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.NewQp(rig.Plan(QpType::kRc));
  rig.Bring(qp, QpType::kRc, QpState::kInit);
  rig.RequireInfiniband();
  const verbs::AddressVector path{.port = rig.port.number(),
                                  .lid = Lid(0x1234),
                                  .sl = 9,
                                  .global = {{{0xFEC0ULL << 48, Guid(7)}, 0, 0x5A, 0xABCDE, 3}}};
  const verbs::Limits limits = rig.device.Query();
  const verbs::QpAttributes rtr{.state = QpState::kRtr,
                                .path = path,
                                .path_mtu = verbs::Mtu::k512,
                                .receive_psn = Psn(0xABCDEF),
                                .min_rnr_timer = 17,
                                .responder_resources = std::min(2U, limits.responder_resources),
                                .destination_qp = Qpn(0xFEDCBA)};
  const verbs::QpAttributes rts{.state = QpState::kRts,
                                .timeout = 19,
                                .retry_count = 3,
                                .rnr_retry = 5,
                                .initiator_depth = std::min(4U, limits.initiator_depth),
                                .send_psn = Psn(0x876543)};
  Given({req::kQpSteps, "the QP connects"},
        rig.device.ModifyQp(qp, rtr) && rig.device.ModifyQp(qp, rts));
  const verbs::QpAttributes got = rig.device.QueryQp(qp).value().attributes;
  Expect("the path is kept", got.path == path && got.path_mtu == rtr.path_mtu);
  Expect("the peer is kept", got.destination_qp == rtr.destination_qp);
  Expect("the PSNs are kept", got.receive_psn == rtr.receive_psn && got.send_psn == rts.send_psn);
  Expect("the timers are kept", got.min_rnr_timer == 17 && got.timeout == 19);
  Expect("the retry counts are kept", got.retry_count == 3 && got.rnr_retry == 5);
  Expect("the depths are kept", got.responder_resources >= rtr.responder_resources &&
                                    got.initiator_depth >= rts.initiator_depth);
  Expect("the rights are kept", got.access == verbs::access::kRemote);
}

CONFORMANCE_TEST(verbs_qp, values_out_of_range, Verifies(req::kQpStepLimits), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.NewQp(rig.Plan(QpType::kUd));
  rig.Bring(qp, QpType::kUd, QpState::kInit);
  const auto past_ports = static_cast<uint8_t>(rig.device.Query().ports + 1);
  const auto past_keys = static_cast<uint16_t>(rig.port.pkey_capacity());
  Expect("port 0 is refused", !rig.device.ModifyQp(qp, {.port = 0, .qkey = 1}));
  Expect("a port past the last is refused",
         !rig.device.ModifyQp(qp, {.port = past_ports, .qkey = 1}));
  Expect("an index past the P_Key table is refused",
         !rig.device.ModifyQp(qp, {.pkey_index = past_keys, .qkey = 1}));
  Expect("nothing has changed", rig.device.QueryQp(qp).value().attributes.qkey == VerbsRig::kQKey);
}

// A number that one step of an RC QP requires, and the highest that its field on the wire can hold.
struct QpNumber {
  const char* name;
  QpState step;
  uint32_t highest;
  void (*set)(QpAttributes&, uint32_t value);
};

const std::vector<QpNumber> kQpNumbers{
    {"min_rnr_timer", QpState::kRtr, 31, [](QpAttributes& a, uint32_t n) { a.min_rnr_timer = n; }},
    {"destination_qp", QpState::kRtr, 0xFF'FFFF,
     [](QpAttributes& a, uint32_t n) { a.destination_qp = Qpn(n); }},
    {"timeout", QpState::kRts, 31, [](QpAttributes& a, uint32_t n) { a.timeout = n; }},
    {"retry_count", QpState::kRts, 7, [](QpAttributes& a, uint32_t n) { a.retry_count = n; }},
    {"rnr_retry", QpState::kRts, 7, [](QpAttributes& a, uint32_t n) { a.rnr_retry = n; }},
    {"path_mtu", QpState::kRtr, 5,
     [](QpAttributes& a, uint32_t n) { a.path_mtu = static_cast<verbs::Mtu>(n); }},
};

bool TakesNumber(const VerbsRig& rig, const QpNumber& number, uint32_t value) {
  const Qpn qp = rig.NewQp(rig.Plan(QpType::kRc));
  rig.Bring(qp, QpType::kRc, number.step == QpState::kRtr ? QpState::kInit : QpState::kRtr);
  QpAttributes attributes = rig.StepTo(number.step, QpType::kRc, qp);
  number.set(attributes, value);
  return rig.device.ModifyQp(qp, attributes);
}

DERIVED_TESTS(verbs_range) {
  for (const QpNumber& number : kQpNumbers) {
    DeriveTest("verbs_range", number.name, Verifies(req::kQpNumbersFit), Needs(Role::kVerbs),
               [&number](Scenario& test) {
                 const VerbsRig rig(test);
                 Expect("a number that is too high is refused",
                        !TakesNumber(rig, number, number.highest + 1));
                 if (std::string_view(number.name) == "path_mtu") {
                   Expect("zero is refused", !TakesNumber(rig, number, 0));
                 } else {
                   Expect("the highest is taken", TakesNumber(rig, number, number.highest));
                 }
               });
  }
}

CONFORMANCE_TEST(verbs_range, address, Verifies(req::kAddressIsChecked), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  rig.RequireInfiniband();
  const uint64_t gids = rig.port.Get(port_info::kGuidCap);
  const auto expect_refused = [&](const std::string& what, const verbs::AddressVector& address) {
    Expect("an address handle refuses " + what, !rig.device.CreateAh(rig.pd, address));
    const Qpn qp = rig.NewQp(rig.Plan(QpType::kRc));
    rig.Bring(qp, QpType::kRc, QpState::kInit);
    QpAttributes attributes = rig.StepTo(QpState::kRtr, QpType::kRc, qp);
    attributes.path = address;
    Expect("a QP refuses " + what, !rig.device.ModifyQp(qp, attributes));
  };
  expect_refused(
      "a port past the last",
      {.port = static_cast<uint8_t>(rig.device.Query().ports + 1), .lid = rig.address.lid});
  expect_refused("an index past the GID table",
                 {.port = rig.port.number(),
                  .lid = rig.address.lid,
                  .global = {{rig.port.gid(), static_cast<uint8_t>(gids)}}});
}

// Each is changed alone, and must leave the others as they were. A device may round a depth up, and
// mask path bits to its LMC, so those are not held to the mandatory rule.
CONFORMANCE_TEST(verbs_qp, changes_while_drained, Verifies(req::kQpQuery, req::kQpStepLimits),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  rig.RequireInfiniband();
  const Qpn qp = rig.NewQp(rig.Plan(QpType::kRc));
  rig.Bring(qp, QpType::kRc, QpState::kSqd);
  const auto compared = [](const QpAttributes& a) {
    return std::tie(a.timeout, a.retry_count, a.rnr_retry, a.min_rnr_timer, a.initiator_depth,
                    a.responder_resources, a.access, a.pkey_index, a.path, a.alternate);
  };
  const auto change = [&](const std::string& name, auto member, auto value,
                          const Requirement& rule = req::kQpQuery) {
    QpAttributes expected = rig.device.QueryQp(qp).value().attributes;
    QpAttributes request{.state = QpState::kSqd};
    expected.*member = request.*member = value;
    if (!rig.device.ModifyQp(qp, request)) return;  // verbs.step.rc_sqd_to_sqd judges that.
    Expect({rule, name + " changes, and nothing else"},
           compared(rig.device.QueryQp(qp).value().attributes) == compared(expected));
  };
  change("timeout", &QpAttributes::timeout, 21);
  change("retry_count", &QpAttributes::retry_count, 2);
  change("rnr_retry", &QpAttributes::rnr_retry, 3);
  change("min_rnr_timer", &QpAttributes::min_rnr_timer, 25);
  change("initiator_depth", &QpAttributes::initiator_depth, 4, req::kQpStepLimits);
  change("responder_resources", &QpAttributes::responder_resources, 2, req::kQpStepLimits);
  change("access", &QpAttributes::access, verbs::access::kRemoteRead);
  change("pkey_index", &QpAttributes::pkey_index, rig.pkey_index == 0 ? 1 : 0);
  change("path", &QpAttributes::path,
         verbs::AddressVector{
             .port = rig.port.number(), .lid = Lid(0x4321), .sl = 15, .path_bits = 127},
         req::kQpStepLimits);
  change("alternate", &QpAttributes::alternate,
         verbs::AlternatePath{
             {.port = rig.port.number(), .lid = Lid(0x1357), .sl = 4}, rig.pkey_index, 31});
  Expect({req::kQpStepLimits, "the QP is still in SQD"}, rig.StateOf(qp) == QpState::kSqd);
}

// What comes of an operation on a region that allows all, if the responder has these attributes.
bool Permits(const VerbsRig& rig, verbs::Opcode opcode, unsigned access, uint8_t resources) {
  const Qpn requester = rig.NewQp(rig.Plan(QpType::kRc));
  const Qpn responder = rig.NewQp(rig.Plan(QpType::kRc));
  rig.Bring(requester, QpType::kRc, QpState::kRts, responder);
  QpAttributes init = rig.StepTo(QpState::kInit, QpType::kRc, requester);
  QpAttributes rtr = rig.StepTo(QpState::kRtr, QpType::kRc, requester);
  init.access = access;
  rtr.responder_resources = resources;
  // A device may refuse to be left without resources.
  Given({resources > 0 ? req::kQpSteps : req::kQpNeedsResources, "the responder connects"},
        rig.device.ModifyQp(responder, init) && rig.device.ModifyQp(responder, rtr) &&
            rig.device.ModifyQp(responder, rig.StepTo(QpState::kRts, QpType::kRc, requester)));
  rig.Post(requester, verbs::SendRequest{.opcode = opcode,
                                         .gather = {rig.memory.Part(0, 8)},
                                         .remote_address = rig.memory.address + 64,
                                         .rkey = rig.memory.rkey});
  return rig.Outcome() == verbs::WcStatus::kSuccess;
}

CONFORMANCE_TEST(verbs_qp, remote_rights, Verifies(req::kQpRights, req::kQpNeedsResources),
                 Needs(Role::kVerbs)) {
  using enum verbs::Opcode;
  const VerbsRig rig(test);
  using Right = std::pair<verbs::Opcode, unsigned>;
  for (const auto& [opcode, right] : {Right{kRdmaWrite, verbs::access::kRemoteWrite},
                                      Right{kRdmaRead, verbs::access::kRemoteRead},
                                      Right{kFetchAdd, verbs::access::kRemoteAtomic}}) {
    if (opcode == kFetchAdd && !rig.device.Query().atomics) continue;
    Expect({req::kQpRights, "the one right is enough"}, Permits(rig, opcode, right, 1));
    Expect({req::kQpRights, "all other rights are not"},
           !Permits(rig, opcode, verbs::access::kRemote & ~right, 1));
    ExpectEqual({req::kQpNeedsResources, "only a write needs no responder resources"},
                Permits(rig, opcode, right, 0), opcode == kRdmaWrite);
  }
}

CONFORMANCE_TEST(verbs_qp, rights_can_be_changed, Verifies(req::kQpRights), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(QpType::kRc));
  Given({req::kQpSteps, "the QP takes new rights"},
        rig.device.ModifyQp(qp, {.state = QpState::kRts, .access = verbs::access::kRemoteRead}));
  for (const verbs::Opcode opcode : {verbs::Opcode::kRdmaRead, verbs::Opcode::kRdmaWrite}) {
    rig.Post(qp, verbs::SendRequest{.opcode = opcode,
                                    .gather = {rig.memory.Part(0, 8)},
                                    .remote_address = rig.memory.address + 64,
                                    .rkey = rig.memory.rkey});
    ExpectEqual("just the right that is left is granted",
                rig.Outcome() == verbs::WcStatus::kSuccess, opcode == verbs::Opcode::kRdmaRead);
  }
}

// A QP that is used again must start with empty queues, wherever they had got to.
CONFORMANCE_TEST(verbs_qp, works_again_after_reset, Verifies(req::kResetDiscards),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.receive_cq = rig.NewCq(15);
  plan.capacity.sends = plan.capacity.receives = 3;
  const Qpn qp = rig.NewQp(plan);
  for (uint64_t id = 1; id <= 6; ++id) {
    rig.Bring(qp, QpType::kRc, QpState::kRts);
    Expect("the queues have room", rig.device.PostReceive(qp, rig.Receive(id)) &&
                                       rig.device.PostSend(qp, rig.SendTo(qp, id)));
    for (const verbs::Cq cq : {plan.send_cq, plan.receive_cq})
      Expect("just the new work completes", IdsOf(rig.Completions(cq, 1)) == Sequence(id, 1));
    // One receive is used and not polled, and one is left over.
    Expect("the queues have room",
           rig.device.PostReceives(qp, {rig.Receive(100), rig.Receive(101)}) == 2 &&
               rig.device.PostSend(qp, rig.SendTo(qp, 100)));
    rig.subnet.Watch(kQuietTime);
    Given({req::kQpSteps, "the QP is reset"}, rig.device.ModifyQp(qp, {.state = QpState::kReset}));
    // Whether these stay is for verbs.post.reset_discards to judge.
    rig.Completions(plan.send_cq, 0);
    rig.Completions(plan.receive_cq, 0);
  }
}

}  // namespace
}  // namespace ibconform::suites
