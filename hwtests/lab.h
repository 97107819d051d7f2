// What a lab says of its subnet, and what it allows. labs/example.toml shows the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ibconform::hardware {

struct Lab {
  // Throws std::runtime_error, naming the file, the line and the cause.
  static Lab Read(const std::filesystem::path& file);

  unsigned mads_per_second = 1000;
  std::vector<std::string> peers{};
  std::string host{};
  std::string switch_node{};
  std::vector<std::string> may_change{};
  bool allow_stray_packets = false;
  uint64_t m_key = 0;
  std::optional<uint64_t> sa_key{};
};

}  // namespace ibconform::hardware
