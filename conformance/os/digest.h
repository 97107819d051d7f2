// Tells one build of a program from another.
#pragma once

#include <filesystem>
#include <string>

namespace ibconform::os {

// "sha256:", and then the hash as sha256sum prints it. Throws std::runtime_error.
std::string DigestOf(const std::filesystem::path& file);

}  // namespace ibconform::os
