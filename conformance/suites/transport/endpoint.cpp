#include "conformance/suites/transport/endpoint.h"

#include <algorithm>
#include <random>

#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites::transport {
namespace {

constexpr uint32_t kDepth = 64;

template <class Resource>
Resource Made(const std::optional<Resource>& resource) {
  Given({req::kModestRequests, "the device makes a resource"}, resource.has_value());
  return *resource;
}

Qpn NewQp(verbs::Device& device, const verbs::QpPlan& plan) {
  const std::optional<Qpn> qp = device.CreateQp(plan);
  if (!qp && plan.type == QpType::kUc) NotApplicable("the device has no UC");
  if (!qp && plan.capacity.inline_bytes > 0) NotApplicable("the device has less inline data");
  return Made(qp);
}

}  // namespace

Bytes Pattern(size_t size, uint64_t seed) {
  std::minstd_rand random(seed + 1);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random() >> 8);
  return bytes;
}

Adapter OpenAdapter(Subnet& subnet, const Port& port) {
  verbs::Device& device = subnet.stack(port).OpenVerbs();
  Given("its port is Active", subnet.WaitFor([&] { return port.state() == PortState::kActive; }));
  return {device, AsRoce(subnet.stack(port))};
}

Endpoint::Endpoint(const Adapter& adapter, const QpSetup& qp_setup, std::optional<verbs::Pd> domain)
    : device(adapter.device),
      roce(adapter.roce),
      setup(qp_setup),
      pd(domain ? *domain : Made(device.AllocatePd())),
      cq(Made(device.CreateCq(setup.cq_entries))),
      region(Made(device.Register(pd, device.Allocate(setup.memory), verbs::access::kAll))) {
  Write(0, Pattern(setup.memory, 0));
  if (setup.sges > 1 && setup.sges > device.Query().sges)
    NotApplicable("the device has shorter lists");
  if (setup.shares_receives) {
    if (device.Query().srq_depth < kDepth) NotApplicable("the device has no SRQs");
    srq = Made(device.CreateSrq(pd, kDepth, 1));
  }
  ReplaceQp();
}

void Endpoint::ReplaceQp() {
  qp = NewQp(
      device,
      {setup.type, pd, cq, cq, srq, {kDepth, kDepth, setup.sges, setup.sges, setup.inline_bytes}});
  EnterInit();
}

void Endpoint::EnterInit() {
  verbs::QpAttributes init{
      .state = QpState::kInit, .pkey_index = 0, .port = roce ? roce->port() : uint8_t{1}};
  if (setup.type == QpType::kUd) {
    init.qkey = kQKey;
  } else {
    init.access = setup.type == QpType::kRc ? verbs::access::kRemote : verbs::access::kRemoteWrite;
  }
  Given({req::kQpSteps, "the QP enters Init"}, device.ModifyQp(qp, init));
}

verbs::AddressVector Endpoint::PathTo(Lid lid, Qpn peer) const {
  return roce ? roce->PathTo(lid, peer) : verbs::AddressVector{.lid = lid};
}

void Endpoint::Connect(Lid lid, Qpn peer, QpState until) {
  if (setup.framing && !(roce && roce->Use(*setup.framing)))
    NotApplicable(roce ? "the two ends have no such addresses" : "the link is not Ethernet");
  const verbs::AddressVector path = PathTo(lid, peer);
  verbs::QpAttributes rtr{.state = QpState::kRtr};
  verbs::QpAttributes rts{.state = QpState::kRts, .send_psn = setup.send_psn};
  if (setup.type != QpType::kUd) {
    rtr.path = setup.path.value_or(path);
    rtr.path_mtu = setup.mtu;
    rtr.destination_qp = peer;
    rtr.receive_psn = setup.receive_psn;
  }
  if (setup.type == QpType::kRc) {
    const verbs::Limits limits = device.Query();
    rtr.responder_resources = std::min<uint32_t>(setup.fetches, limits.responder_resources);
    rts.initiator_depth = std::min<uint32_t>(setup.fetches, limits.initiator_depth);
    rtr.min_rnr_timer = setup.rnr_timer;
    rts.timeout = setup.timeout;
    rts.retry_count = setup.retries;
    rts.rnr_retry = setup.rnr_retries;
  }
  Given({req::kQpSteps, "the QP enters RTS"},
        device.ModifyQp(qp, rtr) && (until == QpState::kRtr || device.ModifyQp(qp, rts)));
}

void Endpoint::PostReceive(verbs::Sge buffer) {
  const verbs::ReceiveRequest request{posted++, {buffer}};
  Given({req::kModestRequests, "a receive is posted"},
        srq ? device.PostSrqReceives(*srq, {request}) == 1 : device.PostReceive(qp, request));
}

void Endpoint::PostSend(verbs::SendRequest request) {
  request.id = posted++;
  Given({req::kModestRequests, "a send is posted"}, device.PostSend(qp, request));
}

Bytes Endpoint::Memory(size_t offset, size_t size) const {
  return device.Read(region.buffer.Part(offset, size));
}

void Endpoint::Write(size_t offset, const Bytes& bytes) const {
  device.Write(region.buffer.Part(offset, bytes.size()), bytes);
}

QpState Endpoint::State() const { return *Made(device.QueryQp(qp)).attributes.state; }

std::vector<verbs::Completion> Endpoint::TakeCompletions() const {
  std::vector<verbs::Completion> completions;
  while (const auto next = device.Poll(cq)) completions.push_back(*next);
  return completions;
}

}  // namespace ibconform::suites::transport
