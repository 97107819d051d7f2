#include "conformance/runner/globs.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <functional>

namespace ibconform::runner {
namespace {

bool Matches(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

void RequireMatch(const char* flag, const std::string& glob, const std::set<std::string>& names,
                  std::string_view complaint) {
  if (std::ranges::none_of(names, std::bind_front(Matches, glob)))
    throw std::runtime_error(fmt::format("{} {}: {}", flag, glob, complaint));
}

}  // namespace

bool Globs::Choose(const std::string& name) const {
  const auto matches = [&](const std::string& glob) { return Matches(glob, name); };
  return (filters.empty() || std::ranges::any_of(filters, matches)) &&
         std::ranges::none_of(excludes, matches);
}

void Globs::RequireEachMatches(const std::set<std::string>& names,
                               std::string_view complaint) const {
  for (const std::string& glob : filters) RequireMatch("--filter", glob, names, complaint);
  for (const std::string& glob : excludes) RequireMatch("--exclude", glob, names, complaint);
}

}  // namespace ibconform::runner
