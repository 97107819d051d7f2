// The formats of management datagrams. Each starts with the common header, so the fields of
// `mad` can be read from any of them.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace mad {
// clang-format off
inline constexpr Field kBaseVersion   {"BaseVersion",          0,    8};
inline constexpr Field kClass         {"MgmtClass",            8,    8};
inline constexpr Field kClassVersion  {"ClassVersion",        16,    8};
inline constexpr Field kMethod        {"Method",              24,    8};
inline constexpr Field kStatus        {"Status",              32,   16};
inline constexpr Field kClassSpecific {"ClassSpecific",       48,   16};
inline constexpr Field kTid           {"TransactionID",       64,   64};
inline constexpr Field kAttribute     {"AttributeID",        128,   16};
inline constexpr Field kReserved1     {"reserved",           144,   16};
inline constexpr Field kModifier      {"AttributeModifier",  160,   32};
// clang-format on
inline constexpr std::array kFields{kBaseVersion,   kClass, kClassVersion, kMethod,    kStatus,
                                    kClassSpecific, kTid,   kAttribute,    kReserved1, kModifier};
inline constexpr Layout kLayout{"MADHeader", "13.4.3", 0, 24, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace mad

namespace gmp {
// clang-format off
inline constexpr Field kHeader {"MADHeader",    0,  192, 0, 1, &mad::kLayout};
inline constexpr Field kData   {"Data",       192, 1856};
// clang-format on
inline constexpr std::array kFields{kHeader, kData};
inline constexpr Layout kLayout{"MAD", "13.4.3", 0, 256, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace gmp

namespace smp {
// clang-format off
inline constexpr Field kHeader    {"MADHeader",    0,  192, 0, 1, &mad::kLayout};
inline constexpr Field kMKey      {"M_Key",      192,   64};
inline constexpr Field kReserved1 {"reserved",   256,  256};
inline constexpr Field kData      {"Data",       512,  512};
inline constexpr Field kReserved2 {"reserved",  1024, 1024};
// clang-format on
inline constexpr std::array kFields{kHeader, kMKey, kReserved1, kData, kReserved2};
inline constexpr Layout kLayout{"SMP", "14.2.1.1", 0, 256, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace smp

namespace dr_smp {
// clang-format off
inline constexpr Field kBaseVersion  {"BaseVersion",          0,    8};
inline constexpr Field kClass        {"MgmtClass",            8,    8};
inline constexpr Field kClassVersion {"ClassVersion",        16,    8};
inline constexpr Field kMethod       {"Method",              24,    8};
inline constexpr Field kReturning    {"D",                   32,    1};
inline constexpr Field kStatus       {"Status",              33,   15};
inline constexpr Field kHopPointer   {"HopPointer",          48,    8};
inline constexpr Field kHopCount     {"HopCount",            56,    8};
inline constexpr Field kTid          {"TransactionID",       64,   64};
inline constexpr Field kAttribute    {"AttributeID",        128,   16};
inline constexpr Field kReserved1    {"reserved",           144,   16};
inline constexpr Field kModifier     {"AttributeModifier",  160,   32};
inline constexpr Field kMKey         {"M_Key",              192,   64};
inline constexpr Field kDrSlid       {"DrSLID",             256,   16};
inline constexpr Field kDrDlid       {"DrDLID",             272,   16};
inline constexpr Field kReserved2    {"reserved",           288,  224};
inline constexpr Field kData         {"Data",               512,  512};
inline constexpr Field kInitialPath  {"InitialPath",       1024,  512, 0, 64};
inline constexpr Field kReturnPath   {"ReturnPath",        1536,  512, 0, 64};
// clang-format on
inline constexpr std::array kFields{
    kBaseVersion, kClass,     kClassVersion, kMethod,      kReturning, kStatus, kHopPointer,
    kHopCount,    kTid,       kAttribute,    kReserved1,   kModifier,  kMKey,   kDrSlid,
    kDrDlid,      kReserved2, kData,         kInitialPath, kReturnPath};
inline constexpr Layout kLayout{"DirectedSMP", "14.2.1.2", 0, 256, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace dr_smp

namespace rmpp {
// clang-format off
inline constexpr Field kHeader         {"MADHeader",        0,  192, 0, 1, &mad::kLayout};
inline constexpr Field kVersion        {"RMPPVersion",    192,    8};
inline constexpr Field kType           {"RMPPType",       200,    8};
inline constexpr Field kRespTime       {"RRespTime",      208,    5};
inline constexpr Field kLast           {"Last",           213,    1};
inline constexpr Field kFirst          {"First",          214,    1};
inline constexpr Field kActive         {"Active",         215,    1};
inline constexpr Field kStatus         {"RMPPStatus",     216,    8};
inline constexpr Field kSegment        {"SegmentNumber",  224,   32};
inline constexpr Field kLengthOrWindow {"PayloadLength",  256,   32};
// clang-format on
inline constexpr std::array kFields{kHeader, kVersion, kType,   kRespTime, kLast,
                                    kFirst,  kActive,  kStatus, kSegment,  kLengthOrWindow};
inline constexpr Layout kLayout{"RMPPHeader", "13.6.2.1", 0, 36, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace rmpp

namespace sa {
// clang-format off
inline constexpr Field kHeader          {"RMPPHeader",         0,  288, 0, 1, &rmpp::kLayout};
inline constexpr Field kSmKey           {"SM_Key",           288,   64};
inline constexpr Field kAttributeOffset {"AttributeOffset",  352,   16};
inline constexpr Field kReserved1       {"reserved",         368,   16};
inline constexpr Field kComponentMask   {"ComponentMask",    384,   64};
inline constexpr Field kData            {"Data",             448, 1600};
// clang-format on
inline constexpr std::array kFields{kHeader,    kSmKey,         kAttributeOffset,
                                    kReserved1, kComponentMask, kData};
inline constexpr Layout kLayout{"SAMAD", "15.2.1.1", 0, 256, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sa

namespace pma {
// clang-format off
inline constexpr Field kHeader    {"MADHeader",    0,  192, 0, 1, &mad::kLayout};
inline constexpr Field kReserved1 {"reserved",   192,  320};
inline constexpr Field kData      {"Data",       512, 1536};
// clang-format on
inline constexpr std::array kFields{kHeader, kReserved1, kData};
inline constexpr Layout kLayout{"PerfMAD", "16.1.1", 0, 256, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace pma

namespace class_port_info {
// clang-format off
inline constexpr Field kBaseVersion     {"BaseVersion",        0,    8};
inline constexpr Field kClassVersion    {"ClassVersion",       8,    8};
inline constexpr Field kCapabilityMask  {"CapabilityMask",    16,   16};
inline constexpr Field kCapabilityMask2 {"CapabilityMask2",   32,   27};
inline constexpr Field kRespTimeValue   {"RespTimeValue",     59,    5};
inline constexpr Field kRedirectGid     {"RedirectGID",       64,  128};
inline constexpr Field kRedirectTc      {"RedirectTC",       192,    8};
inline constexpr Field kRedirectSl      {"RedirectSL",       200,    4};
inline constexpr Field kRedirectFl      {"RedirectFL",       204,   20};
inline constexpr Field kRedirectLid     {"RedirectLID",      224,   16};
inline constexpr Field kRedirectPKey    {"RedirectP_Key",    240,   16};
inline constexpr Field kReserved1       {"reserved",         256,    8};
inline constexpr Field kRedirectQp      {"RedirectQP",       264,   24};
inline constexpr Field kRedirectQKey    {"RedirectQ_Key",    288,   32};
inline constexpr Field kTrapGid         {"TrapGID",          320,  128};
inline constexpr Field kTrapTc          {"TrapTC",           448,    8};
inline constexpr Field kTrapSl          {"TrapSL",           456,    4};
inline constexpr Field kTrapFl          {"TrapFL",           460,   20};
inline constexpr Field kTrapLid         {"TrapLID",          480,   16};
inline constexpr Field kTrapPKey        {"TrapP_Key",        496,   16};
inline constexpr Field kTrapHl          {"TrapHL",           512,    8};
inline constexpr Field kTrapQp          {"TrapQP",           520,   24};
inline constexpr Field kTrapQKey        {"TrapQ_Key",        544,   32};
// clang-format on
inline constexpr std::array kFields{
    kBaseVersion, kClassVersion, kCapabilityMask, kCapabilityMask2, kRespTimeValue, kRedirectGid,
    kRedirectTc,  kRedirectSl,   kRedirectFl,     kRedirectLid,     kRedirectPKey,  kReserved1,
    kRedirectQp,  kRedirectQKey, kTrapGid,        kTrapTc,          kTrapSl,        kTrapFl,
    kTrapLid,     kTrapPKey,     kTrapHl,         kTrapQp,          kTrapQKey};
inline constexpr Layout kLayout{"ClassPortInfo", "13.4.8.1", 0x0001, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace class_port_info

}  // namespace ibconform::spec
