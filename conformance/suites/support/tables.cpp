#include "conformance/suites/support/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "conformance/model/sa_tables.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"

namespace ibconform::suites {
namespace {

constexpr size_t kMostValuesTried = 6;

// The record without what changes from one query to the next.
Record Steady(const Record& record) {
  const Layout* layout = &record.layout();
  if (layout == &sm_record::kLayout) {
    return record.With(Inside(sm_record::kInfo, sm_info::kActCount), 0);
  }
  if (layout == &service_record::kLayout) return record.With(service_record::kLease, 0);
  return record;
}

// Those of `a` that `b` lacks. One that is twice in `a` must be twice in `b`.
Records Without(const Records& a, const Records& b) {
  Records rest;
  std::ranges::transform(a, std::back_inserter(rest), Steady);
  for (const Record& record : b) {
    const auto found = std::ranges::find(rest, Steady(record));
    if (found != rest.end()) rest.erase(found);
  }
  return rest;
}

std::string Some(const Records& records) {
  if (records.empty()) return "none";
  return fmt::format("{}, such as {}", records.size(), ToString(records.front()));
}

// Values next to that of `query`. Text ends at its first NUL, so only its own bytes count.
Records NearMisses(const Record& query, const Field& field, unsigned bits) {
  Records misses;
  if (field.width == 512) {
    const size_t last = std::max<size_t>(query.GetText(field).size(), 1) - 1;
    misses.push_back(query.WithBitFlipped(field, field.width - 8));
    misses.push_back(query.WithBitFlipped(field, field.width - 8 * (last + 1)));
    return misses;
  }
  const unsigned width = std::min(bits, field.width);
  for (unsigned bit = 0; bit < width; bit += width <= 16 ? 1 : 7) {
    misses.push_back(query.WithBitFlipped(field, bit));
  }
  return misses;
}

Records QueriesBy(const Records& table, const Field& field, const MatchingLimits& limits) {
  Records queries;
  for (const Record& record : table) {
    const Record query = limits.within.value_or(Record(record.layout())).WithFieldOf(record, field);
    if (std::ranges::find(queries, query) == queries.end()) queries.push_back(query);
  }
  if (queries.size() > kMostValuesTried) {
    queries.erase(queries.begin() + kMostValuesTried / 2, queries.end() - kMostValuesTried / 2);
  }
  std::ranges::copy(NearMisses(queries.back(), field, limits.bits), std::back_inserter(queries));
  return queries;
}

}  // namespace

Records TableOf(const SaClient& sa, const Record& query) {
  return Given({req::kSaMethods, fmt::format("the SA gives a table of {}s", query.layout().name)},
               sa.GetTable(query))
      .records();
}

Records Where(const Records& records, const std::function<bool(const Record&)>& wanted) {
  Records found;
  std::ranges::copy_if(records, std::back_inserter(found), wanted);
  return found;
}

Records Matching(const Records& records, const Record& query) {
  const std::vector<Field> fields = Components(query.layout());
  return Where(records, [&](const Record& record) {
    return std::ranges::all_of(fields, [&](const Field& field) {
      return (query.components() & field.component) == 0 || record.SameIn(query, field);
    });
  });
}

std::string UniqueName(const Layout& layout, const Field& field) {
  return model::UniqueName(layout, field);
}

std::vector<Field> Components(const Layout& layout) { return model::Components(layout); }

bool ExpectTable(const Check& check, const Reply& reply, const Records& expected) {
  if (!reply.ok()) return ExpectOk(check, reply);
  const Records missing = Without(expected, reply.records());
  const Records extra = Without(reply.records(), expected);
  if (missing.empty() && extra.empty()) return Expect(check, true);
  const char* how = "other records";
  if (missing.empty()) how = "extra records";
  if (extra.empty()) how = "missing records";
  return Fail(check, {{"missing", "none", Some(missing)}, {"extra", "none", Some(extra)}}, how);
}

bool ExpectNothingFound(const Check& check, const Reply& reply) {
  if (reply.ok()) return ExpectTable(check, reply, {});
  return ExpectStatus(check, reply,
                      {Status::kNoRecords, Status::kRequestInvalid, Status::kInvalidGid});
}

void ExpectMatchingBy(const SaClient& sa, const Records& table, const Field& field,
                      const MatchingLimits& limits) {
  Given({req::kRecordsAreTrue, "the table has records"}, !table.empty());
  std::string lost;
  std::string leaked;
  for (const Record& query : QueriesBy(table, field, limits)) {
    const Reply reply = sa.GetTable(query);
    if (!Expect("each query is answered", reply.answered(), ToString(query))) return;
    const Records expected = Matching(table, query);
    const auto describe = [&](const Records& wrong) {
      return fmt::format("asked for {} {}: {}", field.name, query.Show(field), Some(wrong));
    };
    if (const Records rest = Without(expected, reply.records()); !rest.empty())
      lost = describe(rest);
    // A block that is not in use may have a record only when it is asked for.
    const Records given = reply.records();
    if (const Records rest = Without(given, Matching(given, query)); !rest.empty()) {
      leaked = describe(rest);
    }
  }
  Expect("records with the value are returned", lost.empty(), lost);
  Expect("records with another value are left out", leaked.empty(), leaked);
}

}  // namespace ibconform::suites
