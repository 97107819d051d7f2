// Tests that were built outside this tree, with the CMake package.
#pragma once

#include <filesystem>

namespace ibconform::cli {

// Adds the library's rules and tests to ours. Throws std::runtime_error if it cannot be used.
void LoadTests(const std::filesystem::path& library);

}  // namespace ibconform::cli
