// Performance management attributes.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace port_counters {
// clang-format off
inline constexpr Field kReserved1                    {"reserved",                        0,    8};
inline constexpr Field kPortSelect                   {"PortSelect",                      8,    8};
inline constexpr Field kCounterSelect                {"CounterSelect",                  16,   16};
inline constexpr Field kSymbolErrorCounter           {"SymbolErrorCounter",             32,   16};
inline constexpr Field kLinkErrorRecoveryCounter     {"LinkErrorRecoveryCounter",       48,    8};
inline constexpr Field kLinkDownedCounter            {"LinkDownedCounter",              56,    8};
inline constexpr Field kPortRcvErrors                {"PortRcvErrors",                  64,   16};
inline constexpr Field kPortRcvRemotePhysicalErrors  {"PortRcvRemotePhysicalErrors",    80,   16};
inline constexpr Field kPortRcvSwitchRelayErrors     {"PortRcvSwitchRelayErrors",       96,   16};
inline constexpr Field kPortXmitDiscards             {"PortXmitDiscards",              112,   16};
inline constexpr Field kPortXmitConstraintErrors     {"PortXmitConstraintErrors",      128,    8};
inline constexpr Field kPortRcvConstraintErrors      {"PortRcvConstraintErrors",       136,    8};
inline constexpr Field kCounterSelect2               {"CounterSelect2",                144,    8};
inline constexpr Field kLocalLinkIntegrityErrors     {"LocalLinkIntegrityErrors",      152,    4};
inline constexpr Field kExcessiveBufferOverrunErrors {"ExcessiveBufferOverrunErrors",  156,    4};
inline constexpr Field kQp1Dropped                   {"QP1Dropped",                    160,   16};
inline constexpr Field kVl15Dropped                  {"VL15Dropped",                   176,   16};
inline constexpr Field kPortXmitData                 {"PortXmitData",                  192,   32};
inline constexpr Field kPortRcvData                  {"PortRcvData",                   224,   32};
inline constexpr Field kPortXmitPkts                 {"PortXmitPkts",                  256,   32};
inline constexpr Field kPortRcvPkts                  {"PortRcvPkts",                   288,   32};
inline constexpr Field kPortXmitWait                 {"PortXmitWait",                  320,   32};
// clang-format on
inline constexpr std::array kFields{kReserved1,
                                    kPortSelect,
                                    kCounterSelect,
                                    kSymbolErrorCounter,
                                    kLinkErrorRecoveryCounter,
                                    kLinkDownedCounter,
                                    kPortRcvErrors,
                                    kPortRcvRemotePhysicalErrors,
                                    kPortRcvSwitchRelayErrors,
                                    kPortXmitDiscards,
                                    kPortXmitConstraintErrors,
                                    kPortRcvConstraintErrors,
                                    kCounterSelect2,
                                    kLocalLinkIntegrityErrors,
                                    kExcessiveBufferOverrunErrors,
                                    kQp1Dropped,
                                    kVl15Dropped,
                                    kPortXmitData,
                                    kPortRcvData,
                                    kPortXmitPkts,
                                    kPortRcvPkts,
                                    kPortXmitWait};
inline constexpr Layout kLayout{"PortCounters", "16.1.3.5", 0x0012, 44, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace port_counters

namespace extended_counters {
// clang-format off
inline constexpr Field kReserved1             {"reserved",                 0,    8};
inline constexpr Field kPortSelect            {"PortSelect",               8,    8};
inline constexpr Field kCounterSelect         {"CounterSelect",           16,   16};
inline constexpr Field kReserved2             {"reserved",                32,   32};
inline constexpr Field kPortXmitData          {"PortXmitData",            64,   64};
inline constexpr Field kPortRcvData           {"PortRcvData",            128,   64};
inline constexpr Field kPortXmitPkts          {"PortXmitPkts",           192,   64};
inline constexpr Field kPortRcvPkts           {"PortRcvPkts",            256,   64};
inline constexpr Field kPortUnicastXmitPkts   {"PortUnicastXmitPkts",    320,   64};
inline constexpr Field kPortUnicastRcvPkts    {"PortUnicastRcvPkts",     384,   64};
inline constexpr Field kPortMulticastXmitPkts {"PortMulticastXmitPkts",  448,   64};
inline constexpr Field kPortMulticastRcvPkts  {"PortMulticastRcvPkts",   512,   64};
// clang-format on
inline constexpr std::array kFields{
    kReserved1,           kPortSelect,         kCounterSelect,         kReserved2,
    kPortXmitData,        kPortRcvData,        kPortXmitPkts,          kPortRcvPkts,
    kPortUnicastXmitPkts, kPortUnicastRcvPkts, kPortMulticastXmitPkts, kPortMulticastRcvPkts};
inline constexpr Layout kLayout{"PortCountersExtended", "16.1.4.11", 0x001D, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace extended_counters

}  // namespace ibconform::spec
