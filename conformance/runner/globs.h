// What --filter and --exclude choose.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace ibconform::runner {

struct Globs {
  bool Choose(const std::string& name) const;
  // A glob that matches no name is a slip of the user's. Throws std::runtime_error for it.
  void RequireEachMatches(const std::set<std::string>& names, std::string_view complaint) const;

  std::vector<std::string> filters;
  std::vector<std::string> excludes;
};

}  // namespace ibconform::runner
