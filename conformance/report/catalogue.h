// The requirements, their tests, and those without one.
#pragma once

#include <string>

#include "conformance/spec/requirement.h"

namespace ibconform::report {

// Whether the rule has no test of its own because every test judges it.
bool IsWatched(const spec::Requirement& rule);

std::string CatalogueAsText();
std::string CatalogueAsJson();

}  // namespace ibconform::report
