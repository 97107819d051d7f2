// The checks that a test makes. They report through GoogleTest and take its matchers.
//
// Each check has a name that says what should hold. A baseline pins a known failure by that name,
// so it must not contain a LID, a time or other run data, and it never changes.
#pragma once

#include <gmock/gmock.h>

#include <source_location>
#include <string>
#include <vector>

#include "conformance/harness/outcome.h"
#include "conformance/harness/reply.h"
#include "conformance/spec/requirement.h"

namespace ibconform::harness {

struct Check {
  using Where = std::source_location;
  Check(const char* text, Where place = Where::current()) : name(text), where(place) {}
  Check(std::string text, Where place = Where::current()) : name(std::move(text)), where(place) {}
  Check(const spec::Requirement& rule, std::string text, Where place = Where::current())
      : requirement(&rule), name(std::move(text)), where(place) {}

  const spec::Requirement* requirement = nullptr;  // Null for the test's first.
  std::string name;
  Where where;
};

// Each check returns whether it held, and the test goes on either way.

// `detail` is shown if it does not hold.
bool Expect(const Check& check, bool holds, const std::string& detail = "");

// The building block of the others. `how` is pinned by baselines, as the name is.
bool Fail(const Check& check, std::vector<Difference> differences, std::string how = "");

template <class Value, class Matcher>
bool ExpectThat(const Check& check, const Value& actual, const Matcher& matcher) {
  const auto typed = testing::SafeMatcherCast<const Value&>(matcher);
  if (typed.Matches(actual)) return Expect(check, true);
  return Fail(
      check, {{"", testing::DescribeMatcher<const Value&>(typed), testing::PrintToString(actual)}});
}

// For numbers of any type, and much lighter to compile than ExpectThat.
bool ExpectEqual(const Check& check, uint64_t actual, uint64_t expected);

// The request was answered, with one of these statuses.
bool ExpectStatus(const Check& check, const Reply& reply,
                  std::initializer_list<spec::Status> allowed);
inline bool ExpectStatus(const Check& check, const Reply& reply, spec::Status status) {
  return ExpectStatus(check, reply, {status});
}
inline bool ExpectOk(const Check& check, const Reply& reply) {
  return ExpectStatus(check, reply, spec::Status::kOk);
}
// The request was answered with an error, whichever.
bool ExpectRefused(const Check& check, const Reply& reply);

// The records agree in these fields.
bool ExpectFields(const Check& check, const spec::Record& actual, const spec::Record& expected,
                  const std::vector<spec::Field>& fields);
// The records agree in all fields but the reserved ones and these.
bool ExpectRecord(const Check& check, const spec::Record& actual, const spec::Record& expected,
                  const std::vector<spec::Field>& except = {});
// Takes an integer, an enum or a Gid.
template <class Value>
bool ExpectField(const Check& check, const spec::Record& actual, const spec::Field& field,
                 const Value& expected) {
  return ExpectFields(check, actual, actual.With(field, expected), {field});
}

// Ends the test unless the precondition holds: as `fail` if it names a mandatory rule, which the
// implementation has then broken, and otherwise as `inconclusive`.
void Given(const Check& precondition, bool holds);
// The request must have succeeded. Returns the reply.
Reply Given(const Check& precondition, Reply reply);

// Ends the test as `not_applicable`, for an optional feature that is not advertised.
[[noreturn]] void NotApplicable(const std::string& reason);

// Ends the test after a failed check that leaves nothing more to look at.
[[noreturn]] void StopAfterFailure();

// For a search for flaws that has found none, and so has had no check to make.
void CountAsChecked();

// Adds a measurement to the test's result, whatever its verdict.
void Note(const std::string& text);

}  // namespace ibconform::harness
