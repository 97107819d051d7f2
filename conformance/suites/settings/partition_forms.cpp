// Each flag of a partition, with each way of giving its P_Key or of leaving it to the SM.
#include <fmt/format.h>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/sa/paths.h"

namespace ibconform::suites {
namespace {

Check Means(const char* what) { return {req::kPartitionFileSyntax, what}; }

constexpr std::array<std::pair<const char*, const char*>, 5> kHeadings{{{"stated", "p=0x123"},
                                                                        {"full_key", "p=0x8123"},
                                                                        {"nameless", "=0x123"},
                                                                        {"key_as_name", "0x123"},
                                                                        {"generated", "p"}}};

Record GroupOfPartition(Host& host, const Gid& mgid, PKey key) {
  Require(host, sa_feature::kMulticast);
  const Reply reply = host.sa().Set(Membership(mgid, host.gid()));
  if (!ExpectOk(Means("the group can be joined"), reply)) StopAfterFailure();
  ExpectField(Means("the group has the partition's key"), reply.record(), mc_member::kPKey, key);
  return reply.record();
}

Gid IpMgid(uint64_t signature, uint64_t scope, PKey key, uint64_t group) {
  return {0xFF10'0000'0000'0000 | scope << 48 | signature << 32 | uint64_t{key} << 16, Guid(group)};
}

void ExpectBroadcastGroup(Host& host, PKey key) {
  const Record group = GroupOfPartition(host, IpMgid(0x401B, 2, key, 0xFFFF'FFFF), key);
  ExpectField(Means("a link-local group has HopLimit 0"), group, mc_member::kHopLimit, 0);
}

void ExpectIpGroup(Host& host, PKey key) { GroupOfPartition(host, IpMgid(0x601B, 2, key, 2), key); }

void ExpectWideGroup(Host& host, PKey key) {
  const Gid mgid{0xFF15'0000'0000'0000, Guid(1)};
  ExpectThat(Means("a group beyond the link may pass routers"),
             GroupOfPartition(host, mgid, key).Get(mc_member::kHopLimit), Gt(1U));
  const Records paths =
      TableOf(host.sa(), PathQuery(host.port(), host.port()).With(path_record::kDgid, mgid));
  Expect(Means("so may its path"), !paths.empty() && paths[0].Get(path_record::kHopLimit) > 1);
}

void ExpectSlOfPaths(Host& host, PKey key) {
  const Records paths = TableOf(
      host.sa(), PathQuery(host.port(), host.subnet().port("host1")).With(path_record::kPKey, key));
  Expect(Means("a path in the partition has its SL"),
         !paths.empty() && paths[0].Get(path_record::kSl) == 5);
}

void ExpectAtIndex0(Host& host, PKey key) {
  ExpectEqual(Means("the key is at index 0"), host.port().pkey(0), key);
}

struct PartitionFlag {
  const char* name;
  const char* rest;  // Of the definition.
  void (*expect)(Host&, PKey);
};

constexpr std::array<PartitionFlag, 5> kPartitionFlags{{
    {"ipoib", ", ipoib: ALL=full;", ExpectBroadcastGroup},
    {"ip_group", ", ipoib:\nmgid=ff12:601b::2\nALL=full;", ExpectIpGroup},
    {"wide_group", ":\nmgid=ff12::1, scope=5\nALL=full;", ExpectWideGroup},
    {"sl", ", sl=5, defmember=full: ALL;", ExpectSlOfPaths},
    {"indx0", ", indx0: ALL=full;", ExpectAtIndex0},
}};

// An SM may read the file again in each sweep, and must come to the same.
void ExpectFlag(Scenario& test, const char* heading, const PartitionFlag& flag) {
  const std::string file = fmt::format("Default=0x7fff: ALL=full;\n{}{}\n", heading, flag.rest);
  Subnet& subnet = test.Start(
      {.settings = SmSettings().With(setting::kQos, 1).With(setting::kPartitions, file)});
  Host& host = subnet.host(0);
  const std::set<unsigned> keys = model::KeysOf(host.port());
  if (!Expect(Means("the host has the partition's key and the default one"),
              keys.size() == 2 && keys.contains(kDefaultPKey)))
    return;
  const PKey key(*keys.begin());
  if (heading != std::string_view("p")) ExpectEqual(Means("the key is as stated"), key, 0x8123);
  flag.expect(host, key);

  subnet.control().Reboot(subnet.port("host1").node());
  subnet.AwaitUp();
  for (const char* name : {"host0", "host1"})
    Expect(Means("a later sweep gives the same keys"), model::KeysOf(subnet.port(name)) == keys);
  flag.expect(host, key);
}

DERIVED_TESTS(partition_forms) {
  for (const auto& [name, heading] : kHeadings) {
    for (const PartitionFlag& flag : kPartitionFlags) {
      DeriveTest("sm_partition", fmt::format("{}_with_{}", name, flag.name),
                 Verifies(req::kPartitionFileSyntax), SiteNeeds(),
                 [text = heading, &flag](Scenario& test) { ExpectFlag(test, text, flag); });
    }
  }
}

struct Members {
  const char* name;
  const char* list;  // {} is the GUID of host0.
  std::set<unsigned> with_one_key;
  std::set<unsigned> with_both_keys;
};

const std::vector<Members> kMemberLists{
    {"both", ": {:#x}=both", {0x8011}, {0x11, 0x8011}},
    {"both_by_default", ", defmember=both: {:#x}", {0x8011}, {0x11, 0x8011}},
    {"all_both", ": ALL=both", {0x8011}, {0x11, 0x8011}},
    {"full_then_limited", ": ALL=full, {:#x}=limited", {0x11}, {0x11}},
    {"limited_then_full", ": ALL=limited, {:#x}=full", {0x8011}, {0x8011}},
    {"both_then_all_limited", ": {:#x}=both, ALL=limited", {0x11}, {0x11}},
    {"both_then_hosts_full", ": {:#x}=both, ALL_CAS=full", {0x8011}, {0x8011}},
    {"full_then_switches_limited", ": {:#x}=full, ALL_SWITCHES=limited", {0x8011}, {0x8011}},
};

void ExpectMembership(Scenario& test, const Members& row, bool both_keys) {
  const fabric::Topology topology = TwoSwitches(2);
  const std::string list =
      fmt::format(fmt::runtime(row.list), topology.nodes[1].end_ports[0].guid.value());
  SmSettings settings =
      SmSettings().With(setting::kPartitions, "Default=0x7fff: ALL=full;\np=0x11" + list + ";\n");
  if (both_keys) settings = settings.With(setting::kBothPKeys, 1);
  std::set<unsigned> keys = model::KeysOf(test.Start({topology, settings}).port("host0"));
  std::erase_if(keys, [](unsigned key) { return Full(PKey(key)) == kDefaultPKey; });
  ExpectThat(Means("the last entry that names the host decides"), keys,
             Eq(both_keys ? row.with_both_keys : row.with_one_key));
}

DERIVED_TESTS(member_lists) {
  for (const Members& row : kMemberLists) {
    for (const bool both_keys : {false, true}) {
      DeriveTest("sm_partition",
                 fmt::format("{}_{}", row.name, both_keys ? "of_two_keys" : "of_one_key"),
                 Verifies(req::kPartitionFileSyntax), SmOnFabric(),
                 [&row, both_keys](Scenario& test) { ExpectMembership(test, row, both_keys); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
