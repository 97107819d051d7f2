// The requirements, their tests, and those without one.
#pragma once

#include <string>

namespace ibconform::report {

std::string CatalogueAsText();
std::string CatalogueAsJson();

}  // namespace ibconform::report
