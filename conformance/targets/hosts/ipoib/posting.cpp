// How a plug-in's posts become the driver's, and come back.
#include <fmt/format.h>

#include "conformance/targets/hosts/ipoib/misuse.h"
#include "conformance/targets/hosts/ipoib/offload.h"
#include "conformance/targets/hosts/ipoib/queues.h"
#include "reference/wire/path_record.h"

namespace ibconform::targets::ipoib {
namespace {

ib::mthca::AddressVector VectorOf(const ibc_address& address, uint8_t port) {
  ib::mthca::AddressVector vector{.port = port, .lid = ib::Lid{address.lid}, .sl = address.sl};
  if (address.has_grh) {
    vector.global = {.gid = ib::wire::Decode<ib::wire::BareGid>(address.gid).gid,
                     .traffic_class = address.traffic_class,
                     .flow_label = address.flow_label,
                     .hop_limit = address.hop_limit};
  }
  return vector;
}

}  // namespace

void Queues::PostSend(ib::Qpn qpn, const ibc_send& send) {
  Qp& qp = Find(qpn);
  if (qp.is_datagram != (send.to != nullptr))
    throw Misuse("a send on a datagram QP needs an address, and one on a connected QP has none");
  if (send.segment_count > config_.gather_limit) {
    throw Misuse(fmt::format("a send has {} segments, but the device gathers only {}",
                             send.segment_count, config_.gather_limit));
  }
  if (send.mss != 0 && !(config_.offload && qp.is_datagram))
    throw Misuse("a send asks for offload on a QP that has none");
  ib::mthca::Require(qp.ready && qp.sends < config_.send_queue && work_.size() < kMostOutstanding,
                     "the QP takes no send now");

  Work work{.id = send.id, .qp = qpn};
  std::optional<ib::mthca::DatagramSegment> to;
  if (send.to) {
    work.ah = driver_.CreateAh(pd_, VectorOf(*send.to, port_));
    to = driver_.ah(*work.ah).To(ib::Qpn{send.to->qpn}, ib::QKey{send.to->qkey});
  }
  std::vector<std::vector<ib::mthca::DataSegment>> lists = GatherLists(send, work);
  work.parts = lists.size();
  for (const ibc_bytes& segment : std::span(send.segments, send.segment_count))
    work.segments.push_back(segment.data);
  sending_.insert(work.segments.begin(), work.segments.end());
  work_.emplace(++last_work_, std::move(work));
  ++qp.sends;
  for (std::vector<ib::mthca::DataSegment>& list : lists)
    qp.unposted.push_back({.id = last_work_, .gather = std::move(list), .datagram = to});
  Feed(qpn);
}

bool Queues::IsSending(ByteView buffer) const {
  const auto first = sending_.lower_bound(buffer.data());
  return first != sending_.end() && std::less()(*first, buffer.data() + buffer.size());
}

// One list for each message on the wire.
std::vector<std::vector<ib::mthca::DataSegment>> Queues::GatherLists(const ibc_send& send,
                                                                     Work& work) {
  const std::span segments(send.segments, send.segment_count);
  std::vector<ib::mthca::DataSegment> list;
  for (const ibc_bytes& segment : segments)
    list.push_back(buffers_.SegmentOf({segment.data, segment.size}));
  if (send.mss == 0) return {list};

  Bytes payload;
  for (const ibc_bytes& segment : segments)
    payload.insert(payload.end(), segment.data, segment.data + segment.size);
  const ByteView headers(send.offload_headers.data, send.offload_headers.size);
  std::vector<std::vector<ib::mthca::DataSegment>> lists;
  for (const Bytes& datagram : SegmentAsDevice(headers, payload, send.mss)) {
    work.datagrams.push_back(buffers_.TakeCopyOf(datagram));
    lists.push_back({buffers_.SegmentOf(work.datagrams.back())});
  }
  return lists;
}

void Queues::Feed(ib::Qpn qpn) {
  std::deque<ib::mthca::SendRequest>& unposted = Find(qpn).unposted;
  while (!unposted.empty() && driver_.qp(qpn).PostSends({&unposted.front(), 1}) == 1)
    unposted.pop_front();
}

void Queues::PostReceive(ib::Qpn qpn, uint64_t id, std::span<uint8_t> buffer) {
  const bool shared = ib::Raw(qpn) == IBC_SHARED_QUEUE;
  if (shared ? !srq_ : !Find(qpn).is_datagram)
    throw Misuse("a receive is for a datagram QP, or for the shared queue once that is made");
  const std::array request{ib::mthca::ReceiveRequest{++last_work_, {buffers_.SegmentOf(buffer)}}};
  ib::mthca::Require(
      work_.size() < kMostOutstanding &&
          (shared ? driver_.srq(*srq_).Post(request) : driver_.qp(qpn).PostReceives(request)) == 1,
      "the queue is full");
  work_.emplace(last_work_, Work{.id = id, .qp = qpn, .is_receive = true});
}

// Arming comes first, so that a completion that polling just misses brings another event.
void Queues::Collect() {
  ib::mthca::CompletionQueue& cq = driver_.cq(cq_);
  cq.Arm(/*solicited_only=*/false);
  while (const std::optional<ib::mthca::Completion> completion = cq.Poll()) {
    OnCompletion(*completion);
    Feed(completion->qp);
  }
}

void Queues::OnCompletion(const ib::mthca::Completion& completion) {
  Work& work = work_.at(completion.id);
  if (completion.status != ib::mthca::CompletionStatus::kSuccess) work.failed = true;
  if (--work.parts > 0) return;

  done_.push_back({{.id = work.id,
                    .qpn = ib::Raw(completion.qp),
                    .ok = !work.failed,
                    .length = completion.length,
                    .source_qpn = ib::Raw(completion.source_qp),
                    .source_lid = ib::Raw(completion.source_lid),
                    .has_grh = completion.has_grh},
                   work.is_receive});
  if (!work.is_receive) --Find(work.qp).sends;
  if (work.ah) driver_.Destroy(*work.ah);
  for (const std::span<uint8_t> datagram : work.datagrams) buffers_.GiveBack(datagram);
  for (const uint8_t* segment : work.segments) sending_.erase(sending_.find(segment));
  work_.erase(completion.id);
  on_done_();
}

std::optional<Queues::Done> Queues::Take() {
  if (done_.empty()) return std::nullopt;
  const Done done = done_.front();
  done_.pop_front();
  return done;
}

}  // namespace ibconform::targets::ipoib
