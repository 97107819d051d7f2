// Membership of a multicast group.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace mc_member {
// clang-format off
inline constexpr Field kMgid             {"MGID",                      0,  128, Mask(0)};
inline constexpr Field kPortGid          {"PortGID",                 128,  128, Mask(1)};
inline constexpr Field kQKey             {"Q_Key",                   256,   32, Mask(2)};
inline constexpr Field kMlid             {"MLID",                    288,   16, Mask(3)};
inline constexpr Field kMtuSelector      {"MTUSelector",             304,    2, Mask(4)};
inline constexpr Field kMtu              {"MTU",                     306,    6, Mask(5)};
inline constexpr Field kTrafficClass     {"TClass",                  312,    8, Mask(6)};
inline constexpr Field kPKey             {"P_Key",                   320,   16, Mask(7)};
inline constexpr Field kRateSelector     {"RateSelector",            336,    2, Mask(8)};
inline constexpr Field kRate             {"Rate",                    338,    6, Mask(9)};
inline constexpr Field kLifeTimeSelector {"PacketLifeTimeSelector",  344,    2, Mask(10)};
inline constexpr Field kLifeTime         {"PacketLifeTime",          346,    6, Mask(11)};
inline constexpr Field kSl               {"SL",                      352,    4, Mask(12)};
inline constexpr Field kFlowLabel        {"FlowLabel",               356,   20, Mask(13)};
inline constexpr Field kHopLimit         {"HopLimit",                376,    8, Mask(14)};
inline constexpr Field kScope            {"Scope",                   384,    4, Mask(15)};
inline constexpr Field kJoinState        {"JoinState",               388,    4, Mask(16)};
inline constexpr Field kProxyJoin        {"ProxyJoin",               392,    1, Mask(17)};
inline constexpr Field kReserved1        {"reserved",                393,   23, Mask(18)};
// clang-format on
inline constexpr std::array kFields{
    kMgid,         kPortGid,   kQKey,         kMlid,  kMtuSelector,      kMtu,
    kTrafficClass, kPKey,      kRateSelector, kRate,  kLifeTimeSelector, kLifeTime,
    kSl,           kFlowLabel, kHopLimit,     kScope, kJoinState,        kProxyJoin,
    kReserved1};
inline constexpr Layout kLayout{"MCMemberRecord", "15.2.5.17", 0x0038, 52, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace mc_member

}  // namespace ibconform::spec
