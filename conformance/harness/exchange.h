// What a result tells of the packets that led up to it.
#pragma once

#include "conformance/harness/outcome.h"
#include "conformance/harness/subnet.h"

namespace ibconform::harness {

// `sent` is how many packets had been sent at the first finding. With `fields`, notes give those of
// the MADs that have most likely drawn it.
void AddExchange(const Subnet& subnet, size_t sent, bool fields, Outcome& outcome);

}  // namespace ibconform::harness
