// The repositories that rules cite, each at the commit at which it was read.
#pragma once

#include "conformance/spec/source.h"

namespace ibconform::req {

using spec::Repository;

inline constexpr Repository kOpenSm{"OpenSM", "linux-rdma/opensm", "fa74b98c4b60"};
inline constexpr Repository kOpaFm{"opa-fm", "cornelisnetworks/opa-fm", "acde83417bb3"};
// opa-fm's IbAccess and WinOFED's core/al both carry Intel's copyright, and count as one.
inline constexpr Repository kIbAccess{"Intel access layer", kOpaFm.name, kOpaFm.commit};
inline constexpr Repository kWinOfed{kIbAccess.origin, "lucasz93/WinOFED", "913bc0ce42fa"};
// Topspin's stack, from which Linux's grew.
inline constexpr Repository kTopspin{"Linux", "ROCm/ROCK-Kernel-Driver", "d278970bdd89"};

inline constexpr Repository kPythonRdma{"python-rdma", "jgunthorpe/python-rdma", "64ede5d432e1"};
inline constexpr Repository kOpenSolaris{"Sun", "andreiw/polaris", "deb47cb865d3"};

inline constexpr Repository kRdmaCore{"rdma-core", "linux-rdma/rdma-core", "691953d8d502"};
inline constexpr Repository kLinux{"Linux", "debian/linux-source-6.1", "6.1.195-1"};
// Linux's two transports in software were written apart from its core, and from each other.
inline constexpr Repository kRxe{"Soft-RoCE", kLinux.name, kLinux.commit};
inline constexpr Repository kQib{"QLogic", kLinux.name, kLinux.commit};  // With hfi1 and rdmavt.
// Each commit of this archive is one mail, in the file "m".
inline constexpr Repository kRdmaList{
    "linux-rdma list", "linux-mailinglist-archives/linux-rdma.vger.kernel.org.0", "d5bb0b1f3c8a"};
inline constexpr Repository kRxePatches{kRxe.origin, kRdmaList.name, kRdmaList.commit};

inline constexpr Repository kIllumos{kOpenSolaris.origin, "gdamore/illumos-core", "34fefcff1ad3"};
inline constexpr Repository kRdmaUnitTest{"Google", "google/rdma-unit-test", "1f368ab3324e"};
inline constexpr Repository kIpxe{"iPXE", "ipxe/ipxe", "0ab2277c40f1"};
inline constexpr Repository kSystemd{"systemd", "systemd/systemd", "027b2aa3fb22"};
// This project, whose header is the specification of an IPoIB plug-in.
inline constexpr Repository kPluginInterface{"ibconform", "ibconform", "0fd53bb"};

}  // namespace ibconform::req
