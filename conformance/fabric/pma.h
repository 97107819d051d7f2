// The performance management agent of every node (IBA vol. 1, 16.1).
#pragma once

#include <span>

#include "conformance/fabric/fabric.h"

namespace ibconform::fabric {

// Where an attribute shows a counter.
struct CounterField {
  Counter counter;
  spec::Field field;
};

// Each in the order of the bits that select counters to be cleared.
std::span<const CounterField> BasicCounterFields();
std::span<const CounterField> ExtendedCounterFields();

AgentResult AskPma(Port& arrival, ByteView request);

}  // namespace ibconform::fabric
