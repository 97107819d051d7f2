// A capture of a live subnet is rebuilt from what passes between the tester and the kernel.
#pragma once

#include "conformance/spec/record.h"

namespace ibconform::hardware {

// The message's first MAD, with what the kernel's SMI and RMPP have done to it on the port's link.
spec::Record AsOnTheLink(ByteView message);

}  // namespace ibconform::hardware
