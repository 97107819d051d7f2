// Paths. The GIDs of a MultiPathRecord follow it, sources first.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace path_record {
// clang-format off
inline constexpr Field kServiceIdHigh    {"ServiceID8MSB",             0,    8, Mask(0)};
inline constexpr Field kServiceIdLow     {"ServiceID56LSB",            8,   56, Mask(1)};
inline constexpr Field kDgid             {"DGID",                     64,  128, Mask(2)};
inline constexpr Field kSgid             {"SGID",                    192,  128, Mask(3)};
inline constexpr Field kDlid             {"DLID",                    320,   16, Mask(4)};
inline constexpr Field kSlid             {"SLID",                    336,   16, Mask(5)};
inline constexpr Field kRawTraffic       {"RawTraffic",              352,    1, Mask(6)};
inline constexpr Field kReserved1        {"reserved",                353,    3, Mask(7)};
inline constexpr Field kFlowLabel        {"FlowLabel",               356,   20, Mask(8)};
inline constexpr Field kHopLimit         {"HopLimit",                376,    8, Mask(9)};
inline constexpr Field kTrafficClass     {"TClass",                  384,    8, Mask(10)};
inline constexpr Field kReversible       {"Reversible",              392,    1, Mask(11)};
inline constexpr Field kNumbPath         {"NumbPath",                393,    7, Mask(12)};
inline constexpr Field kPKey             {"P_Key",                   400,   16, Mask(13)};
inline constexpr Field kQosClass         {"QoSClass",                416,   12, Mask(14)};
inline constexpr Field kSl               {"SL",                      428,    4, Mask(15)};
inline constexpr Field kMtuSelector      {"MTUSelector",             432,    2, Mask(16)};
inline constexpr Field kMtu              {"MTU",                     434,    6, Mask(17)};
inline constexpr Field kRateSelector     {"RateSelector",            440,    2, Mask(18)};
inline constexpr Field kRate             {"Rate",                    442,    6, Mask(19)};
inline constexpr Field kLifeTimeSelector {"PacketLifeTimeSelector",  448,    2, Mask(20)};
inline constexpr Field kLifeTime         {"PacketLifeTime",          450,    6, Mask(21)};
inline constexpr Field kPreference       {"Preference",              456,    8, Mask(22)};
inline constexpr Field kReserved2        {"reserved",                464,   48, Mask(23)};
// clang-format on
inline constexpr std::array kFields{kServiceIdHigh,
                                    kServiceIdLow,
                                    kDgid,
                                    kSgid,
                                    kDlid,
                                    kSlid,
                                    kRawTraffic,
                                    kReserved1,
                                    kFlowLabel,
                                    kHopLimit,
                                    kTrafficClass,
                                    kReversible,
                                    kNumbPath,
                                    kPKey,
                                    kQosClass,
                                    kSl,
                                    kMtuSelector,
                                    kMtu,
                                    kRateSelector,
                                    kRate,
                                    kLifeTimeSelector,
                                    kLifeTime,
                                    kPreference,
                                    kReserved2};
inline constexpr Layout kLayout{"PathRecord", "15.2.5.16", 0x0035, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace path_record

namespace multipath_record {
// clang-format off
inline constexpr Field kRawTraffic           {"RawTraffic",                0,    1, Mask(0)};
inline constexpr Field kReserved1            {"reserved",                  1,    3, Mask(1)};
inline constexpr Field kFlowLabel            {"FlowLabel",                 4,   20, Mask(2)};
inline constexpr Field kHopLimit             {"HopLimit",                 24,    8, Mask(3)};
inline constexpr Field kTrafficClass         {"TClass",                   32,    8, Mask(4)};
inline constexpr Field kReversible           {"Reversible",               40,    1, Mask(5)};
inline constexpr Field kNumbPath             {"NumbPath",                 41,    7, Mask(6)};
inline constexpr Field kPKey                 {"P_Key",                    48,   16, Mask(7)};
inline constexpr Field kQosClass             {"QoSClass",                 64,   12, Mask(8)};
inline constexpr Field kSl                   {"SL",                       76,    4, Mask(9)};
inline constexpr Field kMtuSelector          {"MTUSelector",              80,    2, Mask(10)};
inline constexpr Field kMtu                  {"MTU",                      82,    6, Mask(11)};
inline constexpr Field kRateSelector         {"RateSelector",             88,    2, Mask(12)};
inline constexpr Field kRate                 {"Rate",                     90,    6, Mask(13)};
inline constexpr Field kLifeTimeSelector     {"PacketLifeTimeSelector",   96,    2, Mask(14)};
inline constexpr Field kLifeTime             {"PacketLifeTime",           98,    6, Mask(15)};
inline constexpr Field kServiceIdHigh        {"ServiceID8MSB",           104,    8, Mask(16)};
inline constexpr Field kIndependenceSelector {"IndependenceSelector",    112,    2, Mask(17)};
inline constexpr Field kReserved2            {"reserved",                114,    6, Mask(18)};
inline constexpr Field kSgidCount            {"SGIDCount",               120,    8, Mask(19)};
inline constexpr Field kDgidCount            {"DGIDCount",               128,    8, Mask(20)};
inline constexpr Field kServiceIdLow         {"ServiceID56LSB",          136,   56, Mask(21)};
// clang-format on
inline constexpr std::array kFields{kRawTraffic,   kReserved1,     kFlowLabel,
                                    kHopLimit,     kTrafficClass,  kReversible,
                                    kNumbPath,     kPKey,          kQosClass,
                                    kSl,           kMtuSelector,   kMtu,
                                    kRateSelector, kRate,          kLifeTimeSelector,
                                    kLifeTime,     kServiceIdHigh, kIndependenceSelector,
                                    kReserved2,    kSgidCount,     kDgidCount,
                                    kServiceIdLow};
inline constexpr Layout kLayout{"MultiPathRecord", "15.2.5.20", 0x003A, 24, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace multipath_record

}  // namespace ibconform::spec
