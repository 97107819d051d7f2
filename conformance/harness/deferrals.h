// An agent may answer "busy", or "ask there instead", and a client then asks again. This does so
// beneath the tests, which see only the final answer.
#pragma once

#include <memory>

#include "conformance/harness/subnet.h"

namespace ibconform::harness {

// If the agent is still busy after some seconds, or redirects in a circle, its answer is passed on.
std::unique_ptr<MadPort> FollowDeferrals(std::unique_ptr<MadPort> port, const fabric::Port& own,
                                         Subnet& subnet);

}  // namespace ibconform::harness
