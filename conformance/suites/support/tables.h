// Reading and comparing the SA's tables.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

using Records = std::vector<Record>;

// The table that this query gives, as a precondition.
Records TableOf(const SaClient& sa, const Record& query);

Records Where(const Records& records, const std::function<bool(const Record&)>& wanted);
// Those that agree with `query` in each field that its component mask names.
Records Matching(const Records& records, const Record& query);

// The field's name, which for an entry of a table includes its index.
std::string UniqueName(const Layout& layout, const Field& field);
// The fields that a component mask can name, reserved ones left out.
std::vector<Field> Components(const Layout& layout);

// The request succeeded and gave these records, in any order. Counters and leases may have moved.
bool ExpectTable(const Check& check, const Reply& reply, const Records& expected);

// Nothing was found: an empty table, or one of the errors that SAs give for an unknown address.
bool ExpectNothingFound(const Check& check, const Reply& reply);

struct MatchingLimits {
  unsigned bits = ~0U;             // Only so many low bits of the field are varied.
  std::optional<Record> within{};  // Each query names these components too.
};

// Asks for each value that `field` has in `table`, and for values one bit away, and checks that
// just the records with that value come back.
void ExpectMatchingBy(const SaClient& sa, const Records& table, const Field& field,
                      const MatchingLimits& limits = {});

}  // namespace ibconform::suites
