// The commands of `ibconform`. Each returns the exit status, and throws std::exception for wrong
// usage, unreadable input, unwritable output, or a target that cannot be started.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "conformance/runner/globs.h"
#include "conformance/runner/result_files.h"

namespace ibconform::targets {
class SiteConfig;
}

namespace ibconform::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
constexpr int ExitStatusForSignal(int signal) { return 128 + signal; }

// --- Options that commands share ---

struct SmOptions {
  std::string program = "reference";
  std::string profile;
  std::string clock;  // Empty for the command's default.
  std::filesystem::path config{};
  std::shared_ptr<targets::SiteConfig> site{};  // What `config` holds.
};

// Reads the file into `sm`, and warns of what is left out.
void ReadSmConfig(const std::filesystem::path& file, SmOptions& sm);

struct LinuxOptions {
  std::optional<std::string> kernel;  // Of --linux. Empty for Debian's.
  std::vector<std::string> modules;
  std::string rdma_core;
  std::string tap;
};

struct SimulationOptions {
  SmOptions sm;
  std::vector<std::string> settings;  // Each is NAME=VALUE.
  std::filesystem::path partitions{};
  std::filesystem::path pcap;
  std::filesystem::path script;
  uint64_t seed = 1;
  std::vector<std::string> command;
};

// --- The commands ---

struct RunOptions {
  std::string program;  // How we were called, for replay commands.
  std::string version;
  SmOptions sm;
  std::string ipoib_plugin;
  std::string channel = "light";
  std::string variant;
  std::string device;
  std::filesystem::path lab;
  bool allow_changes = false;
  std::string wire;
  bool allow_crashes = false;
  std::string peer;
  LinuxOptions guest;
  std::string exec;
  bool shell = false;
  runner::Globs tests;
  std::vector<std::string> test_libraries;
  uint64_t seed = 1;
  unsigned jobs = 0;        // Zero to let the target decide.
  unsigned time_limit = 0;  // In seconds. Zero to let the target decide.
  std::string shard = "1/1";
  runner::ResultFiles files;
  bool all_captures = false;
  bool fail_fast = false;
  std::string bisect;  // The command that builds the commit.
  bool verbose = false;
  unsigned gdb = 0;  // Which of the SMs that the test starts is under gdb, counting from 1.
};
int Run(const RunOptions& options);
// `run` with --gdb.
int Debug(const RunOptions& options);
// By how much --time-limit stretches the waits within a test.
double SlowdownFor(const RunOptions& options);

struct MergeOptions {
  std::vector<std::string> folders;
  std::vector<std::string> test_libraries;
  runner::ResultFiles files;
};
int Merge(const MergeOptions& options);

struct CheckOptions {
  std::string capture;
  runner::ResultFiles files;
  bool complete = false;
  bool verbose = false;
  bool diagram = false;
  runner::Globs arrows;
};
int CheckCapture(const CheckOptions& options);
int DrawCapture(const CheckOptions& options);

struct FuzzOptions {
  SmOptions sm;
  uint64_t seed = 1;
  uint64_t count = 5000;
  unsigned hang_after = 10;  // In seconds. An SA may drop requests while its SM sweeps.
  runner::Globs kinds;
  std::filesystem::path out = ".";
  std::filesystem::path replay;
};
int Fuzz(const FuzzOptions& options);

struct ExploreOptions {
  RunOptions run;  // The target, the seed, the shard and the files.
  std::string world;
  unsigned seconds = 60;
  uint64_t histories = UINT64_MAX;
  bool keep_going = false;
  std::filesystem::path replay;
};
int Explore(const ExploreOptions& options);
// The part of `merge` for folders that `explore` has written.
int MergeExplorations(const MergeOptions& options);

struct FabricOptions {
  std::string topology;
  std::string host;
  std::string sm_host;
  std::vector<std::string> guests;  // Each is NODE or NODE=DIR.
  LinuxOptions guest;
  SimulationOptions simulation;
};
int RunFabric(const FabricOptions& options);

struct SoundnessOptions {
  std::string topology;
  std::string sm_host;
  SimulationOptions simulation;
  bool as_json = false;
  bool verbose = false;
};
int JudgeSoundness(const SoundnessOptions& options);

struct AttachOptions {
  std::string fabric;
  std::string host;
  std::vector<std::string> command;
};
int Attach(const AttachOptions& options);

struct IpoibOptions {
  std::string mode = "connected";
  std::filesystem::path plugin;
  SimulationOptions simulation;
};
int RunIpoib(const IpoibOptions& options);

}  // namespace ibconform::cli
