// Reads and writes whole files. Each function throws std::runtime_error with the file's name.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace ibconform::report {

// Where writing to the file would put it: links are followed, also one that leads to nothing yet.
std::filesystem::path PlaceOf(const std::filesystem::path& file);
// Whether writing to one would change the other. A device or a pipe keeps nothing to lose.
bool IsSameFile(const std::filesystem::path& one, const std::filesystem::path& other);

std::string ReadWhole(const std::filesystem::path& file);
// Enough to tell its format by. Empty unless it is a regular file that can be read.
std::string StartOf(const std::filesystem::path& file);

// The file has either its old contents or all of the new, whatever happens meanwhile.
void WriteWhole(const std::filesystem::path& file, std::string_view contents);
// The same for files that belong together: none is replaced unless all can be written.
void WriteTogether(const std::map<std::filesystem::path, std::string>& files);

// Replaces the file with what `rewrite` returns, which may read it. Processes that do so at once
// take turns. A file that was not there is empty meanwhile.
void RewriteInTurn(const std::filesystem::path& file, const std::function<std::string()>& rewrite);

// These find out before a long run whether so many bytes can be written.
void RequireWritable(const std::filesystem::path& file, size_t room = 1);
void MakeWritableFolder(const std::filesystem::path& folder, size_t room = 1);

}  // namespace ibconform::report
