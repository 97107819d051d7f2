#include "conformance/os/mappings.h"

#include <fmt/format.h>

#include <fstream>

namespace ibconform::os {

// A line is "RANGE PERMISSIONS OFFSET DEVICE INODE PATH", and only its path has a slash.
std::set<std::filesystem::path> FilesMappedBy(pid_t process) {
  std::set<std::filesystem::path> files;
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    const size_t path = line.find('/');
    std::error_code gone;
    if (path != std::string::npos && line.find('x') < path &&
        std::filesystem::is_regular_file(line.substr(path), gone))
      files.insert(line.substr(path));
  }
  return files;
}

std::vector<std::string> ArgumentsOf(pid_t process) {
  std::vector<std::string> arguments;
  std::ifstream line(fmt::format("/proc/{}/cmdline", process));
  for (std::string word; std::getline(line, word, '\0');) arguments.push_back(word);
  return arguments;
}

}  // namespace ibconform::os
