// Commands for a shell.
#pragma once

#include "conformance/cli/commands.h"

namespace ibconform::cli {

// In quotes, if it needs them.
std::string ShellWord(const std::string& word);

// The options that choose the target and shape it, each after a space.
std::string TargetWords(const RunOptions& options);
// Runs just this test, as the run with these options did.
std::string ReplayCommand(const RunOptions& options, const std::string& test);

}  // namespace ibconform::cli
