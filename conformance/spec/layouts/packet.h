// The headers of a packet.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace lrh {
// clang-format off
inline constexpr Field kVl           {"VL",          0,    4};
inline constexpr Field kLVer         {"LVer",        4,    4};
inline constexpr Field kSl           {"SL",          8,    4};
inline constexpr Field kReserved1    {"reserved",   12,    2};
inline constexpr Field kLnh          {"LNH",        14,    2};
inline constexpr Field kDlid         {"DLID",       16,   16};
inline constexpr Field kReserved2    {"reserved",   32,    5};
inline constexpr Field kPacketLength {"PktLen",     37,   11};
inline constexpr Field kSlid         {"SLID",       48,   16};
// clang-format on
inline constexpr std::array kFields{kVl,   kLVer,      kSl,           kReserved1, kLnh,
                                    kDlid, kReserved2, kPacketLength, kSlid};
inline constexpr Layout kLayout{"LRH", "7.7", 0, 8, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace lrh

namespace grh {
// clang-format off
inline constexpr Field kIpVersion     {"IPVer",        0,    4};
inline constexpr Field kTrafficClass  {"TClass",       4,    8};
inline constexpr Field kFlowLabel     {"FlowLabel",   12,   20};
inline constexpr Field kPayloadLength {"PayLen",      32,   16};
inline constexpr Field kNextHeader    {"NxtHdr",      48,    8};
inline constexpr Field kHopLimit      {"HopLmt",      56,    8};
inline constexpr Field kSgid          {"SGID",        64,  128};
inline constexpr Field kDgid          {"DGID",       192,  128};
// clang-format on
inline constexpr std::array kFields{kIpVersion,  kTrafficClass, kFlowLabel, kPayloadLength,
                                    kNextHeader, kHopLimit,     kSgid,      kDgid};
inline constexpr Layout kLayout{"GRH", "8.3", 0, 40, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace grh

namespace bth {
// clang-format off
inline constexpr Field kOpcode        {"OpCode",      0,    8};
inline constexpr Field kSolicited     {"SE",          8,    1};
inline constexpr Field kMigrated      {"MigReq",      9,    1};
inline constexpr Field kPadCount      {"PadCnt",     10,    2};
inline constexpr Field kVersion       {"TVer",       12,    4};
inline constexpr Field kPKey          {"P_Key",      16,   16};
inline constexpr Field kReserved1     {"reserved",   32,    8};
inline constexpr Field kDestinationQp {"DestQP",     40,   24};
inline constexpr Field kAckRequest    {"AckReq",     64,    1};
inline constexpr Field kReserved2     {"reserved",   65,    7};
inline constexpr Field kPsn           {"PSN",        72,   24};
// clang-format on
inline constexpr std::array kFields{kOpcode,     kSolicited, kMigrated,  kPadCount,
                                    kVersion,    kPKey,      kReserved1, kDestinationQp,
                                    kAckRequest, kReserved2, kPsn};
inline constexpr Layout kLayout{"BTH", "9.2", 0, 12, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace bth

namespace deth {
// clang-format off
inline constexpr Field kQKey      {"Q_Key",       0,   32};
inline constexpr Field kReserved1 {"reserved",   32,    8};
inline constexpr Field kSourceQp  {"SrcQP",      40,   24};
// clang-format on
inline constexpr std::array kFields{kQKey, kReserved1, kSourceQp};
inline constexpr Layout kLayout{"DETH", "9.3.2", 0, 8, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace deth

namespace reth {
// clang-format off
inline constexpr Field kAddress {"VA",        0,   64};
inline constexpr Field kRKey    {"R_Key",    64,   32};
inline constexpr Field kLength  {"DMALen",   96,   32};
// clang-format on
inline constexpr std::array kFields{kAddress, kRKey, kLength};
inline constexpr Layout kLayout{"RETH", "9.3.3", 0, 16, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace reth

namespace atomic_eth {
// clang-format off
inline constexpr Field kAddress   {"VA",          0,   64};
inline constexpr Field kRKey      {"R_Key",      64,   32};
inline constexpr Field kSwapOrAdd {"SwapData",   96,   64};
inline constexpr Field kCompare   {"CmpData",   160,   64};
// clang-format on
inline constexpr std::array kFields{kAddress, kRKey, kSwapOrAdd, kCompare};
inline constexpr Layout kLayout{"AtomicETH", "9.3.4", 0, 28, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace atomic_eth

namespace aeth {
// clang-format off
inline constexpr Field kSyndrome {"Syndrome",    0,    8};
inline constexpr Field kMsn      {"MSN",         8,   24};
// clang-format on
inline constexpr std::array kFields{kSyndrome, kMsn};
inline constexpr Layout kLayout{"AETH", "9.3.5", 0, 4, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace aeth

}  // namespace ibconform::spec
