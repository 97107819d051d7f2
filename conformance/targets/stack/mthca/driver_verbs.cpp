#include "conformance/targets/stack/mthca/driver_verbs.h"

#include "conformance/harness/breakdown.h"
#include "conformance/harness/checks.h"
#include "conformance/targets/stack/mthca/conversions.h"

namespace ibconform::targets {
namespace {

using ib::Raw;
using ib::mthca::Pdn;

// A refusal is an answer. A DeviceFailure is not, and ends the test.
auto Attempt(auto verb) -> std::optional<decltype(verb())> {
  try {
    return verb();
  } catch (const ib::mthca::Refusal&) {
    return std::nullopt;
  } catch (const ib::mthca::DeviceFailure& failure) {
    throw harness::Breakdown(failure.what());
  }
}

bool Accepted(auto verb) {
  return Attempt([&] {
           verb();
           return true;
         })
      .has_value();
}

template <class Item>
std::optional<Item> TakeOldest(std::deque<Item>& items) {
  if (items.empty()) return std::nullopt;
  const Item item = items.front();
  items.pop_front();
  return item;
}

}  // namespace

verbs::Limits DriverVerbs::Query() {
  const ib::mthca::Limits& limits = driver_.limits();
  const ib::wire::NodeInfo& node = driver_.channel(1).port().node();
  return {.node_guid = Guid(Raw(node.node_guid)),
          .ports = limits.ports,
          .queue_depth = limits.queue_depth,
          .sges = limits.sges,
          .cq_entries = limits.cq_entries,
          .srq_depth = limits.srq_depth,
          .srq_sges = limits.srq_sges,
          .initiator_depth = limits.initiator_depth,
          .responder_resources = limits.responder_resources,
          .qps_per_group = ib::mthca::MgmEntry::kMaxMembers,
          .atomics = limits.atomics,
          .path_migration = limits.path_migration,
          .windows = limits.windows,
          .system_image_guid = Guid(Raw(node.system_image_guid)),
          .vendor_id = node.vendor_id,
          .vendor_part_id = node.device_id};
}

std::optional<verbs::PortStatus> DriverVerbs::QueryPort(uint8_t port) {
  return Attempt([&] {
    driver_.channel(port).Refresh();
    const ib::mthca::Port& known = driver_.channel(port).port();
    const ib::wire::PortInfo& info = known.info();
    verbs::PortStatus status{.state = Raw(info.state),
                             .lid = Lid(Raw(info.lid)),
                             .lmc = info.lmc,
                             .sm_lid = Lid(Raw(info.master_sm_lid)),
                             .sm_sl = info.master_sm_sl,
                             .active_mtu = static_cast<verbs::Mtu>(info.neighbor_mtu)};
    for (const ib::PKey key : known.pkeys()) status.pkeys.emplace_back(Raw(key));
    for (size_t i = 0; i < known.guids().size(); ++i)
      status.gids.push_back(ForTester(known.gid(i)));
    return status;
  });
}

void DriverVerbs::OnQueueEvent(const ib::mthca::QueueEvent& event) {
  if (diverted_to_) {
    diverted_to_->OnQueueEvent(event);
  } else if (event.code == ib::mthca::EventCode::kCompletion) {
    notifications_.emplace_back(event.element);
  } else {
    events_.push_back(ForTester(event));
  }
}

void DriverVerbs::OnPortEvent(const ib::mthca::PortEvent& event) {
  diverted_to_ ? diverted_to_->OnPortEvent(event) : events_.push_back(ForTester(event));
}

std::optional<verbs::AsyncEvent> DriverVerbs::TakeEvent() { return TakeOldest(events_); }
std::optional<verbs::Cq> DriverVerbs::TakeNotification() { return TakeOldest(notifications_); }

std::optional<verbs::Pd> DriverVerbs::AllocatePd() {
  return Attempt([&] { return verbs::Pd(Raw(driver_.AllocatePd())); });
}

bool DriverVerbs::DeallocatePd(verbs::Pd pd) {
  return Accepted([&] { driver_.Destroy(Pdn{pd.value()}); });
}

std::optional<verbs::Mr> DriverVerbs::Register(verbs::Pd pd, verbs::Buffer buffer,
                                               unsigned access) {
  const std::span<uint8_t> bytes = Reach(buffer);
  return Attempt([&] {
    const uint64_t address = memory_.VirtualAddressOf(bytes.data());
    const uint32_t key = Raw(driver_.Register(Pdn{pd.value()}, bytes, address, AccessFor(access)));
    return verbs::Mr{buffer, address, key, key};
  });
}

bool DriverVerbs::Deregister(const verbs::Mr& mr) {
  return Accepted([&] { driver_.Destroy(ib::mthca::MemoryKey{mr.lkey}); });
}

std::optional<verbs::Mw> DriverVerbs::AllocateWindow(verbs::Pd pd) {
  return Attempt([&] { return verbs::Mw(Raw(driver_.AllocateWindow(Pdn{pd.value()}))); });
}

bool DriverVerbs::DeallocateWindow(verbs::Mw window) {
  return Accepted([&] { driver_.Destroy(ib::mthca::WindowNumber{window.value()}); });
}

std::optional<uint32_t> DriverVerbs::PostBind(Qpn qp, const verbs::BindRequest& request) {
  const ib::mthca::SendRequest bind{
      .id = request.id,
      .opcode = ib::mthca::Opcode::kBindWindow,
      .bind = {.access = AccessFor(request.access),
               .new_key = driver_.window(ib::mthca::WindowNumber{request.window.value()}).NextKey(),
               .region = ib::mthca::MemoryKey{request.part.lkey},
               .address = request.part.address,
               .length = request.part.length}};
  if (Find(qp).PostSends({&bind, 1}) == 0) return std::nullopt;
  return Raw(bind.bind.new_key);
}

std::optional<verbs::Ah> DriverVerbs::CreateAh(verbs::Pd pd, const verbs::AddressVector& address) {
  return Attempt(
      [&] { return verbs::Ah(Raw(driver_.CreateAh(Pdn{pd.value()}, ForDriver(address)))); });
}

bool DriverVerbs::DestroyAh(verbs::Ah ah) {
  return Accepted([&] { driver_.Destroy(ib::mthca::AhNumber{ah.value()}); });
}

std::optional<verbs::Cq> DriverVerbs::CreateCq(uint32_t entries) {
  return Attempt([&] { return verbs::Cq(Raw(driver_.CreateCq(entries))); });
}

bool DriverVerbs::ResizeCq(verbs::Cq cq, uint32_t entries) {
  return Accepted([&] { Find(cq).Resize(entries); });
}

bool DriverVerbs::DestroyCq(verbs::Cq cq) {
  return Accepted([&] { driver_.Destroy(Find(cq).number()); });
}

std::optional<verbs::Completion> DriverVerbs::Poll(verbs::Cq cq) try {
  const std::optional<ib::mthca::Completion> completion = Find(cq).Poll();
  return completion ? std::optional(ForTester(*completion)) : std::nullopt;
} catch (const ib::mthca::DeviceFailure& failure) {
  harness::Expect("the driver makes sense of each completion", false, failure.what());
  harness::StopAfterFailure();
}

bool DriverVerbs::Arm(verbs::Cq cq, bool solicited_only) {
  return Accepted([&] { Find(cq).Arm(solicited_only); });
}

std::optional<verbs::Srq> DriverVerbs::CreateSrq(verbs::Pd pd, uint32_t depth, uint32_t sges) {
  return Attempt([&] { return verbs::Srq(Raw(driver_.CreateSrq(Pdn{pd.value()}, depth, sges))); });
}

std::optional<verbs::SrqStatus> DriverVerbs::QuerySrq(verbs::Srq srq) {
  return Attempt([&] {
    ib::mthca::SharedReceiveQueue& queue = Find(srq);
    return verbs::SrqStatus{queue.depth(), queue.sges(), queue.QueryLimit()};
  });
}

bool DriverVerbs::SetSrqLimit(verbs::Srq srq, uint32_t limit) {
  return Accepted([&] { Find(srq).SetLimit(limit); });
}

bool DriverVerbs::DestroySrq(verbs::Srq srq) {
  return Accepted([&] { driver_.Destroy(Find(srq).number()); });
}

std::optional<Qpn> DriverVerbs::CreateQp(const verbs::QpPlan& plan) {
  const verbs::QpCapacity& asked = plan.capacity;
  return Attempt([&] {
    return Qpn(Raw(driver_.CreateQp({.service = ForDriver(plan.type),
                                     .pd = Pdn{plan.pd.value()},
                                     .send_cq = Find(plan.send_cq),
                                     .receive_cq = Find(plan.receive_cq),
                                     .srq = plan.srq ? &Find(*plan.srq) : nullptr,
                                     .capacity = {asked.sends, asked.receives, asked.send_sges,
                                                  asked.receive_sges, asked.inline_bytes},
                                     .signal_all = plan.signal_all})));
  });
}

bool DriverVerbs::ModifyQp(Qpn qp, const verbs::QpAttributes& attributes) {
  return Accepted([&] { Find(qp).Modify(ForDriver(attributes)); });
}

std::optional<verbs::QpStatus> DriverVerbs::QueryQp(Qpn qp) {
  return Attempt([&] {
    const ib::mthca::QpAttributes attributes = Find(qp).Query();
    const ib::mthca::QpCapacity& has = Find(qp).plan().capacity;
    return verbs::QpStatus{
        .attributes = ForTester(attributes),
        .capacity = {has.sends, has.receives, has.send_sges, has.receive_sges, has.inline_bytes},
        .draining = attributes.state == ib::mthca::QpState::kDraining};
  });
}

bool DriverVerbs::DestroyQp(Qpn qp) {
  return Accepted([&] { driver_.Destroy(Find(qp).number()); });
}

size_t DriverVerbs::PostSends(Qpn qp, const std::vector<verbs::SendRequest>& requests) {
  ib::mthca::QueuePair& queue = Find(qp);
  std::vector<ib::mthca::SendRequest> list;
  for (const verbs::SendRequest& request : requests) {
    list.push_back(ForDriver(request));
    if (queue.plan().service != ib::mthca::Service::kUd) continue;
    list.back().datagram = Attempt([&] {
      return driver_.ah(ib::mthca::AhNumber{request.ah.value()})
          .To(ib::Qpn{request.remote_qp.value()}, ib::QKey{request.remote_qkey});
    });
  }
  return queue.PostSends(list);
}

size_t DriverVerbs::PostReceives(Qpn qp, const std::vector<verbs::ReceiveRequest>& requests) {
  return Find(qp).PostReceives(ForDriver(requests));
}

size_t DriverVerbs::PostSrqReceives(verbs::Srq srq,
                                    const std::vector<verbs::ReceiveRequest>& requests) {
  return Find(srq).Post(ForDriver(requests));
}

bool DriverVerbs::Attach(Qpn qp, const Gid& group, Lid lid) {
  return Accepted(
      [&] { driver_.Attach(ib::Qpn{qp.value()}, ForDriver(group), ib::Lid{lid.value()}); });
}

bool DriverVerbs::Detach(Qpn qp, const Gid& group, Lid /*lid*/) {
  return Accepted([&] { driver_.Detach(ib::Qpn{qp.value()}, ForDriver(group)); });
}

}  // namespace ibconform::targets
