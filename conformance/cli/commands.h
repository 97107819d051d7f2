// The commands of `ibconform`. Each returns the exit status, and throws std::exception for wrong
// usage, unreadable input, or a target that cannot be started.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ibconform::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
constexpr int ExitStatusForSignal(int signal) { return 128 + signal; }

struct RunOptions {
  std::string program;  // How we were called, for replay commands.
  std::string sm;
  std::string profile;
  std::string ipoib_plugin;
  std::string channel = "light";
  std::string device;
  std::filesystem::path lab;
  bool allow_changes = false;
  unsigned time_limit =
      0;  // In seconds, for a test that asks for less. Zero to let the target decide.
  std::optional<std::string> kernel;  // Of --linux. Empty for Debian's.
  std::string exec;
  bool shell = false;
  std::vector<std::string> filters;
  std::vector<std::string> excludes;
  std::vector<std::string> test_libraries;
  uint64_t seed = 1;
  unsigned jobs = 0;  // Zero to let the target decide.
  std::string shard = "1/1";
  std::filesystem::path out;
  std::filesystem::path baseline;
  std::filesystem::path write_baseline;
  bool all_captures = false;
  bool fail_fast = false;
  bool verbose = false;
};
int Run(const RunOptions& options);

struct MergeOptions {
  std::vector<std::string> folders;
  std::filesystem::path out;
  std::filesystem::path baseline;
};
int Merge(const MergeOptions& options);

struct FabricOptions {
  std::string topology;
  std::string sm = "reference";
  std::string profile;
  std::vector<std::string> settings;  // Each is NAME=VALUE.
  std::string host;
  std::string sm_host;
  std::filesystem::path pcap;
  std::filesystem::path script;
  std::optional<std::string> kernel;  // Of --linux. Empty for Debian's.
  uint64_t seed = 1;
  std::vector<std::string> command;
};
int RunFabric(const FabricOptions& options);

struct IpoibOptions {
  std::string mode = "connected";
  std::string sm = "reference";
  std::filesystem::path plugin;
  std::filesystem::path pcap;
  std::filesystem::path script;
  uint64_t seed = 1;
  std::vector<std::string> command;
};
int RunIpoib(const IpoibOptions& options);

}  // namespace ibconform::cli
