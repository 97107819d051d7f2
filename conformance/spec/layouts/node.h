// Attributes of a whole node.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace node_description {
// clang-format off
inline constexpr Field kText {"NodeString",    0,  512, Mask(0)};
// clang-format on
inline constexpr std::array kFields{kText};
inline constexpr Layout kLayout{"NodeDescription", "14.2.5.2", 0x0010, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace node_description

namespace node_info {
// clang-format off
inline constexpr Field kBaseVersion     {"BaseVersion",        0,    8, Mask(0)};
inline constexpr Field kClassVersion    {"ClassVersion",       8,    8, Mask(1)};
inline constexpr Field kNodeType        {"NodeType",          16,    8, Mask(2)};
inline constexpr Field kNumPorts        {"NumPorts",          24,    8, Mask(3)};
inline constexpr Field kSystemImageGuid {"SystemImageGUID",   32,   64, Mask(4)};
inline constexpr Field kNodeGuid        {"NodeGUID",          96,   64, Mask(5)};
inline constexpr Field kPortGuid        {"PortGUID",         160,   64, Mask(6)};
inline constexpr Field kPartitionCap    {"PartitionCap",     224,   16, Mask(7)};
inline constexpr Field kDeviceId        {"DeviceID",         240,   16, Mask(8)};
inline constexpr Field kRevision        {"Revision",         256,   32, Mask(9)};
inline constexpr Field kLocalPortNum    {"LocalPortNum",     288,    8, Mask(10)};
inline constexpr Field kVendorId        {"VendorID",         296,   24, Mask(11)};
// clang-format on
inline constexpr std::array kFields{kBaseVersion,     kClassVersion, kNodeType,     kNumPorts,
                                    kSystemImageGuid, kNodeGuid,     kPortGuid,     kPartitionCap,
                                    kDeviceId,        kRevision,     kLocalPortNum, kVendorId};
inline constexpr Layout kLayout{"NodeInfo", "14.2.5.3", 0x0011, 40, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace node_info

namespace switch_info {
inline constexpr Field kLinearFdbCap{"LinearFDBCap", 0, 16, Mask(0)};
inline constexpr Field kRandomFdbCap{"RandomFDBCap", 16, 16, Mask(1)};
inline constexpr Field kMulticastFdbCap{"MulticastFDBCap", 32, 16, Mask(2)};
inline constexpr Field kLinearFdbTop{"LinearFDBTop", 48, 16, Mask(3)};
inline constexpr Field kDefaultPort{"DefaultPort", 64, 8, Mask(4)};
inline constexpr Field kDefaultMulticastPrimaryPort{"DefaultMulticastPrimaryPort", 72, 8, Mask(5)};
inline constexpr Field kDefaultMulticastNotPrimaryPort{"DefaultMulticastNotPrimaryPort", 80, 8,
                                                       Mask(6)};
inline constexpr Field kLifeTimeValue{"LifeTimeValue", 88, 5, Mask(7)};
inline constexpr Field kPortStateChange{"PortStateChange", 93, 1, Mask(8)};
inline constexpr Field kOptimizedSlToVl{"OptimizedSLtoVLMappingProgramming", 94, 2, Mask(9)};
inline constexpr Field kLidsPerPort{"LIDsPerPort", 96, 16, Mask(10)};
inline constexpr Field kPartitionEnforcementCap{"PartitionEnforcementCap", 112, 16, Mask(11)};
inline constexpr Field kInboundEnforcementCap{"InboundEnforcementCap", 128, 1, Mask(12)};
inline constexpr Field kOutboundEnforcementCap{"OutboundEnforcementCap", 129, 1, Mask(13)};
inline constexpr Field kFilterRawInboundCap{"FilterRawInboundCap", 130, 1, Mask(14)};
inline constexpr Field kFilterRawOutboundCap{"FilterRawOutboundCap", 131, 1, Mask(15)};
inline constexpr Field kEnhancedPort0{"EnhancedPort0", 132, 1, Mask(16)};
inline constexpr Field kReserved1{"reserved", 133, 11, Mask(17)};
inline constexpr Field kMulticastFdbTop{"MulticastFDBTop", 144, 16, Mask(18)};
inline constexpr std::array kFields{kLinearFdbCap,
                                    kRandomFdbCap,
                                    kMulticastFdbCap,
                                    kLinearFdbTop,
                                    kDefaultPort,
                                    kDefaultMulticastPrimaryPort,
                                    kDefaultMulticastNotPrimaryPort,
                                    kLifeTimeValue,
                                    kPortStateChange,
                                    kOptimizedSlToVl,
                                    kLidsPerPort,
                                    kPartitionEnforcementCap,
                                    kInboundEnforcementCap,
                                    kOutboundEnforcementCap,
                                    kFilterRawInboundCap,
                                    kFilterRawOutboundCap,
                                    kEnhancedPort0,
                                    kReserved1,
                                    kMulticastFdbTop};
inline constexpr Layout kLayout{"SwitchInfo", "14.2.5.4", 0x0012, 20, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace switch_info

namespace sm_info {
// clang-format off
inline constexpr Field kGuid      {"GUID",        0,   64, Mask(0)};
inline constexpr Field kSmKey     {"SM_Key",     64,   64, Mask(1)};
inline constexpr Field kActCount  {"ActCount",  128,   32, Mask(2)};
inline constexpr Field kPriority  {"Priority",  160,    4, Mask(3)};
inline constexpr Field kState     {"SMState",   164,    4, Mask(4)};
inline constexpr Field kReserved1 {"reserved",  168,   24};
// clang-format on
inline constexpr std::array kFields{kGuid, kSmKey, kActCount, kPriority, kState, kReserved1};
inline constexpr Layout kLayout{"SMInfo", "14.2.5.13", 0x0020, 24, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sm_info

namespace led_info {
// clang-format off
inline constexpr Field kLedMask   {"LedMask",     0,    1};
inline constexpr Field kReserved1 {"reserved",    1,   31};
// clang-format on
inline constexpr std::array kFields{kLedMask, kReserved1};
inline constexpr Layout kLayout{"LedInfo", "14.2.5.15", 0x0031, 4, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace led_info

}  // namespace ibconform::spec
