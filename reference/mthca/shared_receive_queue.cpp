#include "reference/mthca/shared_receive_queue.h"

namespace ib::mthca {
namespace {

QueueShape SrqShape(const Limits& limits, uint32_t depth, uint32_t sges) {
  Require(depth >= 1 && depth <= limits.srq_depth, "no SRQ can have that depth");
  Require(sges <= limits.srq_sges, "no SRQ can have scatter lists that long");
  return {depth, kWqeUnit + sges * DataSegment::kSize};
}

}  // namespace

SharedReceiveQueue::SharedReceiveQueue(Adapter& adapter, Pdn pd, uint32_t depth, uint32_t sges)
    : adapter_(adapter),
      pd_(pd),
      sges_(sges),
      shape_(SrqShape(adapter.limits, depth, sges)),
      number_(adapter.srqs),
      buffer_(adapter, pd, shape_.end()),
      queue_(buffer_, shape_) {
  const SrqContext context{.wqe_units = static_cast<uint8_t>(shape_.stride / kWqeUnit),
                           .pd = pd,
                           .key = buffer_.key(),
                           .uar = adapter.uar()};
  adapter.firmware.Run(
      {.op = Op::kSw2HwSrq, .subject = *number_, .mailbox = wire::Encode(context)});
}

SharedReceiveQueue::~SharedReceiveQueue() {
  adapter_.firmware.Try({.op = Op::kHw2SwSrq, .subject = *number_});
}

// All WQEs of an SRQ have one size, so links do not give it, and a short list is padded.
size_t SharedReceiveQueue::Post(std::span<const ReceiveRequest> requests) {
  std::vector<Link> posted;
  for (const ReceiveRequest& request : requests) {
    if (queue_.full() || !Fits(request.scatter, sges_)) break;
    Wqe wqe;
    wqe.Add(ControlSegment{});
    wqe.AddList(request.scatter);
    while (wqe.bytes().size() < shape_.stride) wqe.Add(DataSegment{.key = DataSegment::kEndOfList});
    posted.push_back(
        queue_.Append(request.id, wqe, {.opcode = Opcode::kReceive, .has_doorbell = true}));
  }
  AnnounceReceives(adapter_, *number_, posted);
  return posted.size();
}

void SharedReceiveQueue::SetLimit(uint32_t limit) {
  Require(limit <= depth(), "the limit is above the SRQ's depth");
  adapter_.firmware.Run({.op = Op::kArmSrq, .subject = *number_, .immediate = limit});
}

uint32_t SharedReceiveQueue::QueryLimit() {
  return adapter_.firmware.Query<SrqContext>({.op = Op::kQuerySrq, .subject = *number_}).limit;
}

}  // namespace ib::mthca
