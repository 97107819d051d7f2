#include "conformance/adapters/infinihost/event_queues.h"

#include <fmt/format.h>

#include <utility>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/entries.h"

namespace ibconform::infinihost {

RingEntry EventOf(EventType type, uint32_t queue) {
  RingEntry event{};
  spec::Write(event, eqe::kType, type);
  spec::Write(event, eqe::kQueue, queue);
  return event;
}

void Interrupt::Raise(uint32_t eq) {
  causes_ |= spec::Mask(eq);
  if (!std::exchange(asserted_, true)) bus_.SetInterrupt(true);
}

void Interrupt::Lower() {
  if (std::exchange(asserted_, false)) bus_.SetInterrupt(false);
}

EventQueues::EventQueues(Memory& memory, Interrupt& interrupt, Diagnostics& diagnostics,
                         unsigned log_count)
    : memory_(memory), interrupt_(interrupt), diagnostics_(diagnostics), queues_(0, log_count) {}

void EventQueues::Add(uint32_t number, ByteView context) {
  const auto arming = Get<Arming>(context, ring_context::kState);
  Require(arming == Arming::kArmed || arming == Arming::kFired || arming == Arming::kAlways,
          "there is no such EQ state");
  queues_.Add(number, Queue{Ring(memory_, context, Get(context, eq_context::kPd)), arming});
}

void EventQueues::Map(uint32_t number, uint64_t types, bool mapped) {
  queues_.At(number);
  for (unsigned type = 0; type < queue_of_type_.size(); ++type) {
    if (!(types & spec::Mask(type))) continue;
    if (mapped) {
      queue_of_type_[type] = number;
    } else if (queue_of_type_[type] == number) {
      queue_of_type_[type].reset();
    }
  }
}

void EventQueues::OnDoorbell(uint32_t page, uint32_t number, EqCommand command,
                             uint32_t parameter) {
  Queue& queue = queues_.At(number);
  queue.ring.CheckUar(page);
  switch (command) {
    case EqCommand::kConsumeOne:
      queue.ring.Consume(1);
      return;
    case EqCommand::kSetConsumer:
      queue.ring.ConsumeUpTo(parameter);
      return;
    case EqCommand::kArm:
    case EqCommand::kArmForGood:
      queue.arming = command == EqCommand::kArm ? Arming::kArmed : Arming::kAlways;
      FireIfDue(number, queue);
      return;
    case EqCommand::kDisarmCq:  // The CQ's business.
      return;
  }
  Require(false, "there is no such EQ command");
}

void EventQueues::Post(const RingEntry& event) {
  if (const auto number = queue_of_type_.at(Get(event, eqe::kType))) PostTo(*number, event);
}

void EventQueues::PostTo(uint32_t number, const RingEntry& event) {
  Queue* queue = queues_.Find(number);
  if (queue && queue->ring.Push(event)) {
    FireIfDue(number, *queue);
    return;
  }
  diagnostics_.Add(fmt::format("EQ {} is full, unwritable or gone: event {:#x} is lost", number,
                               Get(event, eqe::kType)));
}

void EventQueues::Signal(EventType type) {
  if (const auto number = queue_of_type_.at(static_cast<size_t>(type))) interrupt_.Raise(*number);
}

void EventQueues::FireIfDue(uint32_t number, Queue& queue) {
  if (queue.arming == Arming::kFired || queue.ring.produced() == queue.ring.consumed()) return;
  if (queue.arming == Arming::kArmed) queue.arming = Arming::kFired;
  interrupt_.Raise(number);
}

}  // namespace ibconform::infinihost
