#include "conformance/cli/report/text.h"

#include <fmt/format.h>

#include <locale>

namespace ibconform::report {
namespace {

constexpr size_t kStepsInText = 6;

std::string Line(std::string_view label, std::string_view text) {
  std::string line = fmt::format("  {:<10}", label);
  for (const char c : text) line += c == '\n' ? "\n            " : std::string(1, c);
  return line + "\n";
}

std::string RuleText(std::string_view id) {
  const spec::Requirement* rule = spec::FindRequirement(id);
  if (!rule) return Line("rule", id);
  return Line("rule", fmt::format("{} ({})\n{}", id, Citation(*rule), rule->text)) +
         Line("evidence", rule->evidence);
}

std::string FindingText(const harness::Finding& finding) {
  std::string text = Line("check", fmt::format("{} ({})", finding.check, finding.source));
  for (const auto& [field, expected, actual] : finding.differences) {
    const std::string name = field.empty() ? "" : field + " = ";
    if (!expected.empty()) text += Line("expected", name + expected);
    text += Line("actual", name + actual);
  }
  return text;
}

std::string ExchangeText(std::span<const harness::Step> steps) {
  std::vector<std::string> lines;
  for (const auto& [seconds, from, to, what] : steps.last(std::min(steps.size(), kStepsInText))) {
    lines.push_back(fmt::format("{:.6f} {} > {}: {}", seconds, from, to, what));
  }
  return lines.empty() ? "" : Line("packets", fmt::format("{}", fmt::join(lines, "\n")));
}

// The size of the character that the text starts with. Zero if that is no UTF-8, acts on a
// terminal, changes the direction of writing, or may not stand in XML.
size_t SizeIfHarmless(std::string_view text) {
  if (text[0] == '\n' || (text[0] >= ' ' && text[0] <= '~')) return 1;
  const auto* const start = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* end = start;
  char32_t code = 0;
  char32_t* unused = nullptr;
  std::mbstate_t state{};
  std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .in(state, start, start + text.size(), end, &code, &code + 1, unused);
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool harms = code < 0xA0 || within(0x2028, 0x202E) || within(0x2066, 0x2069) ||
                     within(0xD800, 0xDFFF) || within(0xFFFE, 0xFFFF);
  return harms ? 0 : end - start;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t size = SizeIfHarmless(text);
    safe +=
        size > 0 ? text.substr(0, size) : fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return safe;
}

std::string Citation(const spec::Requirement& requirement) {
  std::string text(NameOf(requirement.level));
  if (requirement.basis == spec::Basis::kInferred) text += ", inferred";
  for (const std::string_view part : {requirement.section, requirement.iba_ids}) {
    if (!part.empty()) text += fmt::format(", {}", part);
  }
  return text;
}

std::string Explain(const TestResult& test, const std::filesystem::path& folder) {
  const harness::Outcome& outcome = test.outcome;
  std::string text = fmt::format("{}: {}\n", NameOf(outcome.verdict), test.id);
  const bool findings_say_all = !outcome.findings.empty() && (outcome.verdict == Verdict::kFail ||
                                                              outcome.verdict == Verdict::kWarn);
  if (!findings_say_all && !outcome.message.empty()) text += Line("because", outcome.message);
  std::string_view last_rule;
  for (const harness::Finding& finding : outcome.findings) {
    if (finding.requirement != last_rule) text += RuleText(last_rule = finding.requirement);
    text += FindingText(finding);
  }
  for (const std::string& note : outcome.notes) text += Line("note", note);
  text += ExchangeText(outcome.exchange);
  if (!test.capture.empty()) text += Line("capture", (folder / test.capture).string());
  if (!test.replay.empty()) text += Line("replay", test.replay);
  return Printable(text);
}

std::string Totals(const Report& report) {
  std::vector<std::string> parts;
  for (const Verdict verdict : harness::kAllVerdicts) {
    if (const size_t count = report.Count(verdict))
      parts.push_back(fmt::format("{} {}", count, NameOf(verdict)));
  }
  return fmt::format("{} test{}{}{}", report.tests.size(), report.tests.size() == 1 ? "" : "s",
                     parts.empty() ? "" : ": ", fmt::join(parts, ", "));
}

std::string ChangesText(const Report& report, const std::optional<std::vector<Change>>& changes) {
  if (!changes) return "";
  if (changes->empty()) return report.stopped.empty() ? "Nothing differs from the baseline.\n" : "";
  std::string text = fmt::format("Differences from the baseline: {}\n", changes->size());
  for (const auto& [id, what] : *changes) text += fmt::format("  {}: {}\n", id, what);
  return Printable(text);
}

}  // namespace ibconform::report
