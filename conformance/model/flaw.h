// What the model finds wrong. It is for the caller to make a failed check of it.
#pragma once

#include <source_location>
#include <string>
#include <vector>

#include "conformance/spec/requirement.h"

namespace ibconform::model {

// What should have held. Its name becomes the check's, which baselines store.
struct Claim {
  using Where = std::source_location;
  Claim(const char* text, Where place = Where::current()) : name(text), where(place) {}
  Claim(const spec::Requirement& rule, std::string text, Where place = Where::current())
      : requirement(&rule), name(std::move(text)), where(place) {}

  const spec::Requirement* requirement = nullptr;  // Null for the test's first.
  std::string name;
  Where where;
};

struct Flaw {
  Claim claim;
  std::string detail;
};
using Flaws = std::vector<Flaw>;

}  // namespace ibconform::model
