#include "conformance/harness/checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/harness/check_log.h"
#include "conformance/harness/recorder.h"

namespace ibconform::harness {
namespace {

bool Covers(const spec::Field& outer, const spec::Field& inner) {
  return inner.bit >= outer.bit && inner.bit + inner.width <= outer.bit + outer.width;
}

bool IsDuty(const Check& precondition) {
  const spec::Requirement* rule = precondition.requirement;
  return rule && rule->mandatory() && Recorder::Current().AnswersForPreconditions(rule->role);
}

// Any agent may lack room, or have a policy against the request.
bool IsDeclined(const Reply& reply) {
  using enum spec::Status;
  return reply.answered() &&
         std::ranges::count(std::array{kBusy, kNoResources, kDenied}, reply.status()) > 0;
}

}  // namespace

bool Expect(const Check& check, bool holds, const std::string& detail) {
  if (!holds && detail.empty()) return Fail(check, {});
  if (!holds) return Fail(check, {{.actual = detail}});
  Recorder::Current().CountCheck();
  LogCheck(Recorder::Current().test(), check, true);
  return true;
}

bool Fail(const Check& check, std::vector<Difference> differences, std::string how) {
  Recorder::Current().CountCheck();
  LogCheck(Recorder::Current().test(), check, false);
  Recorder::Current().Report(check.requirement,
                             {.check = check.name,
                              .how = std::move(how),
                              .differences = std::move(differences),
                              .source = SourcePlace(check.where.file_name(), check.where.line())});
  return false;
}

bool ExpectEqual(const Check& check, uint64_t actual, uint64_t expected) {
  if (actual == expected) return Expect(check, true);
  const auto show = [](uint64_t value) {
    return value < 10 ? fmt::format("{}", value) : fmt::format("{0} ({0:#x})", value);
  };
  return Fail(check, {{"", show(expected), show(actual)}});
}

bool ExpectStatus(const Check& check, const Reply& reply,
                  std::initializer_list<spec::Status> allowed) {
  if (reply.answered() && std::ranges::count(allowed, reply.status())) return Expect(check, true);
  std::vector<std::string> names;
  for (const spec::Status status : allowed) names.push_back(ToString(status));
  return Fail(check, {{"Status", fmt::format("{}", fmt::join(names, " or ")), reply.Describe()}},
              reply.Describe());
}

bool ExpectRefused(const Check& check, const Reply& reply) {
  if (reply.answered() && !reply.ok()) return Expect(check, true);
  return Fail(check, {{"Status", "an error", reply.Describe()}}, reply.Describe());
}

bool ExpectFields(const Check& check, const spec::Record& actual, const spec::Record& expected,
                  const std::vector<spec::Field>& fields) {
  std::vector<Difference> differences;
  std::vector<std::string_view> names;
  for (const spec::Field& field : fields) {
    if (actual.SameIn(expected, field)) continue;
    differences.push_back({std::string(field.name), expected.Show(field), actual.Show(field)});
    if (!std::ranges::count(names, field.name)) names.push_back(field.name);
  }
  if (differences.empty()) return Expect(check, true);
  return Fail(check, std::move(differences), fmt::format("{}", fmt::join(names, ", ")));
}

bool ExpectRecord(const Check& check, const spec::Record& actual, const spec::Record& expected,
                  const std::vector<spec::Field>& except) {
  std::vector<spec::Field> fields = Leaves(expected.layout());
  std::erase_if(fields, [&](const spec::Field& field) {
    return field.reserved() || std::ranges::any_of(except, [&](const spec::Field& left_out) {
             return Covers(left_out, field);
           });
  });
  return ExpectFields(check, actual, expected, fields);
}

void Given(const Check& precondition, bool holds) {
  if (holds) return;
  if (IsDuty(precondition)) Fail(precondition, {});
  Recorder::Current().MarkAsPrecondition(precondition.name);
  throw EndOfTest{Verdict::kInconclusive, "this did not hold: " + precondition.name};
}

Reply Given(const Check& precondition, Reply reply) {
  if (!reply.ok() && !IsDeclined(reply) && IsDuty(precondition)) {
    ExpectOk(precondition, reply);
    Recorder::Current().MarkAsPrecondition(precondition.name);
  }
  Given({fmt::format("{} ({})", precondition.name, reply.Describe())}, reply.ok());
  return reply;
}

void NotApplicable(const std::string& reason) { throw EndOfTest{Verdict::kNotApplicable, reason}; }

void StopAfterFailure() { throw EndOfTest{Verdict::kFail, ""}; }

void CountAsChecked() { Recorder::Current().CountCheck(); }

void Note(const std::string& text) { Recorder::Current().AddNote(text); }

}  // namespace ibconform::harness
