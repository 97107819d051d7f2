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

Facts::value_type FactOfLibrary(const std::filesystem::path& file, const std::string& digest);

}  // namespace ibconform::hardware
