#include "conformance/spec/requirement.h"

#include <array>
#include <cassert>
#include <map>

namespace ibconform::spec {
namespace {

std::map<std::string_view, Requirement>& RequirementsById() {
  static std::map<std::string_view, Requirement> requirements;
  return requirements;
}

}  // namespace

const Requirement& Define(const Requirement& requirement) {
  const auto [entry, added] = RequirementsById().emplace(requirement.id, requirement);
  assert(added && "two requirements have one id");
  return entry->second;
}

std::vector<const Requirement*> Catalogue() {
  std::vector<const Requirement*> all;
  for (const auto& [id, requirement] : RequirementsById()) all.push_back(&requirement);
  return all;
}

const Requirement* FindRequirement(std::string_view id) {
  const auto found = RequirementsById().find(id);
  return found == RequirementsById().end() ? nullptr : &found->second;
}

std::string_view NameOf(Role role) {
  constexpr std::array kNames{"MAD layer", "SMA",       "PMA",   "SM",    "SA",
                              "CM",        "transport", "verbs", "mthca", "IPoIB"};
  return kNames.at(static_cast<size_t>(role));
}

std::string_view NameOf(Level level) {
  return std::array{"must", "should", "practice"}.at(static_cast<size_t>(level));
}

std::string_view NameOf(Basis basis) {
  return std::array{"rfc", "quoted", "two_sources", "inferred"}.at(static_cast<size_t>(basis));
}

}  // namespace ibconform::spec
