// Reads the TOML files that users write. Errors are std::runtime_error: "FILE:LINE: cause".
// A file may hold keys, so no error quotes what could be one.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string>
#include <vector>

namespace ibconform::targets {

[[noreturn]] void Reject(const toml::source_region& place, std::string_view cause);

// The text must say that it has this schema.
toml::table ParseToml(std::string_view text, const std::string& name, int64_t schema);
toml::table ReadToml(const std::filesystem::path& file, int64_t schema);

const toml::table& TableAt(const toml::node& node);
bool FlagAt(const toml::node& node);
std::string StringAt(const toml::node& node);
std::vector<std::string> StringsAt(const toml::node& node);
// TOML's integers have a sign, so a key of 64 bits may also be given in quotes.
uint64_t KeyAt(const toml::node& node);

}  // namespace ibconform::targets
