// Attributes that are one block of a table.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace guid_info {
// clang-format off
inline constexpr Field kGuids {"GUID",    0,  512, Mask(0), 8};
// clang-format on
inline constexpr std::array kFields{kGuids};
inline constexpr Layout kLayout{"GUIDInfo", "14.2.5.5", 0x0014, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace guid_info

namespace pkey_table {
// clang-format off
inline constexpr Field kKeys {"P_Key",    0,  512, 0, 32};
// clang-format on
inline constexpr std::array kFields{kKeys};
inline constexpr Layout kLayout{"P_KeyTable", "14.2.5.7", 0x0016, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace pkey_table

namespace sl_to_vl {
// clang-format off
inline constexpr Field kVls {"SLtoVL",    0,   64, 0, 16};
// clang-format on
inline constexpr std::array kFields{kVls};
inline constexpr Layout kLayout{"SLtoVLMappingTable", "14.2.5.8", 0x0017, 8, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sl_to_vl

namespace vl_arbitration {
// clang-format off
inline constexpr Field kEntries {"VLWeight",    0,  512, 0, 32};
// clang-format on
inline constexpr std::array kFields{kEntries};
inline constexpr Layout kLayout{"VLArbitrationTable", "14.2.5.9", 0x0018, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace vl_arbitration

namespace lft {
// clang-format off
inline constexpr Field kPorts {"Port",    0,  512, 0, 64};
// clang-format on
inline constexpr std::array kFields{kPorts};
inline constexpr Layout kLayout{"LinearForwardingTable", "14.2.5.10", 0x0019, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace lft

namespace mft {
// clang-format off
inline constexpr Field kPortMasks {"PortMask",    0,  512, 0, 32};
// clang-format on
inline constexpr std::array kFields{kPortMasks};
inline constexpr Layout kLayout{"MulticastForwardingTable", "14.2.5.12", 0x001B, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace mft

}  // namespace ibconform::spec
