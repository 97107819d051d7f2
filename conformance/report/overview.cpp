#include "conformance/report/overview.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "conformance/spec/requirement.h"

namespace ibconform::report {
namespace {

enum class Heading : uint8_t { kNew, kChanged, kFixed, kFailed, kUnjudged, kWarned, kKnown };
constexpr std::array kHeadings{"New",        "Changed", "Fixed", "Failed",
                               "Not judged", "Warned",  "Known"};

Heading HeadingOf(const Change& change) {
  if (change.kind == Change::Kind::kNew) return Heading::kNew;
  return change.kind == Change::Kind::kFixed ? Heading::kFixed : Heading::kChanged;
}

Heading HeadingOf(Verdict verdict) {
  if (verdict == Verdict::kFail) return Heading::kFailed;
  return verdict == Verdict::kWarn ? Heading::kWarned : Heading::kUnjudged;
}

std::string CauseSeenIn(const TestResult* test) {
  if (!test) return "No test has this id";
  const harness::Outcome& outcome = test->outcome;
  if (outcome.findings.empty())
    return outcome.message.empty() ? "The baseline names no cause" : outcome.message;
  const spec::Requirement* rule = spec::FindRequirement(outcome.findings[0].requirement);
  return rule ? fmt::format("Breaks the rule: {}", rule->text) : outcome.findings[0].check;
}

std::vector<Cause> InOrder(std::map<std::string, std::vector<Entry>> by_name) {
  std::vector<Cause> causes;
  for (auto& [name, entries] : by_name) causes.push_back({name, std::move(entries)});
  const auto fails = [](const Entry& entry) {
    return entry.test && entry.test->outcome.verdict == Verdict::kFail;
  };
  std::ranges::sort(causes, {}, [&](const Cause& cause) {
    return std::tuple(std::ranges::none_of(cause.entries, fails), -std::ssize(cause.entries),
                      std::string_view(cause.name));
  });
  return causes;
}

}  // namespace

size_t Group::size() const {
  size_t entries = 0;
  for (const Cause& cause : causes) entries += cause.entries.size();
  return entries;
}

std::vector<Group> GroupsOf(const Report& report) {
  std::map<Heading, std::map<std::string, std::vector<Entry>>> sorted;
  const auto add = [&](Heading heading, const std::string& cause, const Entry& entry) {
    sorted[heading][cause.empty() ? CauseSeenIn(entry.test) : cause].push_back(entry);
  };
  std::map<std::string_view, const TestResult*> tests;
  for (const TestResult& test : report.tests) {
    tests[test.id] = &test;
    if (!NeedsAttention(test.outcome.verdict) || report.ChangeOf(test)) continue;
    const auto cause = report.causes.find(test.id);
    add(report.changes ? Heading::kKnown : HeadingOf(test.outcome.verdict),
        cause == report.causes.end() ? "" : cause->second,
        {test.id, std::string(NameOf(test.outcome.verdict)), &test});
  }
  for (const auto& [id, change] : report.changes.value_or(Changes())) {
    const auto test = tests.find(id);
    add(HeadingOf(change), change.cause,
        {id, change.what, test == tests.end() ? nullptr : test->second});
  }
  std::vector<Group> groups;
  for (auto& [heading, causes] : sorted)
    groups.push_back({kHeadings.at(static_cast<size_t>(heading)), heading == Heading::kKnown,
                      InOrder(std::move(causes))});
  return groups;
}

std::string VerdictOf(const Report& report, const std::vector<Group>& groups) {
  if (report.changes && report.Succeeds()) return "Green. Nothing differs from the baseline.";
  std::vector<std::string> parts;
  if (!report.Objection().empty()) parts.emplace_back("the run does not count");
  for (const Group& group : groups) {
    std::string heading = group.heading;
    heading[0] = static_cast<char>(std::tolower(heading[0]));
    if (!group.is_known) parts.push_back(fmt::format("{} {}", group.size(), heading));
  }
  return fmt::format("{}{}{}.", report.Succeeds() ? "Green" : "Red", parts.empty() ? "" : ": ",
                     fmt::join(parts, ", "));
}

}  // namespace ibconform::report
