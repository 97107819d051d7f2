// Each way in which a QoS policy can name a query, in the syntax of OpenSM's qos-policy.conf.
#include <fmt/format.h>

#include "conformance/spec/requirements/policies.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kDefaultSl = 1;
constexpr unsigned kChosenSl = 3;
constexpr PKey kPolicyPartition{0x9234};

// What a query says besides its ends, and who those are.
struct PolicyQuery {
  const char* from = "host0";
  const char* to = "host2";
  std::optional<uint64_t> service{};
  std::optional<PKey> pkey{};
  std::optional<unsigned> qos_class{};
};

// In `text`, {0} is the port GUID of host1. Only it and host0 are in the partition Part1.
struct PolicyCase {
  std::string name;
  std::string text;
  std::vector<PolicyQuery> matched;
  std::vector<PolicyQuery> unmatched{PolicyQuery{}};
};

std::string Levels(std::string_view more = "") {
  return fmt::format(
      "qos-levels\nqos-level\nname: DEFAULT\nuse: the rest\nsl: {}\nend-qos-level\n"
      "qos-level # A comment.\nname: Chosen\nsl: {}\n{}end-qos-level\nend-qos-levels\n",
      kDefaultSl, kChosenSl, more);
}

std::string Rules(std::string_view criteria) {
  return fmt::format(
      "qos-match-rules\nqos-match-rule\nuse: a test\n{}\nqos-level-name: Chosen\n"
      "end-qos-match-rule\nend-qos-match-rules\n",
      criteria);
}

std::string ForGroup(std::string_view members, std::string_view criteria = "destination: Some") {
  return fmt::format(
             "port-groups\nport-group\nname: Some\nuse: a test\n{}\nend-port-group\n"
             "end-port-groups\n",
             members) +
         Levels() + Rules(criteria);
}

std::string ForUlp(std::string_view rule) {
  return fmt::format("qos-ulps\n{} : {}\ndefault : {}\nend-qos-ulps\n", rule, kChosenSl,
                     kDefaultSl);
}

std::vector<PolicyCase> PolicyCases() {
  const PolicyQuery to_it{.to = "host1"};
  const PolicyQuery from_it{.from = "host1"};
  const PolicyQuery in_partition{.to = "host1", .pkey = kPolicyPartition};
  const PolicyQuery in_default{.to = "host1", .pkey = kDefaultPKey};
  const auto service = [](uint64_t id) { return PolicyQuery{.service = id}; };
  return {
      {"guid_list", ForGroup("port-guid: 0x5, 0x10-0x20\nport-guid: {0:#x}"), {to_it}},
      {"port_name", ForGroup("port-name: nobody/P1, host1/P1"), {to_it}},
      {"partition_name", ForGroup("partition: Part1"), {to_it}},
      {"partition_key", ForGroup("pkey: 0x1234"), {to_it}},
      {"switches", ForGroup("node-type: SWITCH, ROUTER"), {{.to = "switch1"}}},
      {"hosts", ForGroup("node-type: CA"), {to_it}, {{.to = "switch1"}}},
      {"self", ForGroup("node-type: SELF"), {{.to = "sm"}}},
      {"all", ForGroup("node-type: ALL"), {to_it, {.to = "switch1"}}, {}},
      {"source", ForGroup("port-guid: {0:#x}", "source: Some"), {from_it}, {to_it}},
      {"source_and_destination",
       ForGroup("partition: Part1", "source: Some\ndestination: Some"),
       {to_it},
       {from_it, {.from = "host2", .to = "host1"}}},
      {"all_criteria",
       ForGroup("port-guid: {0:#x}", "destination: Some\nqos-class: 7\nservice-id: 0x99"),
       {{.to = "host1", .service = 0x99, .qos_class = 7}},
       {{.to = "host1", .service = 0x99},
        {.to = "host1", .qos_class = 7},
        {.service = 0x99, .qos_class = 7}}},
      {"ranges_in_any_order",
       Levels() + Rules("service-id: 0x50-0x60, 0x10, 0x55-0x70, 0xFFFFFFFF00000001"),
       {service(0x10), service(0x50), service(0x70), service(0xFFFF'FFFF'0000'0001)},
       {service(0x11), service(0x4F), service(0x71), service(1)}},
      {"pkey", Levels() + Rules("pkey: 0x1200-0x12ff"), {in_partition}, {in_default}},
      {"sdp", ForUlp("sdp"), {service(0x10000), service(0x1FFFF)}, {service(0x20000)}},
      {"sdp_ports", ForUlp("sdp, port-num 100-200"), {service(0x10064)}, {service(0x10063)}},
      {"rds", ForUlp("rds"), {service(0x010648CA)}, {service(0x010648CB)}},
      {"iser", ForUlp("iser"), {service(0x01060CBC)}, {service(0x01060CBD)}},
      {"iser_port", ForUlp("iser, port-num 900"), {service(0x01060384)}, {service(0x01060CBC)}},
      {"ipoib", ForUlp("ipoib"), {in_default}, {in_partition}},
      {"ipoib_pkey", ForUlp("ipoib, pkey 0x1234"), {in_partition}, {in_default}},
      {"any_service", ForUlp("any, service-id 0x6234"), {service(0x6234)}},
      {"any_pkey", ForUlp("any, pkey 0x1234"), {in_partition}, {in_default}},
      {"srp", ForUlp("srp, target-port-guid {0:#x}"), {to_it}, {from_it}},
      {"any_target", ForUlp("any, target-port-guid {0:#x}"), {to_it}, {from_it}},
      {"any_source", ForUlp("any, source-port-guid {0:#x}"), {from_it}, {to_it}},
      {"any_end", ForUlp("any, source-target-port-guid {0:#x}"), {from_it, to_it}},
      {"rules_before_ulps",
       "qos-ulps\nany, service-id 0x99 : 5\nend-qos-ulps\n" + Levels() + Rules("service-id: 0x99"),
       {service(0x99)}},
  };
}

Subnet& StartUnderPolicy(Scenario& test, const std::string& text) {
  fabric::Topology topology = TwoSwitches(3);
  const uint64_t guid = PlanOf(topology, "host1").guid;
  const std::string partitions =
      fmt::format("Default=0x7fff: ALL=full;\nPart1=0x1234: {:#x}=full, {:#x}=full;\n", guid,
                  PlanOf(topology, "host0").guid.value());
  return test.Start(
      {topology, SmSettings()
                     .With(setting::kQos, 1)
                     .With(setting::kPartitions, partitions)
                     .With(setting::kQosPolicy, fmt::format(fmt::runtime(text), guid))});
}

Reply AskUnderPolicy(Subnet& subnet, PathAsker ask, const PolicyQuery& one) {
  Record query = PathQuery(subnet.port(one.from), subnet.port(one.to));
  if (one.service) {
    query.Set(path_record::kServiceIdHigh, *one.service >> 56)
        .Set(path_record::kServiceIdLow, *one.service);
  }
  if (one.pkey) query.Set(path_record::kPKey, *one.pkey);
  if (one.qos_class) query.Set(path_record::kQosClass, *one.qos_class);
  return ask(subnet.host(0).sa(), query);
}

void ExpectLevels(Scenario& test, PathAsker ask, const PolicyCase& row) {
  Subnet& subnet = StartUnderPolicy(test, row.text);
  const auto expect = [&](const char* check, const PolicyQuery& query, unsigned sl) {
    const Records paths = AskUnderPolicy(subnet, ask, query).records();
    if (Expect({req::kQosPolicyApplies, "a path is given"}, !paths.empty()))
      ExpectField({req::kQosPolicyApplies, check}, paths[0], path_record::kSl, sl);
  };
  for (const PolicyQuery& query : row.matched)
    expect("a query that matches has the rule's SL", query, kChosenSl);
  for (const PolicyQuery& query : row.unmatched)
    expect("any other has the default SL", query, kDefaultSl);
}

DERIVED_TESTS(policy_cases) {
  for (const PolicyCase& row : PolicyCases()) {
    RegisterPathTests("policy_by_" + row.name, Verifies(req::kQosPolicyApplies), kOwnSubnet,
                      [row](Scenario& test, PathAsker ask) { ExpectLevels(test, ask, row); });
  }
}

PATH_TEST(policy_chooses_the_partition, Verifies(req::kQosPolicyApplies), kOwnSubnet) {
  Subnet& subnet = StartUnderPolicy(test, Levels("pkey: 0x1234\n") + Rules("qos-class: 7"));
  const Records paths = AskUnderPolicy(subnet, ask, {.to = "host1", .qos_class = 7}).records();
  Expect({req::kQosPolicyApplies, "a path has the level's P_Key"},
         !paths.empty() && Full(paths[0].Get<PKey>(path_record::kPKey)) == kPolicyPartition);
  ExpectNothingFound({req::kQosPolicyApplies, "a port without it has no path"},
                     AskUnderPolicy(subnet, ask, {.qos_class = 7}));
  ExpectNothingFound(
      {req::kQosPolicyApplies, "another P_Key is not to be had"},
      AskUnderPolicy(subnet, ask, {.to = "host1", .pkey = kDefaultPKey, .qos_class = 7}));
}

}  // namespace
}  // namespace ibconform::suites
