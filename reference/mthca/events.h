// What the consumer is told without having asked.
#pragma once

#include "reference/mthca/formats/entries.h"

namespace ib::mthca {

// The adapter reports only the first two. The driver learns the rest from the SM's requests.
enum class PortEventKind : uint8_t { kActive, kDown, kNewLid, kNewPKeys, kNewSm, kReregister };

struct PortEvent {
  uint8_t port = 0;
  PortEventKind kind{};
};

struct QueueEvent {
  EventCode code{};
  uint32_t element = 0;  // The number of the QP, CQ or SRQ.
};

class Listener {
 public:
  virtual ~Listener() = default;
  // These may use the verbs, but must not destroy the device.
  virtual void OnQueueEvent(const QueueEvent& event) = 0;
  virtual void OnPortEvent(const PortEvent& event) = 0;
};

}  // namespace ib::mthca
