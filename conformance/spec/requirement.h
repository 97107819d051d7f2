// The catalogue of rules that tests verify. Each rule says how we know it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/spec/repositories.h"
#include "conformance/spec/source.h"

namespace ibconform::spec {

// Who has to follow a rule.
enum class Role : uint8_t {
  kMadLayer,  // The SMI, the GSI, transactions and RMPP.
  kSma,
  kPma,
  kSm,
  kSa,
  kCm,
  kTransport,
  kVerbs,
  kMthca,
  kIpoib,
};

constexpr bool IsOfManager(Role role) { return role == Role::kSm || role == Role::kSa; }

enum class Level : uint8_t { kMust, kShould, kPractice };

enum class Basis : uint8_t {
  kRfc,         // Read in an RFC.
  kQuoted,      // A source states the rule, citing the specification.
  kTwoSources,  // Two origins agree, and at least one of them demands it.
  kInferred,    // Anything less: one origin's view, a common habit, or our reasoning.
};

Basis BasisOf(const std::vector<Source>& sources);

struct Requirement {
  std::string_view id;  // Ours, and stable: "area.short-name".
  Role role;
  Level level;
  std::string_view text;       // A paraphrase.
  std::string_view section{};  // "13.4.8.3" of IBA volume 1, or "RFC 4391 6". Empty if unknown.
  std::string_view iba_ids{};  // Compliance statements, separated by spaces. Empty if unknown.
  std::vector<Source> sources{};
  Basis basis = Basis::kInferred;  // Computed from the sources. Only a user's rule may lack them.
  std::string_view evidence{};     // What the sources leave unsaid: who dissents, or our reasoning.
  std::string_view untested{};     // Why no test verifies it, if none does.

  // Breaking it is `fail` if this holds, and `warn` otherwise.
  bool mandatory() const { return level == Level::kMust && basis != Basis::kInferred; }
};

// Enters a rule into the catalogue. The headers in requirements/ are made of calls to this.
const Requirement& Define(const Requirement& requirement);

// The sources and the remark, one on a line.
std::string EvidenceOf(const Requirement& rule);

// Every rule, ordered by id.
std::vector<const Requirement*> Catalogue();
// Null if there is none.
const Requirement* FindRequirement(std::string_view id);

std::string_view NameOf(Role role);
std::string_view NameOf(Level level);
std::string_view NameOf(Basis basis);

}  // namespace ibconform::spec

namespace ibconform::req {
using spec::Basis;
using spec::Define;
using spec::Demands;
using spec::Does;
using spec::Level;
using spec::Quotes;
using spec::Rfc;
using spec::Role;
using Rule = const spec::Requirement&;
}  // namespace ibconform::req
