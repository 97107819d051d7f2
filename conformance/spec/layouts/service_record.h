// A service that a port has registered.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace service_record {
// clang-format off
inline constexpr Field kId        {"ServiceID",        0,   64, Mask(0)};
inline constexpr Field kGid       {"ServiceGID",      64,  128, Mask(1)};
inline constexpr Field kPKey      {"ServiceP_Key",   192,   16, Mask(2)};
inline constexpr Field kReserved1 {"reserved",       208,   16, Mask(3)};
inline constexpr Field kLease     {"ServiceLease",   224,   32, Mask(4)};
inline constexpr Field kKey       {"ServiceKey",     256,  128, Mask(5)};
inline constexpr Field kName      {"ServiceName",    384,  512, Mask(6)};
inline constexpr Field kData8     {"ServiceData8",   896,  128, Mask(7), 16};
inline constexpr Field kData16    {"ServiceData16", 1024,  128, Mask(23), 8};
inline constexpr Field kData32    {"ServiceData32", 1152,  128, Mask(31), 4};
inline constexpr Field kData64    {"ServiceData64", 1280,  128, Mask(35), 2};
// clang-format on
inline constexpr std::array kFields{kId,   kGid,   kPKey,   kReserved1, kLease, kKey,
                                    kName, kData8, kData16, kData32,    kData64};
inline constexpr Layout kLayout{"ServiceRecord", "15.2.5.14", 0x0031, 176, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace service_record

}  // namespace ibconform::spec
