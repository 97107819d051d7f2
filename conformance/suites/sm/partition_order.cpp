// The order of the definitions in a partitions.conf does not change what each means.
#include "conformance/model/partitions.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sm_partition_file, made_up_key_is_not_one_stated_later,
                 Verifies(req::kPartitionFileSyntax), SmOnFabric()) {
  fabric::Topology topology = TwoSwitches(2);
  const auto member = [&](const char* host) {
    return std::to_string(PlanOf(topology, host).guid.value()) + "=full;\n";
  };
  const std::string file =
      "Default=0x7fff: ALL=full;\nunstated: " + member("host0") + "stated=0x1: " + member("host1");
  const Subnet& subnet = test.Start({topology, SmSettings().With(setting::kPartitions, file)});
  ExpectThat("the first host is not in the second's partition", model::KeysOf(subnet.port("host0")),
             Not(Contains(0x8001)));
}

CONFORMANCE_TEST(sm_partition_file, default_comes_last, Verifies(req::kPartitionFileSyntax),
                 SmOnFabric()) {
  const Subnet& subnet =
      test.Start({.settings = SmSettings().With(setting::kPartitions,
                                                "p=0x11: ALL=full;\nDefault=0x7fff: ALL=full;\n")});
  ExpectThat("a host has both keys", model::KeysOf(subnet.port("host0")),
             ElementsAre(0x8011, 0xFFFF));
}

CONFORMANCE_TEST(sm_partition_file, key_in_the_first_column, Verifies(req::kPartitionFileSyntax),
                 SmOnFabric()) {
  const Subnet& subnet =
      test.Start({.settings = SmSettings().With(setting::kPartitions,
                                                "=0x11: ALL=full;\nDefault=0x7fff: ALL=full;\n")});
  ExpectThat("a host has the key", model::KeysOf(subnet.port("host0")), Contains(0x8011));
}

}  // namespace
}  // namespace ibconform::suites
