// Correct stacks that are unlike ours: the reference, behind a wrapper that uses a freedom which
// the rules leave. No test may fail one.
#pragma once

#include <span>

#include "conformance/targets/parts.h"

namespace ibconform::targets {

class Wrapper;

struct Variant {
  std::string_view name;
  std::string_view meaning;
  // Either may be missing: what stands between each SM and its access layer, and what meddles with
  // the fabric for the length of a test.
  std::function<std::unique_ptr<Wrapper>(fabric::Fabric&, harness::SmSettings&)> wrap{};
  std::function<void(fabric::Fabric&)> meddle{};
  bool changes_hosts = false;  // If so, they are under test too.
};

std::span<const Variant> AllVariants();
// Throws std::runtime_error, which lists the variants, if there is none of this name.
const Variant& VariantNamed(std::string_view name);

std::unique_ptr<SmProvider> VariantSms(const Variant& variant);

}  // namespace ibconform::targets
