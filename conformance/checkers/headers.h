// What one packet shows of itself: CRCs, lengths, versions and reserved bits.
#pragma once

#include "conformance/checkers/inspection.h"

namespace ibconform::checkers {

// Fills in `seen`. Returns false if nothing more can be believed or known of the packet.
bool CheckHeaders(Inspection& inspection, Results& results);

}  // namespace ibconform::checkers
