// Keeps a command from writing over one of its inputs, or two outputs into one file.
#pragma once

#include "conformance/cli/commands.h"

namespace ibconform::cli {

// Each throws std::runtime_error if it would, by whatever path or link. `fuzz` needs none: it only
// makes files that are not there.
void RequireNoOverwriting(const RunOptions& options);
void RequireNoOverwriting(const ExploreOptions& options);
void RequireNoOverwriting(const CheckOptions& options);
void RequireNoOverwriting(const FabricOptions& options);
void RequireNoOverwriting(const IpoibOptions& options);
// `out` is --out, or one of the numbered folders in it.
void RequireNoOverwriting(const MergeOptions& options, const std::filesystem::path& out);

}  // namespace ibconform::cli
