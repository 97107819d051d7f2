#include "reference/mthca/device.h"

#include <algorithm>

namespace ib::mthca {
namespace {

auto& Find(auto& table, auto number) {
  const auto entry = table.find(number);
  Require(entry != table.end(), "the device has nothing of that number");
  return *entry->second;
}

auto Keep(auto& table, auto object) {
  const auto number = object->number();
  table.emplace(number, std::move(object));
  return number;
}

void Remove(auto& table, auto number) {
  Require(table.erase(number) == 1, "the device has nothing of that number");
}

bool AnyIn(const auto& table, auto condition) {
  return std::ranges::any_of(table, [&](const auto& entry) { return condition(*entry.second); });
}

}  // namespace

Device::Device(Bus& bus, Listener& listener) : listener_(listener), adapter_(bus) {
  for (uint8_t port = 1; port <= limits().ports; ++port)
    channels_.emplace(port, std::make_unique<MadChannel>(adapter_, port, listener));
}

MadChannel& Device::channel(uint8_t port) { return Find(channels_, port); }
MemoryWindow& Device::window(WindowNumber number) { return Find(windows_, number); }
const AddressHandle& Device::ah(AhNumber number) { return Find(ahs_, number); }
CompletionQueue& Device::cq(Cqn number) { return Find(cqs_, number); }
SharedReceiveQueue& Device::srq(Srqn number) { return Find(srqs_, number); }
QueuePair& Device::qp(Qpn number) { return Find(qps_, number); }

void Device::OnInterrupt() {
  if (!events_) return;  // A restart has failed.
  for (const Eqe& event : events_->Service()) Dispatch(event);
}

void Device::Dispatch(const Eqe& event) {
  // The consumer hears of it below, when it can start anew [verbs.fatal-error-told].
  if (event.code == EventCode::kDeviceFatal) Recover();
  if (event.code == EventCode::kPortChange) {
    channel(event.port).Refresh();
    listener_.OnPortEvent({event.port, event.subtype == Eqe::kPortIsActive ? PortEventKind::kActive
                                                                           : PortEventKind::kDown});
    return;
  }
  for (const auto& [port, channel] : channels_) {
    if (event.code == EventCode::kCompletion && Cqn{event.element} == channel->cq()) {
      channel->OnCompletions();
      return;
    }
  }
  listener_.OnQueueEvent({event.code, event.element});
}

// The reset comes first. Until then the adapter might still write to memory that we free
// [verbs.recovers-from-fatal-error].
void Device::Recover() {
  adapter_.Reset();
  qps_.clear();
  srqs_.clear();
  cqs_.clear();
  ahs_.clear();
  windows_.clear();
  regions_.clear();
  pds_.clear();
  for (const auto& [port, channel] : channels_) channel->GiveUpQueues();
  groups_.emplace(adapter_);
  events_.reset();

  adapter_.Restart();
  events_.emplace(adapter_);
  for (const auto& [port, channel] : channels_) channel->Reopen();
}

Pdn Device::AllocatePd() { return Keep(pds_, std::make_unique<ProtectionDomain>(adapter_)); }

MemoryKey Device::Register(Pdn pd, std::span<uint8_t> bytes, uint64_t address, Access access) {
  auto region =
      std::make_unique<MemoryRegion>(adapter_, Find(pds_, pd).number(), bytes, address, access);
  const MemoryKey key = region->key();
  regions_.emplace(key, std::move(region));
  return key;
}

WindowNumber Device::AllocateWindow(Pdn pd) {
  return Keep(windows_, std::make_unique<MemoryWindow>(adapter_, Find(pds_, pd).number()));
}

AhNumber Device::CreateAh(Pdn pd, const AddressVector& vector) {
  const AhNumber number{++ahs_made_};
  ahs_.emplace(number, std::make_unique<AddressHandle>(Find(pds_, pd), vector));
  return number;
}

Cqn Device::CreateCq(uint32_t capacity) {
  return Keep(cqs_, std::make_unique<CompletionQueue>(adapter_, capacity));
}

Srqn Device::CreateSrq(Pdn pd, uint32_t depth, uint32_t sges) {
  Require(pds_.contains(pd), "there is no such PD");
  return Keep(srqs_, std::make_unique<SharedReceiveQueue>(adapter_, pd, depth, sges));
}

Qpn Device::CreateQp(const QpInitAttributes& plan) {
  Require(pds_.contains(plan.pd), "there is no such PD");
  Require(plan.service != Service::kManagement, "QP0 and QP1 belong to the port's channel");
  return Keep(qps_, std::make_unique<QueuePair>(adapter_, plan));
}

void Device::Destroy(Pdn pd) {
  // A protection domain (PD) ties QPs to the memory that they may use. Its number must not pass to
  // another owner while anything bears it [verbs.in-use] [verbs.ah-holds-pd].
  const auto inside = [&](const auto& object) { return object.pd() == pd; };
  const bool in_use = AnyIn(regions_, inside) || AnyIn(windows_, inside) || AnyIn(ahs_, inside) ||
                      AnyIn(srqs_, inside) ||
                      AnyIn(qps_, [&](const QueuePair& qp) { return qp.plan().pd == pd; });
  Require(!in_use, "the PD is not empty");
  Remove(pds_, pd);
}

void Device::Destroy(MemoryKey key) {
  // The window would go on opening memory that is no longer registered
  // [verbs.window-holds-its-place].
  Require(Find(regions_, key).Withdraw(), "a window is still bound to the region");
  Remove(regions_, key);
}

void Device::Destroy(WindowNumber number) { Remove(windows_, number); }
void Device::Destroy(AhNumber number) { Remove(ahs_, number); }

void Device::Destroy(Cqn number) {
  Require(!cq(number).in_use(), "a QP still uses the CQ");  // C11-17.
  Remove(cqs_, number);
}

void Device::Destroy(Srqn number) {
  const SharedReceiveQueue* const queue = &srq(number);
  Require(!AnyIn(qps_, [&](const QueuePair& qp) { return qp.plan().srq == queue; }),
          "a QP still uses the SRQ");
  Remove(srqs_, number);
}

void Device::Destroy(Qpn number) {
  // The group's packets would go to the next QP with this number [verbs.attached-qp-stays].
  Require(!groups_->IsAttached(number), "the QP is still in a multicast group");  // o10-2.2.3.
  Remove(qps_, number);
}

void Device::Attach(Qpn number, const Gid& group, Lid lid) {
  // A connected QP has one peer [verbs.only-ud-attaches] [verbs.attach-is-checked].
  Require(qp(number).plan().service == Service::kUd, "only a UD QP can join a group");
  Require(lid >= kFirstMulticastLid && lid != kPermissiveLid, "that is no multicast LID");
  groups_->Attach(number, group);
}

}  // namespace ib::mthca
