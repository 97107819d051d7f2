// Rules that the host of an IPoIB plug-in checks in every test.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kPluginKeepsRunning = Define({
    .id = "ipoib.plugin-keeps-running",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A datapath opens its interface, and returns from each call without crashing.",
    .basis = Basis::kQuoted,
    .evidence = "The plug-in interface, reference/ipoib/plugin/ibconform_ipoib.h.",
    .untested = "It has no test of its own: each call into a plug-in is watched, in every test.",
});

inline Rule kPluginUsesServicesRightly = Define({
    .id = "ipoib.plugin-uses-services-rightly",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A datapath gives the device no segment that is empty or outside its buffers, asks "
            "nothing of it that it lacks, and releases no frame twice, or before the "
            "sends that gather from it have completed.",
    .basis = Basis::kQuoted,
    .evidence = "The plug-in interface, reference/ipoib/plugin/ibconform_ipoib.h.",
    .untested = "It has no test of its own: each call of a service is checked, in every test.",
});

}  // namespace ibconform::req
