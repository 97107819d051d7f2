// Event subscriptions. A vendor subscription has DeviceID and VendorID in place of TrapNumber and
// ProducerType.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace inform_info {
// clang-format off
inline constexpr Field kGid           {"GID",              0,  128, Mask(0)};
inline constexpr Field kLidRangeBegin {"LIDRangeBegin",  128,   16, Mask(1)};
inline constexpr Field kLidRangeEnd   {"LIDRangeEnd",    144,   16, Mask(2)};
inline constexpr Field kReserved1     {"reserved",       160,   16, Mask(3)};
inline constexpr Field kIsGeneric     {"IsGeneric",      176,    8, Mask(4)};
inline constexpr Field kSubscribe     {"Subscribe",      184,    8, Mask(5)};
inline constexpr Field kType          {"Type",           192,   16, Mask(6)};
inline constexpr Field kTrapNumber    {"TrapNumber",     208,   16, Mask(7)};
inline constexpr Field kQpn           {"QPN",            224,   24, Mask(8)};
inline constexpr Field kReserved2     {"reserved",       248,    3, Mask(9)};
inline constexpr Field kRespTimeValue {"RespTimeValue",  251,    5, Mask(10)};
inline constexpr Field kReserved3     {"reserved",       256,    8, Mask(11)};
inline constexpr Field kProducerType  {"ProducerType",   264,   24, Mask(12)};
// clang-format on
inline constexpr std::array kFields{
    kGid,        kLidRangeBegin, kLidRangeEnd, kReserved1,     kIsGeneric, kSubscribe,   kType,
    kTrapNumber, kQpn,           kReserved2,   kRespTimeValue, kReserved3, kProducerType};
inline constexpr Layout kLayout{"InformInfo", "13.4.8.3", 0x0003, 36, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace inform_info

namespace inform_record {
inline constexpr Field kSubscriberGid{"SubscriberGID", 0, 128, Mask(0)};
inline constexpr Field kEnum{"Enum", 128, 16, Mask(1)};
inline constexpr Field kReserved1{"reserved", 144, 48, Mask(2)};
inline constexpr Field kInfo{"InformInfo", 192, 288, Mask(3), 1, &inform_info::kLayout};
inline constexpr Field kReserved2{"reserved", 480, 32};
inline constexpr std::array kFields{kSubscriberGid, kEnum, kReserved1, kInfo, kReserved2};
inline constexpr Layout kLayout{"InformInfoRecord", "15.2.5.12", 0x00F3, 64, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace inform_record

}  // namespace ibconform::spec
