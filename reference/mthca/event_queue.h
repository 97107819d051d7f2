// The one queue that takes all of the adapter's events, and its interrupt.
#pragma once

#include "reference/mthca/entry_ring.h"
#include "reference/mthca/formats/entries.h"

namespace ib::mthca {

class EventQueue {
 public:
  explicit EventQueue(Adapter& adapter);
  ~EventQueue();

  // Lowers the interrupt, empties the queue, and asks for the next interrupt.
  std::vector<Eqe> Service();

 private:
  enum class Order : uint8_t { kArm = 2, kDisarmCq = 3, kSetOldest = 4 };

  void ClearInterrupt();
  void Tell(Order order, uint32_t argument);

  Adapter& adapter_;
  EntryRing ring_;
  uint8_t pin_;
};

}  // namespace ib::mthca
