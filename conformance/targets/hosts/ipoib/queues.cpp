#include "conformance/targets/hosts/ipoib/queues.h"

#include <algorithm>

#include "conformance/targets/hosts/ipoib/misuse.h"
#include "reference/access/sa_client/sa_client.h"

namespace ibconform::targets::ipoib {

using ib::mthca::QpState;
using ib::mthca::Require;

Queues::Queues(Machine& machine, uint8_t port, const ibc_config& config,
               std::function<void()> on_done)
    : driver_(machine.driver()),
      port_(port),
      config_(config),
      on_done_(std::move(on_done)),
      pd_(driver_.AllocatePd()),
      cq_(driver_.CreateCq(2 * kMostOutstanding - 1)),
      buffers_(machine, pd_) {
  driver_.cq(cq_).Arm(/*solicited_only=*/false);
}

uint16_t Queues::IndexOf(ib::PKey partition) const {
  const std::optional<uint16_t> index = ib::access::IndexOfPartition(port().pkeys(), partition);
  Require(index.has_value(), "the port is not in that partition");
  return *index;
}

// In Init it takes receives. Its keys are not yet known.
ib::Qpn Queues::CreateDatagramQp(uint32_t receives) {
  const ib::Qpn qpn = Create(ib::mthca::Service::kUd, receives);
  driver_.qp(qpn).Modify(
      {.state = QpState::kInit, .pkey_index = 0, .port = port_, .qkey = ib::QKey{0}});
  return qpn;
}

void Queues::StartDatagramQp(ib::Qpn qpn, ib::PKey partition, ib::QKey qkey) {
  Require(Find(qpn).is_datagram, "that is a connected QP");
  const uint16_t index = IndexOf(partition);
  ib::mthca::QueuePair& qp = driver_.qp(qpn);
  const ib::mthca::QpAttributes now = qp.Query();
  if (now.state == QpState::kRts && now.pkey_index == index) {
    qp.Modify({.state = QpState::kRts, .qkey = qkey});
    return;
  }
  if (now.state != QpState::kInit) Reset(qpn);
  qp.Modify({.state = QpState::kInit, .pkey_index = index, .port = port_, .qkey = qkey});
  qp.Modify({.state = QpState::kRtr});
  qp.Modify({.state = QpState::kRts, .send_psn = ib::Psn{0}});
  Find(qpn).ready = true;
}

void Queues::CreateSharedQueue(uint32_t receives) {
  Require(!srq_, "the interface has one already");
  srq_ = driver_.CreateSrq(pd_, receives, 1);
}

ib::Qpn Queues::CreateConnectedQp(ib::mthca::Service service) {
  Require(srq_.has_value(), "the interface has no shared receive queue");
  return Create(service, 0);
}

void Queues::Connect(ib::Qpn qpn, std::span<const ib::mthca::QpAttributes> steps) {
  Qp& qp = Find(qpn);
  Require(!qp.is_datagram, "that is a datagram QP");
  for (const ib::mthca::QpAttributes& step : steps) driver_.qp(qpn).Modify(step);
  qp.ready = true;
}

// The model has written all the completions by the time that the command returns.
void Queues::Flush(ib::Qpn qpn) {
  Qp& qp = Find(qpn);
  qp.ready = false;
  for (const ib::mthca::SendRequest& request : std::exchange(qp.unposted, {}))
    OnCompletion({.id = request.id, .status = ib::mthca::CompletionStatus::kFlushed, .qp = qpn});
  if (driver_.qp(qpn).Query().state == QpState::kReset) return;
  driver_.qp(qpn).Modify({.state = QpState::kError});
  Collect();
}

void Queues::Destroy(ib::Qpn qpn) {
  Reset(qpn);
  for (const ib::Gid& group : Find(qpn).groups) driver_.Detach(qpn, group);
  driver_.Destroy(qpn);
  qps_.erase(qpn);
}

void Queues::Attach(ib::Qpn qpn, const ib::Gid& group, ib::Lid mlid) {
  std::vector<ib::Gid>& groups = Find(qpn).groups;
  driver_.Attach(qpn, group, mlid);
  if (std::ranges::count(groups, group) == 0) groups.push_back(group);
}

void Queues::Detach(ib::Qpn qpn, const ib::Gid& group) {
  if (std::erase(Find(qpn).groups, group) > 0) driver_.Detach(qpn, group);
}

Queues::Qp& Queues::Find(ib::Qpn qpn) {
  const auto entry = qps_.find(qpn);
  if (entry == qps_.end()) throw Misuse("it names a QP that it has not made, or has destroyed");
  return entry->second;
}

ib::Qpn Queues::Create(ib::mthca::Service service, uint32_t receives) {
  const bool is_datagram = service == ib::mthca::Service::kUd;
  const ib::Qpn qpn =
      driver_.CreateQp({.service = service,
                        .pd = pd_,
                        .send_cq = driver_.cq(cq_),
                        .receive_cq = driver_.cq(cq_),
                        .srq = is_datagram ? nullptr : &driver_.srq(*srq_),
                        .capacity = {config_.send_queue, receives, config_.gather_limit, 1}});
  qps_.emplace(qpn, Qp{.is_datagram = is_datagram});
  return qpn;
}

// Receives that were posted in Error have not yet been flushed, and a reset would lose them.
void Queues::Reset(ib::Qpn qpn) {
  Flush(qpn);
  driver_.qp(qpn).Modify({.state = QpState::kReset});
  for (const auto& [id, work] : std::map(work_)) {
    for (size_t part = 0; work.qp == qpn && part < work.parts; ++part)
      OnCompletion({.id = id, .status = ib::mthca::CompletionStatus::kFlushed, .qp = qpn});
  }
}

}  // namespace ibconform::targets::ipoib
