// The repositories that rules cite, each at the commit at which it was read.
#pragma once

#include "conformance/spec/source.h"

namespace ibconform::req {

using spec::Repository;

inline constexpr Repository kOpenSm{"OpenSM", "linux-rdma/opensm", "fa74b98c4b60"};
inline constexpr Repository kOpaFm{"opa-fm", "cornelisnetworks/opa-fm", "acde83417bb3"};
// opa-fm's IbAccess and WinOFED's core/al both carry Intel's copyright, and count as one.
// layer.
inline constexpr Repository kIbAccess{"Intel access layer", kOpaFm.name, kOpaFm.commit};
inline constexpr Repository kWinOfed{kIbAccess.origin, "lucasz93/WinOFED", "913bc0ce42fa"};
// Topspin's stack, from which Linux's grew.
inline constexpr Repository kTopspin{"Linux", "ROCm/ROCK-Kernel-Driver", "d278970bdd89"};

inline constexpr Repository kPythonRdma{"python-rdma", "jgunthorpe/python-rdma", "64ede5d432e1"};
inline constexpr Repository kOpenSolaris{"Sun", "andreiw/polaris", "deb47cb865d3"};

inline constexpr Repository kRdmaCore{"rdma-core", "linux-rdma/rdma-core", "691953d8d502"};
inline constexpr Repository kLinux{"Linux", "debian/linux-source-6.1", "6.1.195-1"};

}  // namespace ibconform::req
