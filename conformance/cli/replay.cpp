#include "conformance/cli/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace ibconform::cli {

std::string ShellWord(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("_-+./:=", c); };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string TargetWords(const RunOptions& options) {
  std::string command;
  const auto add = [&](const char* flag, const std::string& value, const char* usual = "") {
    if (value != usual) command += std::string(" ") + flag + " " + ShellWord(value);
  };
  add("--sm", options.sm.program, "reference");
  add("--profile", options.sm.profile);
  add("--sm-config", options.sm.config);
  add("--clock", options.sm.clock);
  add("--ipoib-plugin", options.ipoib_plugin);
  add("--device", options.device);
  add("--wire", options.wire);
  add("--peer", options.peer);
  add("--lab", options.lab);
  if (options.allow_changes) command += " --allow-changes";
  if (options.allow_crashes) command += " --allow-crashes";
  if (options.guest.kernel && options.guest.kernel->empty()) command += " --linux";
  add("--linux", options.guest.kernel.value_or(""));
  for (const std::string& module : options.guest.modules) add("--module", module);
  add("--rdma-core", options.guest.rdma_core);
  add("--variant", options.variant);
  add("--channel", options.channel, "light");
  for (const std::string& library : options.test_libraries) add("--tests", library);
  add("--time-limit", std::to_string(options.time_limit), "0");
  return command;
}

std::string ReplayCommand(const RunOptions& options, const std::string& test) {
  return fmt::format("{} run{} --seed {} --filter {} --out replay", ShellWord(options.program),
                     TargetWords(options), options.seed, ShellWord(test));
}

}  // namespace ibconform::cli
