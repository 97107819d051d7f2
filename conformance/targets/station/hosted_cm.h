// The reference connection manager on a station, for the tests of that role.
#pragma once

#include "conformance/harness/cm_user.h"
#include "conformance/targets/station/station.h"

namespace ibconform::targets {

std::unique_ptr<harness::CmUser> OpenCmOn(Station& station);

}  // namespace ibconform::targets
