// RMPP: each packet's header, and the length, order and window of a transfer.
#pragma once

#include "conformance/checkers/inspection.h"
#include "conformance/checkers/recent.h"

namespace ibconform::checkers {

class RmppChecker {
 public:
  explicit RmppChecker(size_t kept) : transfers_(kept) {}

  void Inspect(const Inspection& inspection);

 private:
  struct Transfer {
    bool started = false;  // Whether its first segment was seen.
    bool ended = false;
    spec::Method method{};
    uint64_t length = 0;  // Zero if the first segment does not say.
    uint64_t highest_sent = 0;
    uint64_t window_last = 1;
  };

  void OnData(const Inspection& inspection);
  void OnAck(const Inspection& inspection);
  static void CheckSequence(const Inspection& inspection, const Transfer& transfer,
                            bool length_fits);
  static void CheckLength(const Inspection& inspection, const Transfer& transfer);

  Recent<Transfer> transfers_;
};

}  // namespace ibconform::checkers
