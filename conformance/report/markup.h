// The parts of the HTML report that explain one result.
#pragma once

#include <string>

#include "conformance/report/report.h"
#include "conformance/spec/requirement.h"

namespace ibconform::report {

// Safe inside an element, and inside an attribute in double quotes.
std::string Escaped(std::string_view text);

std::string RuleMarkup(const spec::Requirement& rule);

// The findings, notes, exchange, capture and replay command. Empty if there is nothing to tell.
std::string DetailsMarkup(const TestResult& test, const std::string& folder);

}  // namespace ibconform::report
