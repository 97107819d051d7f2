// The messages of the connection manager. Each fills the data of a MAD.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace cm_path {
// clang-format off
inline constexpr Field kLocalLid     {"LocalLID",           0,   16};
inline constexpr Field kRemoteLid    {"RemoteLID",         16,   16};
inline constexpr Field kLocalGid     {"LocalGID",          32,  128};
inline constexpr Field kRemoteGid    {"RemoteGID",        160,  128};
inline constexpr Field kFlowLabel    {"FlowLabel",        288,   20};
inline constexpr Field kReserved1    {"reserved",         308,    6};
inline constexpr Field kPacketRate   {"PacketRate",       314,    6};
inline constexpr Field kTrafficClass {"TrafficClass",     320,    8};
inline constexpr Field kHopLimit     {"HopLimit",         328,    8};
inline constexpr Field kSl           {"SL",               336,    4};
inline constexpr Field kSubnetLocal  {"SubnetLocal",      340,    1};
inline constexpr Field kReserved2    {"reserved",         341,    3};
inline constexpr Field kAckTimeout   {"LocalACKTimeout",  344,    5};
inline constexpr Field kReserved3    {"reserved",         349,    3};
// clang-format on
inline constexpr std::array kFields{
    kLocalLid,     kRemoteLid, kLocalGid, kRemoteGid,   kFlowLabel, kReserved1,  kPacketRate,
    kTrafficClass, kHopLimit,  kSl,       kSubnetLocal, kReserved2, kAckTimeout, kReserved3};
inline constexpr Layout kLayout{"CMPath", "12.6.5", 0, 44, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_path

namespace cm_req {
inline constexpr Field kLocalId{"LocalCommID", 0, 32};
inline constexpr Field kReserved1{"reserved", 32, 32};
inline constexpr Field kServiceId{"ServiceID", 64, 64};
inline constexpr Field kCaGuid{"LocalCAGUID", 128, 64};
inline constexpr Field kReserved2{"reserved", 192, 32};
inline constexpr Field kQKey{"LocalQ_Key", 224, 32};
inline constexpr Field kQpn{"LocalQPN", 256, 24};
inline constexpr Field kResponderResources{"ResponderResources", 280, 8};
inline constexpr Field kLocalEecn{"LocalEECN", 288, 24};
inline constexpr Field kInitiatorDepth{"InitiatorDepth", 312, 8};
inline constexpr Field kRemoteEecn{"RemoteEECN", 320, 24};
inline constexpr Field kRemoteTimeout{"RemoteCMResponseTimeout", 344, 5};
inline constexpr Field kTransport{"TransportServiceType", 349, 2};
inline constexpr Field kFlowControl{"EndToEndFlowControl", 351, 1};
inline constexpr Field kPsn{"StartingPSN", 352, 24};
inline constexpr Field kLocalTimeout{"LocalCMResponseTimeout", 376, 5};
inline constexpr Field kRetryCount{"RetryCount", 381, 3};
inline constexpr Field kPKey{"P_Key", 384, 16};
inline constexpr Field kMtu{"PathMTU", 400, 4};
inline constexpr Field kRdcExists{"RDCExists", 404, 1};
inline constexpr Field kRnrRetryCount{"RNRRetryCount", 405, 3};
inline constexpr Field kMaxRetries{"MaxCMRetries", 408, 4};
inline constexpr Field kSrq{"SRQ", 412, 1};
inline constexpr Field kExtendedTransportType{"ExtendedTransportType", 413, 3};
inline constexpr Field kPrimary{"Primary", 416, 352, 0, 1, &cm_path::kLayout};
inline constexpr Field kAlternate{"Alternate", 768, 352, 0, 1, &cm_path::kLayout};
inline constexpr Field kPrivateData{"PrivateData", 1120, 736};
inline constexpr std::array kFields{
    kLocalId,       kReserved1,      kServiceId,  kCaGuid,
    kReserved2,     kQKey,           kQpn,        kResponderResources,
    kLocalEecn,     kInitiatorDepth, kRemoteEecn, kRemoteTimeout,
    kTransport,     kFlowControl,    kPsn,        kLocalTimeout,
    kRetryCount,    kPKey,           kMtu,        kRdcExists,
    kRnrRetryCount, kMaxRetries,     kSrq,        kExtendedTransportType,
    kPrimary,       kAlternate,      kPrivateData};
inline constexpr Layout kLayout{"REQ", "12.6.5", 0x0010, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_req

namespace cm_mra {
// clang-format off
inline constexpr Field kLocalId        {"LocalCommID",       0,   32};
inline constexpr Field kRemoteId       {"RemoteCommID",     32,   32};
inline constexpr Field kSubject        {"MessageMRAed",     64,    2};
inline constexpr Field kReserved1      {"reserved",         66,    6};
inline constexpr Field kServiceTimeout {"ServiceTimeout",   72,    5};
inline constexpr Field kReserved2      {"reserved",         77,    3};
inline constexpr Field kPrivateData    {"PrivateData",      80, 1776};
// clang-format on
inline constexpr std::array kFields{kLocalId,        kRemoteId,  kSubject,    kReserved1,
                                    kServiceTimeout, kReserved2, kPrivateData};
inline constexpr Layout kLayout{"MRA", "12.6.6", 0x0011, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_mra

namespace cm_rej {
// clang-format off
inline constexpr Field kLocalId     {"LocalCommID",         0,   32};
inline constexpr Field kRemoteId    {"RemoteCommID",       32,   32};
inline constexpr Field kSubject     {"MessageREJected",    64,    2};
inline constexpr Field kReserved1   {"reserved",           66,    6};
inline constexpr Field kInfoLength  {"RejectInfoLength",   72,    7};
inline constexpr Field kReserved2   {"reserved",           79,    1};
inline constexpr Field kReason      {"Reason",             80,   16};
inline constexpr Field kInfo        {"ARI",                96,  576};
inline constexpr Field kPrivateData {"PrivateData",       672, 1184};
// clang-format on
inline constexpr std::array kFields{kLocalId,   kRemoteId, kSubject, kReserved1,  kInfoLength,
                                    kReserved2, kReason,   kInfo,    kPrivateData};
inline constexpr Layout kLayout{"REJ", "12.6.7", 0x0012, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_rej

namespace cm_rep {
// clang-format off
inline constexpr Field kLocalId            {"LocalCommID",            0,   32};
inline constexpr Field kRemoteId           {"RemoteCommID",          32,   32};
inline constexpr Field kQKey               {"LocalQ_Key",            64,   32};
inline constexpr Field kQpn                {"LocalQPN",              96,   24};
inline constexpr Field kReserved1          {"reserved",             120,    8};
inline constexpr Field kLocalEecn          {"LocalEECN",            128,   24};
inline constexpr Field kReserved2          {"reserved",             152,    8};
inline constexpr Field kPsn                {"StartingPSN",          160,   24};
inline constexpr Field kReserved3          {"reserved",             184,    8};
inline constexpr Field kResponderResources {"ResponderResources",   192,    8};
inline constexpr Field kInitiatorDepth     {"InitiatorDepth",       200,    8};
inline constexpr Field kAckDelay           {"TargetACKDelay",       208,    5};
inline constexpr Field kFailoverAccepted   {"FailoverAccepted",     213,    2};
inline constexpr Field kFlowControl        {"EndToEndFlowControl",  215,    1};
inline constexpr Field kRnrRetryCount      {"RNRRetryCount",        216,    3};
inline constexpr Field kSrq                {"SRQ",                  219,    1};
inline constexpr Field kReserved4          {"reserved",             220,    4};
inline constexpr Field kCaGuid             {"LocalCAGUID",          224,   64};
inline constexpr Field kPrivateData        {"PrivateData",          288, 1568};
// clang-format on
inline constexpr std::array kFields{kLocalId,
                                    kRemoteId,
                                    kQKey,
                                    kQpn,
                                    kReserved1,
                                    kLocalEecn,
                                    kReserved2,
                                    kPsn,
                                    kReserved3,
                                    kResponderResources,
                                    kInitiatorDepth,
                                    kAckDelay,
                                    kFailoverAccepted,
                                    kFlowControl,
                                    kRnrRetryCount,
                                    kSrq,
                                    kReserved4,
                                    kCaGuid,
                                    kPrivateData};
inline constexpr Layout kLayout{"REP", "12.6.8", 0x0013, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_rep

namespace cm_rtu {
// clang-format off
inline constexpr Field kLocalId     {"LocalCommID",     0,   32};
inline constexpr Field kRemoteId    {"RemoteCommID",   32,   32};
inline constexpr Field kPrivateData {"PrivateData",    64, 1792};
// clang-format on
inline constexpr std::array kFields{kLocalId, kRemoteId, kPrivateData};
inline constexpr Layout kLayout{"RTU", "12.6.9", 0x0014, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_rtu

namespace cm_dreq {
// clang-format off
inline constexpr Field kLocalId     {"LocalCommID",     0,   32};
inline constexpr Field kRemoteId    {"RemoteCommID",   32,   32};
inline constexpr Field kQpn         {"RemoteQPN",      64,   24};
inline constexpr Field kReserved1   {"reserved",       88,    8};
inline constexpr Field kPrivateData {"PrivateData",    96, 1760};
// clang-format on
inline constexpr std::array kFields{kLocalId, kRemoteId, kQpn, kReserved1, kPrivateData};
inline constexpr Layout kLayout{"DREQ", "12.6.10", 0x0015, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_dreq

namespace cm_drep {
// clang-format off
inline constexpr Field kLocalId     {"LocalCommID",     0,   32};
inline constexpr Field kRemoteId    {"RemoteCommID",   32,   32};
inline constexpr Field kPrivateData {"PrivateData",    64, 1792};
// clang-format on
inline constexpr std::array kFields{kLocalId, kRemoteId, kPrivateData};
inline constexpr Layout kLayout{"DREP", "12.6.11", 0x0016, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace cm_drep

namespace sidr_req {
// clang-format off
inline constexpr Field kRequestId   {"RequestID",      0,   32};
inline constexpr Field kPKey        {"P_Key",         32,   16};
inline constexpr Field kReserved1   {"reserved",      48,   16};
inline constexpr Field kServiceId   {"ServiceID",     64,   64};
inline constexpr Field kPrivateData {"PrivateData",  128, 1728};
// clang-format on
inline constexpr std::array kFields{kRequestId, kPKey, kReserved1, kServiceId, kPrivateData};
inline constexpr Layout kLayout{"SIDR_REQ", "12.11.1", 0x0017, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sidr_req

namespace sidr_rep {
// clang-format off
inline constexpr Field kRequestId    {"RequestID",               0,   32};
inline constexpr Field kStatus       {"Status",                 32,    8};
inline constexpr Field kInfoLength   {"AdditionalInfoLength",   40,    8};
inline constexpr Field kVendorIdHigh {"VendorIDHigh",           48,   16};
inline constexpr Field kQpn          {"QPN",                    64,   24};
inline constexpr Field kVendorIdLow  {"VendorIDLow",            88,    8};
inline constexpr Field kServiceId    {"ServiceID",              96,   64};
inline constexpr Field kQKey         {"Q_Key",                 160,   32};
inline constexpr Field kInfo         {"AdditionalInfo",        192,  576};
inline constexpr Field kPrivateData  {"PrivateData",           768, 1088};
// clang-format on
inline constexpr std::array kFields{kRequestId, kStatus,      kInfoLength, kVendorIdHigh,
                                    kQpn,       kVendorIdLow, kServiceId,  kQKey,
                                    kInfo,      kPrivateData};
inline constexpr Layout kLayout{"SIDR_REP", "12.11.2", 0x0018, 232, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sidr_rep

}  // namespace ibconform::spec
