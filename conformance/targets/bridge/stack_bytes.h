// OpenSM sends bytes of its stack in parts of a MAD that it does not use. They differ from run to
// run, which would keep a seed from replaying one.
#pragma once

#include "conformance/spec/types.h"

namespace ibconform::bridge {

// Fills each such part that is not all zero with one value, so that a test still sees the leak.
void MaskStackBytes(Bytes& mad);

}  // namespace ibconform::bridge
