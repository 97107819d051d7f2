// The header that ibdump puts before each packet of a capture.
#pragma once

#include "conformance/spec/field.h"

namespace ibconform::spec::erf {

// Its first eight bytes are a time, with the low byte first.
inline constexpr size_t kHeaderSize = 16;
// clang-format off
inline constexpr Field kExtended     {"extended",  64,   1};
inline constexpr Field kType         {"type",      65,   7};
inline constexpr Field kFlags        {"flags",     72,   8};
inline constexpr Field kRecordLength {"rlen",      80,  16};
inline constexpr Field kWireLength   {"wlen",     112,  16};
// clang-format on
inline constexpr unsigned kInfiniBand = 21;
inline constexpr unsigned kVaryingLength = 0x04;
// The highest bit of each says whether another follows.
inline constexpr size_t kExtensionSize = 8;

}  // namespace ibconform::spec::erf
