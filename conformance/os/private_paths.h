// Where subnet managers and InfiniBand tools keep what belongs to the machine's own fabric. A
// simulated program has its own of each, which starts empty.
#pragma once

#include <array>

namespace ibconform::os {

inline constexpr std::array kPrivatePaths{
    "/var/cache",
    "/var/log",
    "/usr/local/var/cache",
    "/usr/local/var/log",
    "/etc/opensm",
    "/usr/local/etc/opensm",
    "/etc/rdma",                         // Red Hat's OpenSM has its configuration here.
    "/etc/infiniband-diags/ibdiag.conf"  // It may hold the M_Key and the SA's key.
};

// With no private tree, this names the folder in which the preloaded library finds them instead.
inline constexpr const char* kPrivateRootVariable = "IBCONFORM_PRIVATE_ROOT";

}  // namespace ibconform::os
