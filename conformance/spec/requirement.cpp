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
  switch (role) {
    case Role::kMadLayer:
      return "MAD layer";
    case Role::kSma:
      return "SMA";
    case Role::kPma:
      return "PMA";
    case Role::kSm:
      return "SM";
    case Role::kSa:
      return "SA";
    case Role::kCm:
      return "CM";
    case Role::kTransport:
      return "transport";
    case Role::kVerbs:
      return "verbs";
    case Role::kMthca:
      return "mthca";
    case Role::kIpoib:
      return "IPoIB";
  }
  return {};
}

std::string_view NameOf(Level level) {
  switch (level) {
    case Level::kMust:
      return "must";
    case Level::kShould:
      return "should";
    case Level::kPractice:
      return "practice";
  }
  return {};
}

std::string_view NameOf(Basis basis) {
  switch (basis) {
    case Basis::kRfc:
      return "rfc";
    case Basis::kQuoted:
      return "quoted";
    case Basis::kTwoSources:
      return "two_sources";
    case Basis::kInferred:
      return "inferred";
  }
  return {};
}

}  // namespace ibconform::spec
