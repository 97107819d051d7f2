// The reference driver, behind the verbs that tests see.
#pragma once

#include "conformance/harness/local_device.h"
#include "conformance/targets/stack/mthca/slot.h"
#include "reference/mthca/device.h"

namespace ibconform::targets {

class DriverVerbs : public verbs::LocalDevice, private ib::mthca::Listener {
 public:
  explicit DriverVerbs(Slot& slot) : memory_(slot.memory()), driver_(slot, *this) {}

  ib::mthca::Device& driver() { return driver_; }
  // Unless it is null, `listener` gets the driver's events, and tests see none.
  void DivertEvents(ib::mthca::Listener* listener) { diverted_to_ = listener; }

  verbs::Limits Query() override;
  std::optional<verbs::PortStatus> QueryPort(uint8_t port) override;
  std::optional<verbs::AsyncEvent> TakeEvent() override;

  std::optional<verbs::Pd> AllocatePd() override;
  bool DeallocatePd(verbs::Pd pd) override;
  std::optional<verbs::Mr> Register(verbs::Pd pd, verbs::Buffer buffer, unsigned access) override;
  bool Deregister(const verbs::Mr& mr) override;
  std::optional<verbs::Mw> AllocateWindow(verbs::Pd pd) override;
  bool DeallocateWindow(verbs::Mw window) override;
  std::optional<uint32_t> PostBind(Qpn qp, const verbs::BindRequest& request) override;
  std::optional<verbs::Ah> CreateAh(verbs::Pd pd, const verbs::AddressVector& address) override;
  bool DestroyAh(verbs::Ah ah) override;

  std::optional<verbs::Cq> CreateCq(uint32_t entries) override;
  uint32_t CapacityOf(verbs::Cq cq) override { return Find(cq).capacity(); }
  bool ResizeCq(verbs::Cq cq, uint32_t entries) override;
  bool DestroyCq(verbs::Cq cq) override;
  std::optional<verbs::Completion> Poll(verbs::Cq cq) override;
  bool Arm(verbs::Cq cq, bool solicited_only) override;
  std::optional<verbs::Cq> TakeNotification() override;

  std::optional<verbs::Srq> CreateSrq(verbs::Pd pd, uint32_t depth, uint32_t sges) override;
  std::optional<verbs::SrqStatus> QuerySrq(verbs::Srq srq) override;
  bool SetSrqLimit(verbs::Srq srq, uint32_t limit) override;
  bool DestroySrq(verbs::Srq srq) override;

  std::optional<Qpn> CreateQp(const verbs::QpPlan& plan) override;
  bool ModifyQp(Qpn qp, const verbs::QpAttributes& attributes) override;
  std::optional<verbs::QpStatus> QueryQp(Qpn qp) override;
  bool DestroyQp(Qpn qp) override;

  size_t PostSends(Qpn qp, const std::vector<verbs::SendRequest>& requests) override;
  size_t PostReceives(Qpn qp, const std::vector<verbs::ReceiveRequest>& requests) override;
  size_t PostSrqReceives(verbs::Srq srq,
                         const std::vector<verbs::ReceiveRequest>& requests) override;
  bool Attach(Qpn qp, const Gid& group, Lid lid) override;
  bool Detach(Qpn qp, const Gid& group, Lid lid) override;

 private:
  std::span<uint8_t> AllocatePages(size_t size) override { return memory_.Allocate(size); }
  void OnQueueEvent(const ib::mthca::QueueEvent& event) override;
  void OnPortEvent(const ib::mthca::PortEvent& event) override;

  ib::mthca::CompletionQueue& Find(verbs::Cq cq) { return driver_.cq(ib::mthca::Cqn{cq.value()}); }
  ib::mthca::SharedReceiveQueue& Find(verbs::Srq srq) {
    return driver_.srq(ib::mthca::Srqn{srq.value()});
  }
  ib::mthca::QueuePair& Find(Qpn qp) { return driver_.qp(ib::Qpn{qp.value()}); }

  HostMemory& memory_;
  ib::mthca::Listener* diverted_to_ = nullptr;
  std::deque<verbs::AsyncEvent> events_;
  std::deque<verbs::Cq> notifications_;
  ib::mthca::Device driver_;
};

}  // namespace ibconform::targets
