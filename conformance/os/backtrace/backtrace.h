// Names the frames of a stack that record.h has recorded.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace ibconform::os {

// Below foreign code, the frames of ibconform and of the C library tell nothing, and are left out.
enum class Code : uint8_t { kOurs, kForeign };

// What to add to a sentence: ". Its backtrace:" and a line for each frame. Empty with no record.
// A frame has its function and source line as far as the files have them, or else an offset.
std::string BacktraceIn(const std::filesystem::path& record, Code code);

}  // namespace ibconform::os
