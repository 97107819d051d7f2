// Tells the software of an implementation from the tester's own.
#pragma once

#include "conformance/fabric/node.h"

namespace ibconform::fabric {

// A receiver behind which a stack runs that may be under test.
class ImplementationPort : public Receiver {};

}  // namespace ibconform::fabric
