// Which builds of the RDMA software a run has used, as facts for its report.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace ibconform::hardware {

using Facts = std::map<std::string, std::string>;

// Those that this process has mapped, under names such as "library libibverbs.so.1".
Facts LibraryFacts(const std::optional<std::filesystem::path>& provider);

// Those that are loaded, under names such as "module ib_umad". `sys` is where sysfs is mounted.
Facts ModuleFacts(const std::filesystem::path& sys, const std::string& device);

}  // namespace ibconform::hardware
