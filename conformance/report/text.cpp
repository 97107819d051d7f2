#include "conformance/report/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <locale>
#include <ranges>

namespace ibconform::report {
namespace {

constexpr size_t kStepsInText = 6;
// More would push the verdict off the screen.
constexpr size_t kEntriesOfACauseInText = 20;
constexpr size_t kFactsOfAKindInText = 3;

std::string Line(std::string_view label, std::string_view text) {
  std::string line = fmt::format("  {:<10}", label);
  for (const char c : text) line += c == '\n' ? "\n            " : std::string(1, c);
  return line + "\n";
}

std::string RuleText(std::string_view id) {
  const spec::Requirement* rule = spec::FindRequirement(id);
  if (!rule) return Line("rule", id);
  return Line("rule", fmt::format("{} ({})\n{}", id, Citation(*rule), rule->text)) +
         Line("evidence", EvidenceOf(*rule));
}

std::string FindingText(const harness::Finding& finding) {
  std::string text =
      Line("check", finding.source.empty() ? finding.check
                                           : fmt::format("{} ({})", finding.check, finding.source));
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

// Facts of one kind, such as "library NAME", are only counted if they are many.
std::string FactsText(const Facts& facts) {
  std::map<std::string, Facts> kinds;
  for (const auto& fact : facts) kinds[fact.first.substr(0, fact.first.find(' '))].insert(fact);
  std::string text;
  std::vector<std::string> counts;
  for (const auto& [kind, members] : kinds) {
    if (members.size() > kFactsOfAKindInText) {
      counts.push_back(fmt::format("{} ({})", kind, members.size()));
      continue;
    }
    for (const auto& [name, fact] : members) text += fmt::format("{}: {}\n", name, fact);
  }
  if (counts.empty()) return text;
  return fmt::format("{}The reports of --out also name each {}.\n", text, fmt::join(counts, ", "));
}

std::string CountsText(const std::function<size_t(Verdict)>& count_of) {
  std::vector<std::string> parts;
  for (const Verdict verdict : harness::kAllVerdicts) {
    if (const size_t count = count_of(verdict))
      parts.push_back(fmt::format("{} {}", count, NameOf(verdict)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Of what is known, only the causes.
std::string GroupText(const Group& group) {
  std::string text = group.heading + ", by cause:\n";
  for (const Cause& cause : group.causes) {
    text +=
        fmt::format("  {} ({})\n", cause.name.substr(0, cause.name.find('\n')), Verdicts(cause));
    if (group.is_known) continue;
    for (const Entry& entry : cause.entries | std::views::take(kEntriesOfACauseInText))
      text += fmt::format("    {}: {}\n", entry.id, entry.result);
    if (cause.entries.size() > kEntriesOfACauseInText)
      text += fmt::format("    and {} more, which the reports of --out name\n",
                          cause.entries.size() - kEntriesOfACauseInText);
  }
  return text;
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

bool FindingsSayAll(const harness::Outcome& outcome) {
  return !outcome.findings.empty() &&
         (outcome.verdict == Verdict::kFail || outcome.verdict == Verdict::kWarn);
}

std::string Explain(const TestResult& test, const std::filesystem::path& folder) {
  const harness::Outcome& outcome = test.outcome;
  std::string text = fmt::format("{}: {}\n", NameOf(outcome.verdict), test.id);
  if (!FindingsSayAll(outcome) && !outcome.message.empty())
    text += Line("because", outcome.message);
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
  const std::string counts = CountsText(std::bind_front(&Report::Count, &report));
  return fmt::format("{} test{}{}{}", report.tests.size(), report.tests.size() == 1 ? "" : "s",
                     counts.empty() ? "" : ": ", counts);
}

std::string Verdicts(const Cause& cause) {
  const std::string counts = CountsText([&](Verdict verdict) {
    return std::ranges::count_if(cause.entries, [&](const Entry& entry) {
      return entry.test && entry.test->outcome.verdict == verdict;
    });
  });
  return counts.empty() ? std::to_string(cause.entries.size()) : counts;
}

std::string ProfileAdvice(const Report& report) {
  size_t lost = 0;
  std::set<std::string> entries;
  for (const TestResult& test : report.tests) {
    const std::optional<std::string> entry = WantedFromProfile(report, test);
    if (!entry) continue;
    ++lost;
    entries.insert(*entry);
  }
  if (lost == 0) return "";
  return fmt::format(
      "{} test{} did not run, since no profile tells how to give this SM: {}. To get {}, add these "
      "to a profile and give it with --profile FILE. The manual's profiles.md has the format.",
      lost, lost == 1 ? "" : "s", fmt::join(entries, ", "), lost == 1 ? "it" : "them");
}

std::string Summary(const Report& report, const std::string& headline) {
  const std::vector<Group> groups = GroupsOf(report);
  std::string text = fmt::format("{}\n{}\n", VerdictOf(report, groups), headline);
  for (const Group& group : groups) text += GroupText(group);
  if (const std::string advice = ProfileAdvice(report); !advice.empty()) text += advice + "\n";
  return Printable(text + FactsText(report.facts));
}

}  // namespace ibconform::report
