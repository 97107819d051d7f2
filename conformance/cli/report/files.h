// Reads and writes whole files. Each function throws std::runtime_error with the file's name.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace ibconform::report {

std::string ReadWhole(const std::filesystem::path& file);

// The file has either its old contents or all of the new, whatever happens meanwhile.
void WriteWhole(const std::filesystem::path& file, std::string_view contents);
// The same for files that belong together: none is replaced unless all can be written.
void WriteTogether(const std::map<std::filesystem::path, std::string>& files);

// These find out before a long run whether so many bytes can be written.
void RequireWritable(const std::filesystem::path& file, size_t room = 1);
void MakeWritableFolder(const std::filesystem::path& folder, size_t room = 1);

}  // namespace ibconform::report
