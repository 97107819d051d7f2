// Reads and writes whole files. Each function throws std::runtime_error with the file's name.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ibconform::report {

std::string ReadWhole(const std::filesystem::path& file);

// The file has either its old contents or all of the new, whatever happens meanwhile.
void WriteWhole(const std::filesystem::path& file, std::string_view contents);

// Finds out before a long run whether WriteWhole will work.
void RequireWritable(const std::filesystem::path& file);

}  // namespace ibconform::report
