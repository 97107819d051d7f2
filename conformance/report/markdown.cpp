#include "conformance/report/markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "conformance/report/text.h"

namespace ibconform::report {
namespace {

// Sites refuse comments that are very long.
constexpr size_t kMostRows = 100;
constexpr size_t kLongestCell = 300;

// Text may come from a device. Character references keep it from being markup, a link or a mention.
std::string Plain(std::string_view text) {
  std::string cell;
  for (const char c : Printable(text)) {
    const bool is_safe = !std::ispunct(static_cast<unsigned char>(c)) ||
                         std::string_view(".,;=-'").find(c) != std::string_view::npos;
    if (c == '\n') {
      cell += "<br>";
    } else {
      cell += is_safe ? std::string(1, c) : fmt::format("&#{};", int{c});
    }
  }
  return cell;
}

std::string Cell(std::string_view text) {
  return Plain(text.substr(0, kLongestCell)) + (text.size() > kLongestCell ? " ..." : "");
}

// A version or a hash can so be copied from the file as well as from the page.
std::string CodeCell(std::string_view text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) ||
           std::string_view(" .,:;=-+~_/()").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, is_safe) ? fmt::format("`{}`", text)
                                                             : Cell(text);
}

std::string CitationIn(const TestResult& test) {
  const std::vector<harness::Finding>& findings = test.outcome.findings;
  const spec::Requirement* rule =
      findings.empty() ? nullptr : spec::FindRequirement(findings[0].requirement);
  return rule ? Cell(fmt::format("{} ({})", rule->id, Citation(*rule))) : "";
}

// `room` is how many more rows the summary may have.
std::string NewsText(const Group& group, size_t& room) {
  std::string text = fmt::format("### {} ({})\n\n", group.heading, group.size());
  size_t left_out = group.size();
  for (const Cause& cause : group.causes) {
    if (room == 0) break;
    text += fmt::format("**{}**\n\n| Test | Result | What was seen | Rule |\n|---|---|---|---|\n",
                        Cell(cause.name));
    for (const Entry& entry : cause.entries | std::views::take(room)) {
      text += fmt::format("| {} | {} | {} | {} |\n", Cell(entry.id), Cell(entry.result),
                          entry.test ? Cell(entry.test->outcome.message) : "",
                          entry.test ? CitationIn(*entry.test) : "");
      --room;
      --left_out;
    }
    const TestResult* const first = cause.entries.front().test;
    if (first && !first->replay.empty()) text += "\nReplay: " + CodeCell(first->replay) + "\n";
    text += "\n";
  }
  return left_out == 0 ? text : fmt::format("{}report.html has {} more.\n\n", text, left_out);
}

std::string KnownText(const Group& group) {
  std::string text =
      "<details><summary>Known, by cause</summary>\n\n| Cause | Results | Such as "
      "|\n|---|---|---|\n";
  for (const Cause& cause : group.causes | std::views::take(kMostRows)) {
    text += fmt::format("| {} | {} | {} |\n", Cell(cause.name), Verdicts(cause),
                        CodeCell(cause.entries.front().id));
  }
  return text + "\n</details>\n\n";
}

std::string FactsTable(const Facts& facts) {
  if (facts.empty()) return "";
  std::string text = "<details><summary>What ran</summary>\n\n| Part | Build |\n|---|---|\n";
  for (const auto& [name, fact] : facts)
    text += fmt::format("| {} | {} |\n", CodeCell(name), CodeCell(fact));
  return text + "\n</details>\n";
}

}  // namespace

std::string ToMarkdown(const Report& report) {
  const std::vector<Group> groups = GroupsOf(report);
  std::string text =
      fmt::format("## ibconform: {}\n\n**{}**\n\n{}; seed {}.\n\n", Cell(report.target),
                  VerdictOf(report, groups), Cell(Totals(report)), report.seed);
  if (const std::string objection = report.Objection(); !objection.empty())
    text += fmt::format("**The run is incomplete:** {}\n\n", Cell(objection));
  if (const std::string advice = ProfileAdvice(report); !advice.empty())
    text += Plain(advice) + "\n\n";
  size_t room = kMostRows;
  for (const Group& group : groups)
    text += group.is_known ? KnownText(group) : NewsText(group, room);
  return text + FactsTable(report.facts);
}

}  // namespace ibconform::report
