#include "reference/mthca/event_queue.h"

namespace ib::mthca {
namespace {

// The low words of three 64-bit registers.
constexpr uint32_t kEventCause = 0x80704;
constexpr uint32_t kClearEventCause = 0x8070C;
constexpr uint32_t kClearInterrupt = 0xF00DC;

constexpr uint64_t kFatalEvent = uint64_t{1} << Raw(EventCode::kDeviceFatal);

constexpr uint64_t AsynchronousEvents() {
  using enum EventCode;
  uint64_t mask = 0;
  for (const EventCode code :
       {kPathMigrated, kCommunicationEstablished, kSendQueueDrained, kCqError, kQpFatal,
        kPathMigrationError, kPortChange, kQpRequestError, kQpAccessError, kSrqError,
        kLastWqeReached, kSrqLimitReached})
    mask |= uint64_t{1} << Raw(code);
  return mask;
}

}  // namespace

// There is room for an event from each CQ, and as many again.
EventQueue::EventQueue(Adapter& adapter)
    : adapter_(adapter),
      ring_(adapter, 2U << adapter.tables.cqs.log_entries),
      alarm_ring_(adapter, kPageSize / EntryRing::kEntrySize),
      alarm_(adapter.event_queue() + 1),
      pin_(adapter.firmware.Query<AdapterInfo>({.op = Op::kQueryAdapter}).interrupt_pin) {
  HandOver(adapter.event_queue(), ring_, AsynchronousEvents());
  HandOver(alarm_, alarm_ring_, kFatalEvent);
}

EventQueue::~EventQueue() {
  TakeBack(alarm_, kFatalEvent);
  TakeBack(adapter_.event_queue(), AsynchronousEvents());
}

void EventQueue::HandOver(uint32_t number, const EntryRing& ring, uint64_t events) {
  const EqContext context{.ring = ring.place(), .interrupt_pin = pin_};
  adapter_.firmware.Run({.op = Op::kSw2HwEq, .subject = number, .mailbox = wire::Encode(context)});
  adapter_.firmware.Run({.op = Op::kMapEq, .subject = number, .immediate = events});
}

void EventQueue::TakeBack(uint32_t number, uint64_t events) {
  constexpr uint32_t kUnmap = 1U << 31;
  adapter_.firmware.Try({.op = Op::kMapEq, .subject = kUnmap | number, .immediate = events});
  adapter_.firmware.Try({.op = Op::kHw2SwEq, .subject = number});
}

std::vector<Eqe> EventQueue::Service() {
  // First, so that an event that comes while we read raises it again.
  const uint32_t causes = ClearInterrupt();
  if (causes & 1U << alarm_) return {Eqe{.code = EventCode::kDeviceFatal}};
  std::vector<Eqe> events;
  for (; ring_.IsWritten(0); ring_.GiveBackOldest()) {
    const Eqe& event = events.emplace_back(wire::Decode<Eqe>(ring_[0]));
    // A CQ that has fired cannot be armed again until this is said.
    if (event.code == EventCode::kCompletion) Tell(Order::kDisarmCq, event.element);
  }
  Tell(Order::kSetOldest, ring_.oldest());
  Tell(Order::kArm, 0);
  return events;
}

uint32_t EventQueue::ClearInterrupt() {
  Bus& bus = adapter_.bus;
  bus.Write(Bar::kRegisters, pin_ < 32 ? kClearInterrupt : kClearInterrupt - 4, 1U << pin_ % 32);
  const uint32_t causes = bus.Read(Bar::kRegisters, kEventCause);
  bus.Write(Bar::kRegisters, kClearEventCause, causes);
  return causes;
}

void EventQueue::Tell(Order order, uint32_t argument) {
  adapter_.Ring(Doorbell::kEq, Raw(order) << 24 | adapter_.event_queue(), argument);
}

}  // namespace ib::mthca
