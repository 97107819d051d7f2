// Finds the programs that we run.
#pragma once

#include <filesystem>
#include <string>

namespace ibconform::os {

// A file of lib/ibconform, which the build tree and an installation both have beside bin.
std::filesystem::path OwnLibrary(const std::string& name);

// Where the set-up unpacks packages.
std::filesystem::path UnpackedTools();

// PATH, and after it the system's sbin folders, our own, and those that the set-up has unpacked.
std::string ExtendedPath();

// Takes a path, or a name to look for there. Throws std::runtime_error if it is no program.
std::filesystem::path FindProgram(const std::string& name);

}  // namespace ibconform::os
