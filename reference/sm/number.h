// Numbers as operators write them.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace ib::sm {

// Reads decimal, or hexadecimal after 0x. Throws std::invalid_argument for anything else.
uint64_t ParseNumber(std::string_view text, uint64_t least = 0,
                     uint64_t most = std::numeric_limits<uint64_t>::max());

}  // namespace ib::sm
