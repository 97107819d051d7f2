// The model reads like the tests: it sees the specification's tables without qualifiers.
#pragma once

#include "conformance/fabric/fabric.h"
#include "conformance/spec/layouts.h"

namespace ibconform::model {
using namespace ibconform::spec;  // NOLINT(google-build-using-namespace)
using fabric::Node;
using fabric::Port;
}  // namespace ibconform::model
