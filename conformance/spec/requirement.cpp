#include "conformance/spec/requirement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <set>

namespace ibconform::spec {
namespace {

std::map<std::string_view, Requirement>& RequirementsById() {
  // Never freed, or each worker would copy its pages only to free them.
  static auto* requirements = new std::map<std::string_view, Requirement>;
  return *requirements;
}

}  // namespace

Basis BasisOf(const std::vector<Source>& sources) {
  const auto has = [&](Shows shows) {
    return std::ranges::count(sources, shows, &Source::shows) > 0;
  };
  if (has(Shows::kRfc)) return Basis::kRfc;
  if (has(Shows::kQuotation)) return Basis::kQuoted;
  std::set<std::string_view> origins;
  for (const Source& source : sources) origins.insert(source.repository.origin);
  return origins.size() > 1 && has(Shows::kDemand) ? Basis::kTwoSources : Basis::kInferred;
}

const Requirement& Define(const Requirement& requirement) {
  const auto [entry, added] = RequirementsById().emplace(requirement.id, requirement);
  assert(added && "two requirements have one id");
  if (!requirement.sources.empty()) entry->second.basis = BasisOf(requirement.sources);
  return entry->second;
}

std::string EvidenceOf(const Requirement& rule) {
  std::vector<std::string> lines;
  for (const Source& source : rule.sources)
    lines.push_back(fmt::format("{} {}.", WhereIs(source), source.says));
  if (!rule.evidence.empty()) lines.emplace_back(rule.evidence);
  return fmt::format("{}", fmt::join(lines, "\n"));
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
