// One step of a directed-route SMP through a node's SMI (IBA vol. 1, 14.2.2; C14-9 and C14-13).
#pragma once

#include "conformance/fabric/node.h"

namespace ibconform::fabric {

bool IsDirected(const spec::Packet& packet);

struct DirectedStep {
  enum class Kind : uint8_t {
    kDiscard,
    kLocal,   // It is for this node.
    kByPort,  // The directed part goes on through `port`.
    kByLid,   // The directed part ends at this switch, and the SMP goes on to `lid`.
  };
  Kind kind = Kind::kDiscard;
  uint8_t hop_pointer = 0;
  uint8_t port = 0;
  Lid lid{};
};

// What `node` does with an SMP that it sends or receives.
DirectedStep NextStep(const Node& node, ByteView smp);
// Changes the packet to suit. `at` is the port that it came in by, or the end port that sends it.
void TakeStep(const DirectedStep& step, const Port& at, spec::Packet& packet);

// Whether a sender leaves the SMP alone, because its route starts with a LID-routed part.
bool StartsByLid(ByteView smp);
// The port by which an SMP leaves once its sender's SMI has stepped it.
uint8_t ExitPortOf(ByteView smp);

}  // namespace ibconform::fabric
