// A place where anybody can look up what we say of a rule.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ibconform::spec {

struct Repository {
  // The same at another commit, such as the one that mended a defect.
  constexpr Repository At(std::string_view other) const { return {origin, name, other}; }

  std::string_view origin;  // Who wrote it. A copy has the origin of what it was copied from.
  std::string_view name;
  std::string_view commit;
};

// What a source shows, the strongest first.
enum class Shows : uint8_t {
  kRfc,        // An RFC states the rule.
  kQuotation,  // It states the rule as the specification's.
  kDemand,     // It relies on the rule, enforces it, tests it, promises it, or has mended a breach.
  kHabit,      // It merely keeps the rule, which does not show that it has to.
};

struct Source {
  Shows shows;
  Repository repository;
  std::string_view place;  // A file, or an RFC's section.
  unsigned number;         // The line, or the RFC's number.
  std::string_view says;   // Our paraphrase of what stands there.
};

constexpr Source Rfc(unsigned number, std::string_view section, std::string_view says) {
  return {Shows::kRfc, {.origin = "IETF"}, section, number, says};
}
constexpr Source Quotes(Repository in, std::string_view file, unsigned line,
                        std::string_view says) {
  return {Shows::kQuotation, in, file, line, says};
}
constexpr Source Demands(Repository in, std::string_view file, unsigned line,
                         std::string_view says) {
  return {Shows::kDemand, in, file, line, says};
}
constexpr Source Does(Repository in, std::string_view file, unsigned line, std::string_view says) {
  return {Shows::kHabit, in, file, line, says};
}

// "RFC 4391 section 6", or "linux-rdma/opensm@fa74b98c4b60 opensm/osm_sa.c:412".
std::string WhereIs(const Source& source);
// "rfc", "quotation" or "behaviour".
std::string_view KindOf(const Source& source);

}  // namespace ibconform::spec
