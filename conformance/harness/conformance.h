// All that a conformance test needs. docs/writing-tests.md has an example.
#pragma once

#include "conformance/harness/checks.h"
#include "conformance/harness/registry.h"
#include "conformance/harness/sa_client.h"
#include "conformance/harness/scenario.h"
#include "conformance/harness/smp_client.h"
#include "conformance/spec/layouts.h"

// Tests read best without qualifiers, so their namespace sees the tables and the matchers.
// NOLINTBEGIN(google-build-using-namespace)
namespace ibconform::suites {
using namespace ibconform::harness;
using namespace ibconform::spec;
using fabric::Fabric;
using fabric::Node;
using fabric::Port;
using testing::AllOf, testing::AnyOf, testing::Contains, testing::Each, testing::ElementsAre,
    testing::Eq, testing::Ge, testing::Gt, testing::IsEmpty, testing::Le, testing::Lt, testing::Ne,
    testing::Not, testing::SizeIs, testing::UnorderedElementsAre,
    testing::UnorderedElementsAreArray;
}  // namespace ibconform::suites
// NOLINTEND(google-build-using-namespace)
