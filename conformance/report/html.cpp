#include "conformance/report/html.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "conformance/report/catalogue.h"
#include "conformance/report/markup.h"
#include "conformance/report/text.h"

namespace ibconform::report {
namespace {

constexpr const char* kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em; color: #1c2128 }
h2 { border-bottom: 1px solid #d0d7de; margin-top: 1.6em } h4 { margin: .8em 0 0 } p { margin: .4em 0 }
table { border-collapse: collapse; margin: .5em 0 } th, td { border: 1px solid #d0d7de; padding: .15em .7em; text-align: left }
.fields td { font-family: monospace; white-space: pre-wrap; overflow-wrap: anywhere }
.quiet { color: #59636e; font-size: 90% } .wide { overflow-x: auto } .rule { margin: 1em 0 } label { margin-right: 1em }
.test { margin: .15em 0 .15em 1.5em } div.test { padding-left: 1.06em } summary { cursor: pointer }
.body { border-left: 3px solid #d0d7de; margin: .4em 0 1em .3em; padding-left: 1em }
b { display: inline-block; width: 8.5em; margin-right: .5em; border-radius: 3px; text-align: center; font-size: 85%; background: #eaeef2 }
b.pass { background: #d3f3dc } b.fail { background: #c62828; color: white } b.warn { background: #ffe08a }
b.inconclusive, b.error { background: #6f42c1; color: white }
svg { font: 12px monospace } svg path { stroke: #1c2128; fill: none } svg .life { stroke: #d0d7de }
svg .lane { text-anchor: middle; font-weight: bold } svg .time { fill: #59636e }
main .test, main .rule, main section { display: none }
)";

// A test's result in each column, or null where it did not run.
using Row = std::vector<const TestResult*>;
using RowsById = std::map<std::string, Row>;

// Sections are in numerical order, and those rules that name none come last.
struct SectionOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.empty() != b.empty() ? b.empty() : strverscmp(a.c_str(), b.c_str()) < 0;
  }
};

std::string Filters() {
  std::vector<std::string_view> kinds;
  for (const Verdict verdict : harness::kAllVerdicts) kinds.push_back(NameOf(verdict));
  kinds.insert(kinds.end(), {"watched", "untested"});
  std::string html = "<p>Show: ";
  std::string style;
  for (const std::string_view kind : kinds) {
    html += fmt::format("<label><input type=checkbox id={0} checked> {0}</label>", kind);
    style += fmt::format(
        "body:has(#{0}:checked) main :is(.test, .rule, section):has(b.{0}) {{ display: block }}\n",
        kind);
  }
  return fmt::format("{}</p><style>{}</style>", html, style);
}

std::string TotalsTable(const Report& report) {
  std::map<std::string, std::map<Verdict, size_t>> areas;
  for (const TestResult& test : report.tests)
    ++areas[test.id.substr(0, test.id.find('.'))][test.outcome.verdict];
  std::string html = fmt::format("<h2>{}</h2><p>{}; seed {}.</p>", Escaped(report.target),
                                 Totals(report), report.seed);
  for (const auto& [name, fact] : report.facts)
    html += fmt::format("<div>{}: {}</div>", Escaped(name), Escaped(fact));
  if (const std::string objection = report.Objection(); !objection.empty())
    html += fmt::format("<p><b class=error>stopped</b>{}</p>", Escaped(objection));
  if (const std::string advice = ProfileAdvice(report); !advice.empty())
    html += fmt::format("<p>{}</p>", Escaped(advice));
  html += "<table><tr><th>Area";
  for (const Verdict verdict : harness::kAllVerdicts)
    html += fmt::format("<th>{}", NameOf(verdict));
  for (auto& [area, counts] : areas) {
    html += "<tr><td>" + Escaped(area);
    for (const Verdict verdict : harness::kAllVerdicts)
      html += counts[verdict] ? fmt::format("<td>{}", counts[verdict]) : "<td>";
  }
  return html + "</table>";
}

std::string RowMarkup(const std::string& id, const Row& row, std::span<const Column> columns) {
  std::string line;
  std::string details;
  for (size_t i = 0; i < row.size(); ++i) {
    const std::string target = Escaped(columns[i].report->target);
    line += row[i] ? fmt::format(R"(<b class={0} title="{1}">{0}</b>)",
                                 NameOf(row[i]->outcome.verdict), target)
                   : "<b>not run</b>";
    const std::string own = row[i] ? DetailsMarkup(*row[i], columns[i].folder) : "";
    details += own.empty() || row.size() == 1 ? own : fmt::format("<h3>{}</h3>{}", target, own);
  }
  line += fmt::format("<code>{}</code>", Escaped(id));
  if (details.empty()) return fmt::format("<div class=test>{}</div>\n", line);
  return fmt::format(
      "<details class=test><summary>{}</summary><div class=body>{}</div></details>\n", line,
      details);
}

// A test stands under the first rule that it verifies.
std::map<std::string, RowsById> RowsByRule(std::span<const Column> columns) {
  std::map<std::string, RowsById> rules;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const TestResult& test : columns[i].report->tests) {
      Row& row = rules[test.requirements.empty() ? "" : test.requirements[0]][test.id];
      row.resize(columns.size());
      row[i] = &test;
    }
  }
  return rules;
}

std::string HeadingOf(const std::string& section) {
  if (section.empty()) return "Rules with no known section";
  return Escaped(section.starts_with("RFC") ? section : "Section " + section);
}

std::string Sections(std::span<const Column> columns) {
  std::map<std::string, std::string, SectionOrder> sections;
  const std::map<std::string, RowsById> judged = RowsByRule(columns);
  for (const auto& [id, rows] : judged) {
    const spec::Requirement* rule = spec::FindRequirement(id);
    std::string& html = sections[rule ? std::string(rule->section) : ""];
    html += "<div class=rule>" +
            (rule ? RuleMarkup(*rule) : fmt::format("<p><code>{}</code></p>", Escaped(id)));
    for (const auto& [test, row] : rows) html += RowMarkup(test, row, columns);
    html += "</div>";
  }
  for (const spec::Requirement* rule : spec::Catalogue()) {
    if (rule->untested.empty() || judged.contains(std::string(rule->id))) continue;
    sections[std::string(rule->section)] += fmt::format(
        "<div class=rule>{0}<div class=test><b class={1}>{1}</b>{2}</div></div>\n",
        RuleMarkup(*rule), IsWatched(*rule) ? "watched" : "untested", Escaped(rule->untested));
  }
  std::string html;
  for (const auto& [section, rules] : sections) {
    html += fmt::format("<section><h2>{}</h2>{}</section>\n", HeadingOf(section), rules);
  }
  return html;
}

}  // namespace

std::string ToHtml(std::span<const Column> columns) {
  std::string totals;
  std::vector<std::string> targets;
  for (const Column& column : columns) {
    totals += TotalsTable(*column.report);
    targets.push_back(Escaped(column.report->target));
  }
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
      "content=\"width=device-width\">"
      "<title>ibconform: {0}</title><style>{1}</style><h1>ibconform report</h1>"
      "<p class=quiet>Sections are those of IBA volume 1. This is no IBTA certification.</p>\n"
      "{2}<h2>Tests</h2><p>Verdicts, from the left: {0}.</p>{3}\n<main>{4}</main></html>\n",
      fmt::join(targets, ", "), kStyle, totals, Filters(), Sections(columns));
}

}  // namespace ibconform::report
