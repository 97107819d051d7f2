// What a running process really is, whatever wrapper or search path has led to it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace ibconform::os {

// The files from which it runs code: its program and its libraries. Empty if it has ended.
std::set<std::filesystem::path> FilesMappedBy(pid_t process);

// With its program's name first.
std::vector<std::string> ArgumentsOf(pid_t process);

}  // namespace ibconform::os
