#include <pugixml.hpp>

#include <map>
#include <sstream>

#include "conformance/cli/report/report.h"
#include "conformance/cli/report/text.h"

namespace ibconform::report {
namespace {

// JUnit has no warning, so a test that warns passes, with its text as output.
const char* ElementFor(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFail:
      return "failure";
    case Verdict::kNotApplicable:
      return "skipped";
    case Verdict::kInconclusive:
    case Verdict::kError:
      return "error";
    default:
      return nullptr;
  }
}

void AddCase(pugi::xml_node suite, const TestResult& test) {
  const size_t dot = test.id.rfind('.');
  pugi::xml_node node = suite.append_child("testcase");
  node.append_attribute("classname") = Printable(test.id.substr(0, dot)).c_str();
  node.append_attribute("name") = Printable(test.id.substr(dot + 1)).c_str();
  node.append_attribute("time").set_value(test.seconds, 4);
  if (const char* element = ElementFor(test.outcome.verdict)) {
    pugi::xml_node reason = node.append_child(element);
    reason.append_attribute("type") = std::string(NameOf(test.outcome.verdict)).c_str();
    reason.append_attribute("message") = Printable(test.outcome.message).c_str();
    reason.text() = Explain(test, "").c_str();
  } else if (test.outcome.verdict == Verdict::kWarn || !test.outcome.notes.empty()) {
    node.append_child("system-out").text() = Explain(test, "").c_str();
  }
}

void AddTotals(pugi::xml_node node, const Report& report) {
  node.append_attribute("tests") = report.tests.size();
  node.append_attribute("failures") = report.Count(Verdict::kFail);
  node.append_attribute("errors") =
      report.Count(Verdict::kInconclusive) + report.Count(Verdict::kError);
  node.append_attribute("skipped") = report.Count(Verdict::kNotApplicable);
}

}  // namespace

std::string ToJunit(const Report& report) {
  std::map<std::string, Report> areas;
  for (const TestResult& test : report.tests)
    areas[test.id.substr(0, test.id.find('.'))].tests.push_back(test);

  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  root.append_attribute("name") = Printable("ibconform " + report.target).c_str();
  AddTotals(root, report);
  for (const auto& [name, area] : areas) {
    pugi::xml_node suite = root.append_child("testsuite");
    suite.append_attribute("name") = Printable(name).c_str();
    AddTotals(suite, area);
    for (const TestResult& test : area.tests) AddCase(suite, test);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ibconform::report
