// Notices, and the DataDetails of each trap. An SMP has room for a Notice without its
// IssuerGID. A vendor's notice has VendorID and DeviceID in place of ProducerType and TrapNumber.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace notice {
// clang-format off
inline constexpr Field kIsGeneric    {"IsGeneric",       0,    1};
inline constexpr Field kType         {"Type",            1,    7};
inline constexpr Field kProducerType {"ProducerType",    8,   24};
inline constexpr Field kTrapNumber   {"TrapNumber",     32,   16};
inline constexpr Field kIssuerLid    {"IssuerLID",      48,   16};
inline constexpr Field kToggle       {"NoticeToggle",   64,    1};
inline constexpr Field kCount        {"NoticeCount",    65,   15};
inline constexpr Field kDetails      {"DataDetails",    80,  432};
inline constexpr Field kIssuerGid    {"IssuerGID",     512,  128};
// clang-format on
inline constexpr std::array kFields{kIsGeneric, kType,  kProducerType, kTrapNumber, kIssuerLid,
                                    kToggle,    kCount, kDetails,      kIssuerGid};
inline constexpr Layout kLayout{"Notice", "13.4.8.2", 0x0002, 80, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace notice

namespace trap64 {
// clang-format off
inline constexpr Field kReserved1 {"reserved",    0,   48};
inline constexpr Field kGid       {"GIDADDR",    48,  128};
inline constexpr Field kReserved2 {"reserved",  176,  256};
// clang-format on
inline constexpr std::array kFields{kReserved1, kGid, kReserved2};
inline constexpr Layout kLayout{"Trap64", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap64

namespace trap128 {
// clang-format off
inline constexpr Field kLid       {"LIDADDR",     0,   16};
inline constexpr Field kReserved1 {"reserved",   16,  416};
// clang-format on
inline constexpr std::array kFields{kLid, kReserved1};
inline constexpr Layout kLayout{"Trap128", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap128

namespace trap129 {
// clang-format off
inline constexpr Field kReserved1 {"reserved",    0,   16};
inline constexpr Field kLid       {"LIDADDR",    16,   16};
inline constexpr Field kPort      {"PORTNO",     32,    8};
inline constexpr Field kReserved2 {"reserved",   40,  392};
// clang-format on
inline constexpr std::array kFields{kReserved1, kLid, kPort, kReserved2};
inline constexpr Layout kLayout{"Trap129", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap129

namespace trap144 {
// clang-format off
inline constexpr Field kReserved1              {"reserved",                  0,   16};
inline constexpr Field kLid                    {"LIDADDR",                  16,   16};
inline constexpr Field kReserved2              {"reserved",                 32,   15};
inline constexpr Field kOtherLocalChanges      {"OtherLocalChanges",        47,    1};
inline constexpr Field kCapabilityMask         {"CapabilityMask",           48,   32};
inline constexpr Field kOtherChangeFlags       {"OtherChangeFlags",         80,   12};
inline constexpr Field kSmPriorityChange       {"SMPriorityChange",         92,    1};
inline constexpr Field kLinkSpeedEnabledChange {"LinkSpeedEnabledChange",   93,    1};
inline constexpr Field kLinkWidthEnabledChange {"LinkWidthEnabledChange",   94,    1};
inline constexpr Field kNodeDescriptionChange  {"NodeDescriptionChange",    95,    1};
inline constexpr Field kCapabilityMask2        {"CapabilityMask2",          96,   16};
inline constexpr Field kReserved3              {"reserved",                112,  320};
// clang-format on
inline constexpr std::array kFields{kReserved1,
                                    kLid,
                                    kReserved2,
                                    kOtherLocalChanges,
                                    kCapabilityMask,
                                    kOtherChangeFlags,
                                    kSmPriorityChange,
                                    kLinkSpeedEnabledChange,
                                    kLinkWidthEnabledChange,
                                    kNodeDescriptionChange,
                                    kCapabilityMask2,
                                    kReserved3};
inline constexpr Layout kLayout{"Trap144", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap144

namespace trap145 {
// clang-format off
inline constexpr Field kReserved1       {"reserved",           0,   16};
inline constexpr Field kLid             {"LIDADDR",           16,   16};
inline constexpr Field kReserved2       {"reserved",          32,   16};
inline constexpr Field kSystemImageGuid {"SystemImageGUID",   48,   64};
inline constexpr Field kReserved3       {"reserved",         112,  320};
// clang-format on
inline constexpr std::array kFields{kReserved1, kLid, kReserved2, kSystemImageGuid, kReserved3};
inline constexpr Layout kLayout{"Trap145", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap145

namespace trap256 {
// clang-format off
inline constexpr Field kReserved1       {"reserved",              0,   16};
inline constexpr Field kLid             {"LIDADDR",              16,   16};
inline constexpr Field kDrSlid          {"DrSLID",               32,   16};
inline constexpr Field kMethod          {"Method",               48,    8};
inline constexpr Field kReserved2       {"reserved",             56,    8};
inline constexpr Field kAttribute       {"AttributeID",          64,   16};
inline constexpr Field kModifier        {"AttributeModifier",    80,   32};
inline constexpr Field kMKey            {"M_Key",               112,   64};
inline constexpr Field kReserved3       {"reserved",            176,    8};
inline constexpr Field kDrNotice        {"DrNotice",            184,    1};
inline constexpr Field kDrPathTruncated {"DrPathTruncated",     185,    1};
inline constexpr Field kDrHopCount      {"DrHopCount",          186,    6};
inline constexpr Field kReturnPath      {"DrNoticeReturnPath",  192,  240, 0, 30};
// clang-format on
inline constexpr std::array kFields{
    kReserved1, kLid,       kDrSlid,   kMethod,          kReserved2,  kAttribute, kModifier,
    kMKey,      kReserved3, kDrNotice, kDrPathTruncated, kDrHopCount, kReturnPath};
inline constexpr Layout kLayout{"Trap256", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap256

namespace trap257 {
// clang-format off
inline constexpr Field kReserved1      {"reserved",    0,   16};
inline constexpr Field kSourceLid      {"LIDADDR1",   16,   16};
inline constexpr Field kDestinationLid {"LIDADDR2",   32,   16};
inline constexpr Field kKey            {"Key",        48,   32};
inline constexpr Field kSl             {"SL",         80,    4};
inline constexpr Field kReserved2      {"reserved",   84,    4};
inline constexpr Field kSourceQp       {"QP1",        88,   24};
inline constexpr Field kReserved3      {"reserved",  112,    8};
inline constexpr Field kDestinationQp  {"QP2",       120,   24};
inline constexpr Field kSourceGid      {"GIDADDR1",  144,  128};
inline constexpr Field kDestinationGid {"GIDADDR2",  272,  128};
inline constexpr Field kReserved4      {"reserved",  400,   32};
// clang-format on
inline constexpr std::array kFields{
    kReserved1,     kSourceLid, kDestinationLid, kKey,      kSl, kReserved2, kSourceQp, kReserved3,
    kDestinationQp, kSourceGid, kDestinationGid, kReserved4};
inline constexpr Layout kLayout{"Trap257", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap257

namespace trap259 {
// clang-format off
inline constexpr Field kDataValid      {"DataValid",    0,   16};
inline constexpr Field kSourceLid      {"LIDADDR1",    16,   16};
inline constexpr Field kDestinationLid {"LIDADDR2",    32,   16};
inline constexpr Field kPKey           {"P_Key",       48,   16};
inline constexpr Field kSl             {"SL",          64,    4};
inline constexpr Field kReserved1      {"reserved",    68,    4};
inline constexpr Field kSourceQp       {"QP1",         72,   24};
inline constexpr Field kReserved2      {"reserved",    96,    8};
inline constexpr Field kDestinationQp  {"QP2",        104,   24};
inline constexpr Field kSourceGid      {"GIDADDR1",   128,  128};
inline constexpr Field kDestinationGid {"GIDADDR2",   256,  128};
inline constexpr Field kSwitchLid      {"SWLIDADDR",  384,   16};
inline constexpr Field kPort           {"PORTNO",     400,    8};
inline constexpr Field kReserved3      {"reserved",   408,   24};
// clang-format on
inline constexpr std::array kFields{
    kDataValid,      kSourceLid, kDestinationLid, kPKey,          kSl,
    kReserved1,      kSourceQp,  kReserved2,      kDestinationQp, kSourceGid,
    kDestinationGid, kSwitchLid, kPort,           kReserved3};
inline constexpr Layout kLayout{"Trap259", "14.2.5.1", 0, 54, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace trap259

}  // namespace ibconform::spec
