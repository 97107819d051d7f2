// A rule and a test of a vendor's own. Both ids start with "vendor", which ibconform never uses.
#include "conformance/harness/conformance.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {
namespace {

req::Rule kDescriptionsAreKept = req::Define({
    .id = "vendor.descriptions-are-kept",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "The SA gives a node's description byte for byte, also if it is not ASCII.",
    .basis = Basis::kInferred,
    .evidence = "Our own management tools depend on it.",
});

CONFORMANCE_TEST(vendor_nodes, description_in_utf8, Verifies(kDescriptionsAreKept),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  const std::string description = "Gestell 7, Knoten Ü";
  fabric::Topology topology = TwoSwitches(2);
  topology.nodes[2].description = description;
  const Subnet& subnet = test.Start({.topology = topology});

  const Record query =
      Record(node_record::kLayout).With(node_record::kLid, subnet.port(description).lid());
  const Records nodes = TableOf(test.host(0).sa(), query);

  if (!ExpectEqual("the node has one record", nodes.size(), 1)) return;
  ExpectThat("its description is unchanged", nodes[0].GetText(node_record::kDescription),
             Eq(description));
}

}  // namespace
}  // namespace ibconform::suites
