#include "conformance/cli/report/markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "conformance/cli/report/text.h"

namespace ibconform::report {
namespace {

// Sites refuse comments that are very long.
constexpr size_t kMostRows = 100;
constexpr size_t kLongestCell = 300;

// Text may come from a device. Character references keep it from being markup, a link or a mention.
std::string Cell(std::string_view text) {
  std::string cell;
  for (const char c : Printable(text.substr(0, kLongestCell))) {
    const bool is_safe = !std::ispunct(static_cast<unsigned char>(c)) ||
                         std::string_view(".,;=-'").find(c) != std::string_view::npos;
    if (c == '\n') {
      cell += "<br>";
    } else {
      cell += is_safe ? std::string(1, c) : fmt::format("&#{};", int{c});
    }
  }
  return text.size() > kLongestCell ? cell + " ..." : cell;
}

std::string RuleOf(const TestResult& test) {
  const std::vector<harness::Finding>& findings = test.outcome.findings;
  const spec::Requirement* rule =
      findings.empty() ? nullptr : spec::FindRequirement(findings[0].requirement);
  return rule ? Cell(fmt::format("{} ({})", rule->text, Citation(*rule))) : "";
}

std::string RowOf(const Report& report, const Change& change) {
  const auto test = std::ranges::find(report.tests, change.id, &TestResult::id);
  const bool ran = test != report.tests.end();
  return fmt::format("| {} | {} | {} | {} |\n", Cell(change.id), Cell(change.what),
                     ran ? Cell(test->outcome.message) : "", ran ? RuleOf(*test) : "");
}

std::vector<Change> WhatDidNotPass(const Report& report) {
  std::vector<Change> rows;
  for (const TestResult& test : report.tests) {
    if (NeedsAttention(test.outcome.verdict))
      rows.push_back({test.id, std::string(NameOf(test.outcome.verdict))});
  }
  return rows;
}

}  // namespace

std::string ToMarkdown(const Report& report, const std::optional<std::vector<Change>>& changes) {
  std::string text = fmt::format("## ibconform: {}\n\n{}; seed {}.\n\n", Cell(report.target),
                                 Cell(Totals(report)), report.seed);
  if (!report.stopped.empty())
    text += fmt::format("**The run is incomplete:** {}\n\n", Cell(report.stopped));
  const std::vector<Change> rows = changes ? *changes : WhatDidNotPass(report);
  if (changes && !rows.empty())
    text += fmt::format("**Differences from the baseline: {}**\n\n", rows.size());
  if (changes && rows.empty() && report.stopped.empty())
    text += "Nothing differs from the baseline.\n";
  if (rows.empty()) return text;

  text += "| Test | Result | What was seen | Rule |\n|---|---|---|---|\n";
  for (size_t i = 0; i < std::min(rows.size(), kMostRows); ++i) text += RowOf(report, rows[i]);
  if (rows.size() > kMostRows)
    text += fmt::format("\nreport.html has {} more.\n", rows.size() - kMostRows);
  return text;
}

}  // namespace ibconform::report
