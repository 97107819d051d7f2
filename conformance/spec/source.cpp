#include "conformance/spec/source.h"

#include <fmt/format.h>

namespace ibconform::spec {

std::string WhereIs(const Source& source) {
  if (source.shows == Shows::kRfc)
    return fmt::format("RFC {} section {}", source.number, source.place);
  return fmt::format("{}@{} {}:{}", source.repository.name, source.repository.commit, source.place,
                     source.number);
}

std::string_view KindOf(const Source& source) {
  if (source.shows == Shows::kRfc) return "rfc";
  return source.shows == Shows::kQuotation ? "quotation" : "behaviour";
}

}  // namespace ibconform::spec
