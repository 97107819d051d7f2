// The verbs of an InfiniHost (MT23108, "Tavor"). Start reading the driver here.
//
// The verbs are what programs use of an adapter: they register memory, post work requests to a
// queue pair (QP), and poll a completion queue (CQ). The adapter then moves the data by itself.
//
// The device owns all that is made on it, and frees nothing that is still in use. A verb that is
// asked for something wrong throws Refusal.
//
//   running -- a catastrophic error --> reset -- all is freed, and started again --> running
//
// The listener then gets kDeviceFatal. Only the channels are left: the consumer must forget each
// number and reference that it had, and its work never completes.
#pragma once

#include "reference/mthca/event_queue.h"
#include "reference/mthca/mad_channel.h"
#include "reference/mthca/multicast.h"
#include "reference/mthca/protection_domain.h"

namespace ib::mthca {

enum class AhNumber : uint32_t {};

class Device {
 public:
  // Starts the adapter and opens its ports. The bus and the listener must outlive it.
  Device(Bus& bus, Listener& listener);

  const Limits& limits() const { return adapter_.limits; }
  MadChannel& channel(uint8_t port);

  // The only call from which the listener hears of queues, and channels deliver MADs.
  void OnInterrupt();

  Pdn AllocatePd();
  MemoryKey Register(Pdn pd, std::span<uint8_t> bytes, uint64_t address, Access access);
  WindowNumber AllocateWindow(Pdn pd);
  AhNumber CreateAh(Pdn pd, const AddressVector& vector);
  Cqn CreateCq(uint32_t capacity);
  Srqn CreateSrq(Pdn pd, uint32_t depth, uint32_t sges);
  Qpn CreateQp(const QpInitAttributes& plan);

  MemoryWindow& window(WindowNumber number);
  const AddressHandle& ah(AhNumber number);
  CompletionQueue& cq(Cqn number);
  SharedReceiveQueue& srq(Srqn number);
  QueuePair& qp(Qpn number);

  void Destroy(Pdn pd);
  void Destroy(MemoryKey key);
  void Destroy(WindowNumber number);
  void Destroy(AhNumber number);
  void Destroy(Cqn number);
  void Destroy(Srqn number);
  void Destroy(Qpn number);

  // The adapter tells groups apart by GID alone.
  void Attach(Qpn number, const Gid& group, Lid lid);
  void Detach(Qpn number, const Gid& group) { groups_->Detach(number, group); }

 private:
  template <class Number, class Object>
  using Table = std::map<Number, std::unique_ptr<Object>>;

  void Dispatch(const Eqe& event);
  void Recover();

  // Each member needs only those before it, so they can end in reverse.
  Listener& listener_;
  Adapter adapter_;
  std::optional<EventQueue> events_{std::in_place, adapter_};
  std::optional<MulticastTable> groups_{std::in_place, adapter_};
  Table<uint8_t, MadChannel> channels_;
  Table<Pdn, ProtectionDomain> pds_;
  Table<MemoryKey, MemoryRegion> regions_;
  Table<WindowNumber, MemoryWindow> windows_;
  Table<AhNumber, AddressHandle> ahs_;
  Table<Cqn, CompletionQueue> cqs_;
  Table<Srqn, SharedReceiveQueue> srqs_;
  Table<Qpn, QueuePair> qps_;
  uint32_t ahs_made_ = 0;
};

}  // namespace ib::mthca
