// The one queue that takes all of the adapter's events, and its interrupt.
#pragma once

#include "reference/mthca/entry_ring.h"
#include "reference/mthca/formats/entries.h"

namespace ib::mthca {

class EventQueue {
 public:
  explicit EventQueue(Adapter& adapter);
  ~EventQueue();

  // Lowers the interrupt, empties the queue, and asks for the next interrupt. After a catastrophic
  // error, kDeviceFatal is the only event.
  std::vector<Eqe> Service();

 private:
  enum class Order : uint8_t { kArm = 2, kDisarmCq = 3, kSetOldest = 4 };

  void HandOver(uint32_t number, const EntryRing& ring, uint64_t events);
  void TakeBack(uint32_t number, uint64_t events);
  // Returns a bit for each queue that has raised it.
  uint32_t ClearInterrupt();
  void Tell(Order order, uint32_t argument);

  Adapter& adapter_;
  EntryRing ring_;
  // An adapter that has failed writes no event, and only interrupts for the queue that would get
  // it. So that event has a queue to itself, which stays empty.
  EntryRing alarm_ring_;
  uint32_t alarm_;
  uint8_t pin_;
};

}  // namespace ib::mthca
