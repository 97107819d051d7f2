// Rules that the host of an IPoIB plug-in checks in every test.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kPluginKeepsRunning = Define({
    .id = "ipoib.plugin-keeps-running",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A datapath opens its interface, and returns from each call without crashing.",
    .sources = {Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 6,
                       "says that no call may wait"),
                Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 188,
                       "says that open returns the interface")},
    .untested = "It has no test of its own: each call into a plug-in is watched, in every test.",
});

inline Rule kPluginUsesServicesRightly = Define({
    .id = "ipoib.plugin-uses-services-rightly",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A datapath gives the device no segment that is empty or outside its buffers, asks "
            "nothing of it that it lacks, and releases no frame twice, or before the "
            "sends that gather from it have completed.",
    .sources = {Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 93,
                       "forbids a segment that is empty or outside its buffers"),
                Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 10,
                       "forbids the release of a frame that a send gathers from"),
                Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 196,
                       "has each frame released once"),
                Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 48,
                       "gives the device's limits")},
    .untested = "It has no test of its own: each call of a service is checked, in every test.",
});

}  // namespace ibconform::req
