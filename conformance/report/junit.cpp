// junit.xml, within the schema junit-10.xsd of Jenkins's xUnit plug-in. It has a failure or an
// error if, and only if, the run is no success.
#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <map>
#include <sstream>

#include "conformance/report/report.h"
#include "conformance/report/text.h"

namespace ibconform::report {
namespace {

struct JunitCase {
  std::string id;
  std::string element{};  // "failure", "error" or "skipped". Empty for a pass.
  std::string type{};
  std::string message{};
  std::string text{};
  double seconds = 0;
};

// JUnit has no warning, so a test that warns passes, with its text as output. Nor has it an
// expected failure, which by custom is skipped.
JunitCase CaseOf(const Report& report, const TestResult& test) {
  const Verdict verdict = test.outcome.verdict;
  JunitCase junit{.id = test.id,
                  .type = std::string(NameOf(verdict)),
                  .message = test.outcome.message,
                  .text = Explain(test, ""),
                  .seconds = test.seconds};
  if (report.IsHeldAgainstIt(test)) {
    const bool is_error = verdict == Verdict::kInconclusive || verdict == Verdict::kError;
    junit.element = is_error ? "error" : "failure";
  } else if (verdict != Verdict::kPass && verdict != Verdict::kWarn) {
    junit.element = "skipped";
    if (verdict != Verdict::kNotApplicable) junit.message.insert(0, "known to the baseline: ");
  } else if (verdict == Verdict::kPass && test.outcome.notes.empty()) {
    junit.text.clear();
  }
  if (const Change* change = report.ChangeOf(test)) {
    junit.message = change->what + (junit.message.empty() ? "" : ": ") + junit.message;
    junit.text.insert(0, Printable(change->what) + "\n");  // GitLab shows only the text.
  }
  return junit;
}

// What is wrong with the run, and with no test of it, needs a case too.
std::vector<JunitCase> CasesOf(const Report& report) {
  std::vector<JunitCase> cases;
  for (const TestResult& test : report.tests) cases.push_back(CaseOf(report, test));
  for (const Change& change : report.changes.value_or(std::vector<Change>())) {
    if (std::ranges::count(report.tests, change.id, &TestResult::id) == 0)
      cases.push_back({change.id, "failure", "baseline", change.what, change.what});
  }
  if (const std::string objection = report.Objection(); !objection.empty())
    cases.push_back({"ibconform.run", "error", "run", objection, Printable(objection)});
  return cases;
}

void AddCase(pugi::xml_node suite, const JunitCase& junit) {
  const size_t dot = junit.id.rfind('.');
  pugi::xml_node node = suite.append_child("testcase");
  node.append_attribute("classname") = Printable(junit.id.substr(0, dot)).c_str();
  node.append_attribute("name") = Printable(junit.id.substr(dot + 1)).c_str();
  node.append_attribute("time") = fmt::format("{:.3f}", junit.seconds).c_str();
  if (!junit.element.empty()) {
    pugi::xml_node reason = node.append_child(junit.element.c_str());
    reason.append_attribute("type") = junit.type.c_str();
    reason.append_attribute("message") = Printable(junit.message).c_str();
    reason.text() = junit.text.c_str();
  } else if (!junit.text.empty()) {
    node.append_child("system-out").text() = junit.text.c_str();
  }
}

void AddTotals(pugi::xml_node node, const std::vector<JunitCase>& cases) {
  node.append_attribute("tests") = cases.size();
  node.append_attribute("failures") = std::ranges::count(cases, "failure", &JunitCase::element);
  node.append_attribute("errors") = std::ranges::count(cases, "error", &JunitCase::element);
}

}  // namespace

std::string ToJunit(const Report& report) {
  const std::vector<JunitCase> all = CasesOf(report);
  std::map<std::string, std::vector<JunitCase>> areas;
  for (const JunitCase& junit : all) areas[junit.id.substr(0, junit.id.find('.'))].push_back(junit);

  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  root.append_attribute("name") = Printable("ibconform " + report.target).c_str();
  AddTotals(root, all);
  for (const auto& [name, cases] : areas) {
    pugi::xml_node suite = root.append_child("testsuite");
    suite.append_attribute("name") = Printable(name).c_str();
    AddTotals(suite, cases);
    suite.append_attribute("skipped") = std::ranges::count(cases, "skipped", &JunitCase::element);
    for (const JunitCase& junit : cases) AddCase(suite, junit);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ibconform::report
