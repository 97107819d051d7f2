// What one packet shows of itself: CRCs, lengths, versions and reserved bits.
#pragma once

#include "conformance/checkers/seen.h"

namespace ibconform::checkers {

// Fills in `seen`. Returns false if nothing more can be believed or known of the packet.
bool CheckHeaders(Seen& seen, Results& results);

}  // namespace ibconform::checkers
