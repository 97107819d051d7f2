// The CM's messages that give a connection a new alternate path. Each fills the data of a MAD.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

// It has the fields of a REQ's path, but the rate, the traffic class and the hop limit lie
// elsewhere.
namespace cm_lap {
// clang-format off
inline constexpr Field kLocalId       {"LocalCommID",               0,   32};
inline constexpr Field kRemoteId      {"RemoteCommID",             32,   32};
inline constexpr Field kReserved1     {"reserved",                 64,   32};
inline constexpr Field kQpn           {"RemoteQPN",                96,   24};
inline constexpr Field kRemoteTimeout {"RemoteCMResponseTimeout", 120,    5};
inline constexpr Field kReserved2     {"reserved",                125,   35};
inline constexpr Field kLocalLid      {"LocalLID",                160,   16};
inline constexpr Field kRemoteLid     {"RemoteLID",               176,   16};
inline constexpr Field kLocalGid      {"LocalGID",                192,  128};
inline constexpr Field kRemoteGid     {"RemoteGID",               320,  128};
inline constexpr Field kFlowLabel     {"FlowLabel",               448,   20};
inline constexpr Field kReserved3     {"reserved",                468,    4};
inline constexpr Field kTrafficClass  {"TrafficClass",            472,    8};
inline constexpr Field kHopLimit      {"HopLimit",                480,    8};
inline constexpr Field kReserved4     {"reserved",                488,    2};
inline constexpr Field kPacketRate    {"PacketRate",              490,    6};
inline constexpr Field kSl            {"SL",                      496,    4};
inline constexpr Field kSubnetLocal   {"SubnetLocal",             500,    1};
inline constexpr Field kReserved5     {"reserved",                501,    3};
inline constexpr Field kAckTimeout    {"LocalACKTimeout",         504,    5};
inline constexpr Field kReserved6     {"reserved",                509,    3};
inline constexpr Field kPrivateData   {"PrivateData",             512, 1344};
// clang-format on
inline constexpr std::array kFields{
    kLocalId,    kRemoteId,   kReserved1, kQpn,         kRemoteTimeout, kReserved2,    kLocalLid,
    kRemoteLid,  kLocalGid,   kRemoteGid, kFlowLabel,   kReserved3,     kTrafficClass, kHopLimit,
    kReserved4,  kPacketRate, kSl,        kSubnetLocal, kReserved5,     kAckTimeout,   kReserved6,
    kPrivateData};
inline constexpr Layout kLayout{"LAP", "12.8.1", 0x0019, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_lap

namespace cm_apr {
// clang-format off
inline constexpr Field kLocalId     {"LocalCommID",             0,   32};
inline constexpr Field kRemoteId    {"RemoteCommID",           32,   32};
inline constexpr Field kInfoLength  {"AdditionalInfoLength",   64,    8};
inline constexpr Field kStatus      {"APStatus",               72,    8};
inline constexpr Field kReserved1   {"reserved",               80,   16};
inline constexpr Field kInfo        {"AdditionalInfo",         96,  576};
inline constexpr Field kPrivateData {"PrivateData",           672, 1184};
// clang-format on
inline constexpr std::array kFields{kLocalId,   kRemoteId, kInfoLength, kStatus,
                                    kReserved1, kInfo,     kPrivateData};
inline constexpr Layout kLayout{"APR", "12.8.2", 0x001A, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_apr

}  // namespace ibconform::spec
