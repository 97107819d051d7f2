// A short summary of a run, for a comment on a patch or the page of a CI job.
#pragma once

#include "conformance/report/report.h"

namespace ibconform::report {

// With a baseline it lists what has changed, and without one what did not pass.
std::string ToMarkdown(const Report& report);

}  // namespace ibconform::report
