// The verbs of one plug-in interface, on the reference driver. The device that they show has the
// gather limit, the queue depth and the offload of the interface's config.
//
// Where a device would refuse, these throw mthca::Refusal. They throw Misuse for what is worse.
#pragma once

#include <set>

#include "conformance/targets/hosts/ipoib/buffers.h"
#include "reference/ipoib/plugin/ibconform_ipoib.h"

namespace ibconform::targets::ipoib {

class Queues {
 public:
  // Sends and receives together. It keeps the CQ from overflowing.
  static constexpr size_t kMostOutstanding = 4096;

  struct Done {
    ibc_completion completion;
    bool is_receive;
  };

  // `on_done` is called when Take has something new. It must not call back.
  Queues(Machine& machine, uint8_t port, const ibc_config& config, std::function<void()> on_done);

  Buffers& buffers() { return buffers_; }
  ib::mthca::Cqn cq() const { return cq_; }
  const ib::mthca::Port& port() const { return driver_.channel(port_).port(); }
  const ib::mthca::Limits& limits() const { return driver_.limits(); }
  uint16_t IndexOf(ib::PKey partition) const;

  ib::Qpn CreateDatagramQp(uint32_t receives);
  void StartDatagramQp(ib::Qpn qpn, ib::PKey partition, ib::QKey qkey);
  void CreateSharedQueue(uint32_t receives);
  ib::Qpn CreateConnectedQp(ib::mthca::Service service);
  // Takes a connected QP through these steps, to RTS.
  void Connect(ib::Qpn qpn, std::span<const ib::mthca::QpAttributes> steps);
  void Flush(ib::Qpn qpn);
  void Destroy(ib::Qpn qpn);
  void Attach(ib::Qpn qpn, const ib::Gid& group, ib::Lid mlid);
  void Detach(ib::Qpn qpn, const ib::Gid& group);

  // In posting.cpp.
  void PostSend(ib::Qpn qpn, const ibc_send& send);
  void PostReceive(ib::Qpn qpn, uint64_t id, std::span<uint8_t> buffer);
  // Whether a send that has not completed has a segment in this buffer.
  bool IsSending(ByteView buffer) const;
  // For the CQ's event.
  void Collect();
  std::optional<Done> Take();

 private:
  struct Qp {
    bool is_datagram = false;
    bool ready = false;
    size_t sends = 0;  // As the plug-in counts them.
    // An offloaded send may be more datagrams than the driver's queue holds.
    std::deque<ib::mthca::SendRequest> unposted{};
    std::vector<ib::Gid> groups{};
  };

  // One post of the plug-in's.
  struct Work {
    uint64_t id = 0;
    ib::Qpn qp{};
    bool is_receive = false;
    size_t parts = 1;  // The driver's completions that are still to come.
    bool failed = false;
    std::optional<ib::mthca::AhNumber> ah{};
    std::vector<std::span<uint8_t>> datagrams{};  // That offload has made.
    std::vector<const uint8_t*> segments{};       // Where each of a send's starts.
  };

  Qp& Find(ib::Qpn qpn);
  ib::Qpn Create(ib::mthca::Service service, uint32_t receives);
  void Reset(ib::Qpn qpn);
  std::vector<std::vector<ib::mthca::DataSegment>> GatherLists(const ibc_send& send, Work& work);
  void Feed(ib::Qpn qpn);
  void OnCompletion(const ib::mthca::Completion& completion);

  ib::mthca::Device& driver_;
  uint8_t port_;
  ibc_config config_;
  std::function<void()> on_done_;
  ib::mthca::Pdn pd_;
  ib::mthca::Cqn cq_;
  Buffers buffers_;
  std::optional<ib::mthca::Srqn> srq_;
  std::map<ib::Qpn, Qp> qps_;
  std::map<uint64_t, Work> work_;          // By the id that the driver has.
  std::multiset<const uint8_t*> sending_;  // The segments of all that work.
  uint64_t last_work_ = 0;
  std::deque<Done> done_;
};

}  // namespace ibconform::targets::ipoib
