// Makes the model of the page, as XML. page.xsl has the page itself.
#include "conformance/report/html.h"

#include <fmt/format.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <pugixml.hpp>

#include <algorithm>
#include <memory>
#include <sstream>

#include "conformance/report/catalogue.h"
#include "conformance/report/overview.h"
#include "conformance/report/text.h"

namespace ibconform::report {
namespace {

constexpr std::string_view kTemplate =
#include "page.xsl.inc"
    ;

// So many results are open when the page loads.
constexpr size_t kOpenEntries = 3;

// By spec::Role.
constexpr std::array kTopics{"Management datagrams, and their transport",
                             "A device's subnet management agent",
                             "Performance counters",
                             "The subnet manager",
                             "The subnet administrator",
                             "Connection management",
                             "The transport",
                             "The verbs",
                             "Driving an InfiniHost",
                             "IP over InfiniBand",
                             "Rules that this version does not have"};
static_assert(kTopics.size() == static_cast<size_t>(spec::Role::kIpoib) + 2);

using Attributes = std::initializer_list<std::pair<const char*, std::string_view>>;

// An empty attribute is left out.
pugi::xml_node Element(pugi::xml_node parent, const char* name, Attributes attributes,
                       std::string_view text = "") {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes) {
    if (!value.empty()) element.append_attribute(key) = Printable(value).c_str();
  }
  if (!text.empty()) element.text() = Printable(text).c_str();
  return element;
}

void AddExchange(pugi::xml_node entry, const std::vector<harness::Step>& steps) {
  const pugi::xml_node exchange = Element(entry, "exchange", {});
  std::map<std::string, std::string> lanes;
  const auto lane_of = [&](const std::string& name) {
    const auto [lane, is_new] = lanes.emplace(name, std::to_string(lanes.size()));
    if (is_new) Element(exchange, "lane", {}, name);
    return lane->second;
  };
  for (const auto& [seconds, from, to, what] : steps) {
    Element(
        exchange, "step",
        {{"seconds", fmt::format("{:.6f}", seconds)}, {"from", lane_of(from)}, {"to", lane_of(to)}},
        what);
  }
}

void AddDetails(pugi::xml_node entry, const TestResult& test, const std::string& folder) {
  const harness::Outcome& outcome = test.outcome;
  if (!FindingsSayAll(outcome)) Element(entry, "message", {}, outcome.message);
  for (const harness::Finding& finding : outcome.findings) {
    const pugi::xml_node found = Element(
        entry, "finding",
        {{"check", finding.check}, {"rule", finding.requirement}, {"source", finding.source}});
    for (const auto& [field, expected, actual] : finding.differences)
      Element(found, "difference", {{"field", field}, {"expected", expected}, {"actual", actual}});
  }
  for (const std::string& note : outcome.notes) Element(entry, "note", {}, note);
  if (!outcome.exchange.empty()) AddExchange(entry, outcome.exchange);
  if (!test.capture.empty()) Element(entry, "capture", {}, folder + test.capture);
  if (!test.replay.empty()) Element(entry, "replay", {}, test.replay);
}

void AddGroups(pugi::xml_node run, const std::vector<Group>& groups, const std::string& folder) {
  size_t open = 0;
  for (const Group& group : groups) {
    const pugi::xml_node heading = Element(run, "group", {{"heading", group.heading}});
    for (const Cause& cause : group.causes) {
      const pugi::xml_node named = Element(heading, "cause", {{"name", cause.name}});
      for (const Entry& entry : cause.entries) {
        const bool is_open =
            !group.is_known && &entry == cause.entries.data() && ++open <= kOpenEntries;
        const pugi::xml_node node =
            Element(named, "entry",
                    {{"id", entry.id},
                     {"result", entry.result},
                     {"verdict", entry.test ? NameOf(entry.test->outcome.verdict) : "absent"},
                     {"open", is_open ? "yes" : ""}});
        if (entry.test) AddDetails(node, *entry.test, folder);
      }
    }
  }
}

void AddRun(pugi::xml_node page, const Column& column) {
  const Report& report = *column.report;
  const std::vector<Group> groups = GroupsOf(report);
  const pugi::xml_node run = Element(page, "run",
                                     {{"target", report.target},
                                      {"colour", report.Succeeds() ? "green" : "red"},
                                      {"verdict", VerdictOf(report, groups)},
                                      {"totals", Totals(report)},
                                      {"seed", std::to_string(report.seed)},
                                      {"objection", report.Objection()},
                                      {"advice", ProfileAdvice(report)}});
  AddGroups(run, groups, column.folder);
  for (const auto& [name, fact] : report.facts) Element(run, "fact", {{"name", name}}, fact);
  std::map<std::string, std::map<Verdict, size_t>> areas;
  for (const TestResult& test : report.tests)
    ++areas[test.id.substr(0, test.id.find('.'))][test.outcome.verdict];
  for (auto& [name, counts] : areas) {
    const pugi::xml_node area = Element(run, "area", {{"name", name}});
    for (const Verdict verdict : harness::kAllVerdicts)
      Element(area, "count", {{"of", NameOf(verdict)}}, std::to_string(counts[verdict]));
  }
}

// The page's filters show an element by the kinds of result that are in it, however deep.
void MarkAsHaving(pugi::xml_node node, std::string_view kind) {
  const std::string mark = fmt::format(" has-{}", kind);
  for (; node.name() != std::string_view("page"); node = node.parent()) {
    pugi::xml_attribute marks = node.attribute("has");
    if (!marks) marks = node.append_attribute("has");
    if (std::string_view(marks.value()).find(mark) == std::string_view::npos)
      marks = (marks.value() + mark).c_str();
  }
}

// A test's result in each column, or null where it did not run.
using RowsById = std::map<std::string, std::vector<const TestResult*>>;

// A test stands under the first rule that it verifies.
std::map<std::string, RowsById, std::less<>> RowsByRule(std::span<const Column> columns) {
  std::map<std::string, RowsById, std::less<>> rules;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const TestResult& test : columns[i].report->tests) {
      auto& row = rules[test.requirements.empty() ? "" : test.requirements[0]][test.id];
      row.resize(columns.size());
      row[i] = &test;
    }
  }
  return rules;
}

void AddRows(pugi::xml_node rule, const RowsById& rows, std::span<const Column> columns) {
  for (const auto& [id, results] : rows) {
    const pugi::xml_node row = Element(rule, "row", {{"id", id}});
    for (size_t i = 0; i < results.size(); ++i) {
      const TestResult* const test = results[i];
      Element(row, "cell", {}, test ? NameOf(test->outcome.verdict) : "absent");
      if (test) MarkAsHaving(row, NameOf(test->outcome.verdict));
      if (!test || NeedsAttention(test->outcome.verdict)) continue;  // The groups tell of that.
      if (!test->outcome.message.empty()) Element(row, "remark", {}, test->outcome.message);
      for (const std::string& note : test->outcome.notes) Element(row, "remark", {}, note);
      if (!test->capture.empty()) Element(row, "capture", {}, columns[i].folder + test->capture);
    }
  }
}

// The rules that some test has given a verdict on, also as its second rule.
std::set<std::string_view> JudgedRules(std::span<const Column> columns) {
  std::set<std::string_view> rules;
  for (const Column& column : columns) {
    for (const TestResult& test : column.report->tests) {
      const Verdict verdict = test.outcome.verdict;
      if (verdict == Verdict::kPass || verdict == Verdict::kFail || verdict == Verdict::kWarn)
        rules.insert(test.requirements.begin(), test.requirements.end());
    }
  }
  return rules;
}

void AddRules(pugi::xml_node page, std::span<const Column> columns) {
  std::vector<pugi::xml_node> topics;
  for (const char* title : kTopics) topics.push_back(Element(page, "topic", {{"title", title}}));
  auto rows = RowsByRule(columns);
  const std::set<std::string_view> judged = JudgedRules(columns);
  for (const spec::Requirement* rule : spec::Catalogue()) {
    const pugi::xml_node node = Element(topics[static_cast<size_t>(rule->role)], "rule",
                                        {{"id", rule->id},
                                         {"text", rule->text},
                                         {"citation", Citation(*rule)},
                                         {"judged", judged.contains(rule->id) ? "yes" : ""}});
    std::istringstream evidence(EvidenceOf(*rule));
    for (std::string line; std::getline(evidence, line);) Element(node, "source", {}, line);
    if (const auto own = rows.find(rule->id); own != rows.end()) {
      AddRows(node, rows.extract(own).mapped(), columns);
    } else if (!rule->untested.empty()) {
      const char* const kind = IsWatched(*rule) ? "watched" : "untested";
      MarkAsHaving(Element(node, "untested", {{"kind", kind}}, rule->untested), kind);
    }
  }
  for (const auto& [id, of_another_version] : rows)
    AddRows(Element(topics.back(), "rule", {{"id", id}}), of_another_version, columns);
}

xmlDoc* XmlIn(std::string_view text) {
  return xmlReadMemory(text.data(), static_cast<int>(text.size()), nullptr, "UTF-8",
                       XML_PARSE_HUGE);
}

std::string Rendered(const std::string& model) {
  using Document = std::unique_ptr<xmlDoc, void (*)(xmlDoc*)>;
  const std::unique_ptr<xsltStylesheet, void (*)(xsltStylesheet*)> page(
      xsltParseStylesheetDoc(XmlIn(kTemplate)), xsltFreeStylesheet);
  const Document input(XmlIn(model), xmlFreeDoc);
  const Document output(xsltApplyStylesheet(page.get(), input.get(), nullptr), xmlFreeDoc);
  xmlChar* text = nullptr;
  int size = 0;
  if (!output || xsltSaveResultToString(&text, &size, output.get(), page.get()) < 0)
    throw std::runtime_error("the page cannot be made");
  const std::unique_ptr<xmlChar, xmlFreeFunc> owner(text, xmlFree);
  return {text, text + size};
}

}  // namespace

std::string ToHtml(std::span<const Column> columns) {
  pugi::xml_document document;
  const pugi::xml_node page = document.append_child("page");
  for (const Verdict verdict : harness::kAllVerdicts) Element(page, "kind", {}, NameOf(verdict));
  for (const char* kind : {"watched", "untested"}) Element(page, "kind", {}, kind);
  for (const Column& column : columns) AddRun(page, column);
  AddRules(page, columns);
  std::ostringstream model;
  document.save(model, "", pugi::format_raw);
  return Rendered(model.str());
}

}  // namespace ibconform::report
