#include "conformance/report/markup.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conformance/report/text.h"

namespace ibconform::report {
namespace {

constexpr size_t kLaneWidth = 250;
constexpr size_t kStepHeight = 26;
constexpr size_t kMargin = 150;

// `last_rule` is the one that the reader has just been shown.
std::string FindingMarkup(const harness::Finding& finding, std::string& last_rule) {
  const bool is_new = std::exchange(last_rule, finding.requirement) != finding.requirement;
  const spec::Requirement* rule = is_new ? spec::FindRequirement(finding.requirement) : nullptr;
  std::string html = fmt::format("<h4>Did not hold: {}</h4>{}", Escaped(finding.check),
                                 rule ? RuleMarkup(*rule) : "");
  if (!finding.differences.empty())
    html += "<table class=fields><tr><th>Field<th>Expected<th>Actual";
  for (const auto& [field, expected, actual] : finding.differences) {
    html +=
        fmt::format("<tr><td>{}<td>{}<td>{}", Escaped(field), Escaped(expected), Escaped(actual));
  }
  return fmt::format("{}{}<p class=quiet>{}</p>", html,
                     finding.differences.empty() ? "" : "</table>", Escaped(finding.source));
}

std::string SequenceDiagram(const std::vector<harness::Step>& steps) {
  std::vector<std::string> lanes;
  const auto x_of = [&](const std::string& name) {
    if (std::ranges::find(lanes, name) == lanes.end()) lanes.push_back(name);
    return kMargin + kLaneWidth * (std::ranges::find(lanes, name) - lanes.begin());
  };
  std::string drawing;
  size_t y = kStepHeight;
  for (const auto& [seconds, from, to, what] : steps) {
    const size_t start = x_of(from);
    const size_t end = x_of(to);
    y += kStepHeight;
    drawing += fmt::format(
        R"(<text x=0 y={0} class=time>{1:.6f}</text><path d="M{2} {0}H{3}m{4} -4L{3} {0}l{4} 4"/><text x={5} y={6}>{7}</text>)",
        y, seconds, start, end, end > start ? -8 : 8, std::min(start, end) + 10, y - 5,
        Escaped(what));
  }
  for (const std::string& name : lanes) {
    drawing +=
        fmt::format(R"(<text x={0} y=14 class=lane>{1}</text><path class=life d="M{0} 20V{2}"/>)",
                    x_of(name), Escaped(name), y + 10);
  }
  return fmt::format(
      "<div class=wide><svg width={} height={} role=img aria-label=Packets>{}</svg></div>",
      2 * kMargin + kLaneWidth * lanes.size(), y + 12, drawing);
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string html;
  for (const char c : Printable(text)) {
    html += std::string_view("<>&\"").find(c) == std::string_view::npos
                ? std::string(1, c)
                : fmt::format("&#{};", static_cast<int>(c));
  }
  return html;
}

std::string RuleMarkup(const spec::Requirement& rule) {
  return fmt::format("<p>{} <span class=quiet><code>{}</code> ({}). Evidence: {}</span></p>",
                     Escaped(rule.text), Escaped(rule.id), Escaped(Citation(rule)),
                     Escaped(EvidenceOf(rule)));
}

std::string DetailsMarkup(const TestResult& test, const std::string& folder) {
  const harness::Outcome& outcome = test.outcome;
  std::string html;
  const bool findings_say_all =
      outcome.verdict == Verdict::kFail || outcome.verdict == Verdict::kWarn;
  if (!outcome.message.empty() && (outcome.findings.empty() || !findings_say_all))
    html += fmt::format("<p>{}</p>", Escaped(outcome.message));
  std::string last_rule = test.requirements.empty() ? "" : test.requirements[0];
  for (const harness::Finding& finding : outcome.findings)
    html += FindingMarkup(finding, last_rule);
  for (const std::string& note : outcome.notes)
    html += fmt::format("<p>Note: {}</p>", Escaped(note));
  if (!outcome.exchange.empty()) html += SequenceDiagram(outcome.exchange);
  // The "./" keeps a path from a foreign report from being read as a script's address.
  if (!test.capture.empty())
    html +=
        fmt::format(R"(<p>Capture: <a href="./{0}">{0}</a></p>)", Escaped(folder + test.capture));
  if (!test.replay.empty())
    html += fmt::format("<p>Replay: <code>{}</code></p>", Escaped(test.replay));
  return html;
}

}  // namespace ibconform::report
