// The meaning of a partitions.conf, in the syntax that OpenSM has made common.
#include <fmt/format.h>

#include "conformance/harness/breakdown.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// {0} and {1} stand for the port GUIDs of the two hosts. Without QoS, OpenSM ignores a partition's
// SL.
Subnet& StartWithFile(Scenario& test, std::string_view text) {
  fabric::Topology topology = TwoSwitches(2);
  const std::string file = fmt::format(fmt::runtime(text), PlanOf(topology, "host0").guid.value(),
                                       PlanOf(topology, "host1").guid.value());
  SmSettings settings =
      SmSettings().With(setting::kPartitions, "Default=0x7fff: ALL=full;\n" + file + "\n");
  if (file.find("sl=") != std::string::npos) settings = settings.With(setting::kQos, 1);
  return test.Start({topology, settings});
}

std::set<unsigned> KeysBesidesDefault(const Port& port) {
  std::set<unsigned> keys = model::KeysOf(port);
  keys.erase(kDefaultPKey);
  return keys;
}

struct FileWithKeys {
  const char* name;
  const char* text;
  std::set<unsigned> of_host0;
  std::set<unsigned> of_host1;
};

const std::vector<FileWithKeys> kFilesWithKeys{
    {"limited_by_default", "p=0x11: {0:#x}, {1:#x}=full;", {0x11}, {0x8011}},
    {"default_membership", "p=0x11, defmember=full: {0:#x}, {1:#x}=limited;", {0x8011}, {0x11}},
    {"decimal_numbers", "p=17: {0}=full;", {0x8011}, {}},
    {"top_bit_of_key_is_ignored", "p=0x8011: {0:#x}; q=0xfffe: {1:#x};", {0x11}, {0x7FFE}},
    {"abbreviated_membership", "p=0x11, defmember=full: {0:#x}=limi;", {0x11}, {}},
    {"definitions_merge", "p=0x11: {0:#x}=full;\nq=0x11: {1:#x};", {0x8011}, {0x11}},
    {"later_entry_wins", "p=0x11: ALL_CAS=full, {1:#x}=limited;", {0x8011}, {0x11}},
    {"empty_list", "p=0x11: ;\nq=0x12: {0:#x};", {0x12}, {}},
    {"without_a_name", "=0x11: {0:#x};", {0x11}, {}},
    {"white_space",
     "\n \tp = 0x11 , defmember = full : {0:#x} , {1:#x} = limited ;\n\n",
     {0x8011},
     {0x11}},
    {"several_lines", "p=0x11:\n{0:#x}=full,\n{1:#x};", {0x8011}, {0x11}},
    {"comments", "# q=0x12: ALL;\np=0x11: {0:#x}; # r=0x13: ALL;\n#", {0x11}, {}},
};

DERIVED_TESTS(files_with_keys) {
  for (const FileWithKeys& file : kFilesWithKeys) {
    DeriveTest("sm_partition_file", file.name, Verifies(req::kPartitionFileSyntax), SmOnFabric(),
               [&file](Scenario& test) {
                 const Subnet& subnet = StartWithFile(test, file.text);
                 ExpectThat("the first host has its keys", KeysBesidesDefault(subnet.port("host0")),
                            Eq(file.of_host0));
                 ExpectThat("the second host has its keys",
                            KeysBesidesDefault(subnet.port("host1")), Eq(file.of_host1));
               });
  }
}

CONFORMANCE_TEST(sm_partition_file, keys_are_made_up, Verifies(req::kPartitionFileSyntax),
                 SmOnFabric()) {
  const Subnet& subnet = StartWithFile(test, "stated=0x1: {1:#x};\np: {0:#x};\nq: {0:#x};");
  const std::set<unsigned> made_up = KeysBesidesDefault(subnet.port("host0"));
  ExpectEqual("each partition without a key gets one", made_up.size(), 2);
  Expect("none gets that of another", !made_up.contains(1));
}

CONFORMANCE_TEST(sm_partition_file, key_at_index_zero, Verifies(req::kPartitionFileSyntax),
                 SmOnFabric()) {
  const Subnet& subnet = StartWithFile(test, "p=0x11: ALL=full;\nq=0x12, indx0: {0:#x}=full;");
  ExpectEqual("the key is at index 0", subnet.port("host0").pkey(0), 0x8012);
  ExpectThat("the first host has its keys", KeysBesidesDefault(subnet.port("host0")),
             ElementsAre(0x8011, 0x8012));
}

// An SM may refuse to start, so this waits on the fabric's clock and not for the SM.
void GrantsNothing(Scenario& test, const std::string& text) {
  Subnet& subnet = test.Start({.start_sm = false});
  const Port& host = subnet.port("host0");
  try {
    subnet.StartSm(subnet.sm_port(),
                   SmSettings().With(setting::kPartitions,
                                     fmt::format(fmt::runtime(text), host.guid().value())));
    subnet.control().scheduler().RunUntil([&] { return host.state() == PortState::kActive; },
                                          2 * kTimeout);
  } catch (const Breakdown&) {
    Note("the SM refuses the file");
  }
  subnet.StopSm(subnet.sm_port());
  Expect("the host is no full member of the partition", !model::KeysOf(host).contains(0x8011));
}

DERIVED_TESTS(mistyped_files) {
  for (const auto& [name, file] : {std::pair("mistyped_keyword", "p=0x11: EVERYONE=full;\n"),
                                   std::pair("mistyped_guid", "p=0x11: {:#x}z=full;\n"),
                                   std::pair("mistyped_membership", "p=0x11: {:#x}=fool;\n")}) {
    DeriveTest("sm_partition_file", name, Verifies(req::kMistakesGrantNothing),
               Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle),
               [text = file](Scenario& test) { GrantsNothing(test, text); });
  }
}

struct ConfiguredGroup {
  Gid mgid;
  uint32_t qkey = 0x0B1B;
  Mtu mtu = Mtu::k2048;
  uint8_t rate = 3;
  uint8_t sl = 0;
  uint8_t traffic_class = 0;
  uint32_t flow_label = 0;
};

struct FileWithGroups {
  const char* name;
  const char* text;
  std::vector<ConfiguredGroup> groups;
};

constexpr Gid BroadcastOfPartition(uint64_t scope) {
  return {0xFF10'401B'8011'0000 | scope << 48, Guid(0xFFFF'FFFF)};
}

const std::vector<FileWithGroups> kFilesWithGroups{
    {"no_group_unasked", "p=0x11: ALL=full;", {}},
    {"broadcast_group", "p=0x11, ipoib: ALL=full;", {{BroadcastOfPartition(2)}}},
    {"flags_of_broadcast_group",
     "p=0x11, ipoib, mtu=1, rate=2, sl=15, Q_Key=0x80001234, TClass=255, FlowLabel=0xABCDE: "
     "ALL=full;",
     {{BroadcastOfPartition(2), 0x8000'1234, Mtu::k256, 2, 15, 255, 0xABCDE}}},
    {"several_scopes",
     "p=0x11, ipoib, scope=2, scope=5: ALL=full;",
     {{BroadcastOfPartition(2)}, {BroadcastOfPartition(5)}}},
    {"further_groups",
     "p=0x11, ipoib:\nmgid=ff12:401b::707\nmgid=ff12:601b:8011::2 # Routers.\nmgid=ff12::1, sl=1, "
     "mtu=2\nmgid=ff12::2, Q_Key=0xBEEF, scope=5\nALL=full;",
     {{BroadcastOfPartition(2)},
      {{0xFF12'401B'8011'0000, Guid(0x707)}},
      {{0xFF12'601B'8011'0000, Guid(2)}},
      {{0xFF12'0000'0000'0000, Guid(1)}, 0, Mtu::k512, 3, 1},
      {{0xFF15'0000'0000'0000, Guid(2)}, 0xBEEF}}},
    {"groups_inherit_flags",
     "p=0x11, mtu=3, rate=2, sl=1, scope=5, Q_Key=0x1234, TClass=8, FlowLabel=0x77:\n"
     "mgid=ff12::1\nALL=full;",
     {{{0xFF15'0000'0000'0000, Guid(1)}, 0x1234, Mtu::k1024, 2, 1, 0, 0x77}}},
    {"ip_groups_inherit_flags",
     "p=0x11, ipoib, mtu=3, rate=2, sl=1, Q_Key=0x1234:\nmgid=ff12:401b::2\nALL=full;",
     {{BroadcastOfPartition(2), 0x1234, Mtu::k1024, 2, 1},
      {{0xFF12'401B'8011'0000, Guid(2)}, 0x1234, Mtu::k1024, 2, 1}}},
    {"own_flags_beat_inherited_ones",
     "p=0x11, mtu=3, rate=2, sl=1, scope=5, Q_Key=0x1234, FlowLabel=0x77:\n"
     "mgid=ff12::1, mtu=2, rate=3, sl=0, scope=8, Q_Key=0xBEEF, TClass=4, FlowLabel=0\nALL=full;",
     {{{0xFF15'0000'0000'0000, Guid(1)}, 0xBEEF, Mtu::k512, 3, 0, 4},
      {{0xFF18'0000'0000'0000, Guid(1)}, 0xBEEF, Mtu::k512, 3, 0, 4}}},
    {"flags_end_with_their_definition",
     "p=0x11, mtu=3, rate=2, scope=5: ALL=full;\np=0x11:\nmgid=ff12::1\nALL=full;",
     {{{0xFF12'0000'0000'0000, Guid(1)}, 0}}},
    {"ip_group_unlike_its_partition",
     "p=0x11, ipoib:\nmgid=ff12:401b::1, rate=2\nmgid=ff12:601b::2, mtu=3\nALL=full;",
     {{BroadcastOfPartition(2)}}},
};

void ExpectConfigured(const std::vector<Record>& listed, const ConfiguredGroup& group) {
  const auto found = std::ranges::find(
      listed, group.mgid, [](const Record& record) { return record.GetGid(mc_member::kMgid); });
  if (!Expect("each group of the file exists", found != listed.end(), ToString(group.mgid))) return;
  ExpectRecord("it has the file's values, and the defaults for the rest", *found,
               found->With(mc_member::kQKey, group.qkey)
                   .With(mc_member::kMtu, group.mtu)
                   .With(mc_member::kRate, group.rate)
                   .With(mc_member::kSl, group.sl)
                   .With(mc_member::kTrafficClass, group.traffic_class)
                   .With(mc_member::kFlowLabel, group.flow_label)
                   .With(mc_member::kScope, group.mgid.prefix >> 48 & 0xF));
}

DERIVED_TESTS(files_with_groups) {
  for (const FileWithGroups& file : kFilesWithGroups) {
    DeriveTest("sm_partition_file", file.name, Verifies(req::kPartitionFileSyntax),
               Needs(Role::kSm, Role::kSa, Ability::kFabricControl), [&file](Scenario& test) {
                 Host& host = StartWithFile(test, file.text).host(0);
                 Require(host, sa_feature::kMulticast);
                 std::vector<Record> listed = Given({req::kGroupsListed, "the SA lists its groups"},
                                                    host.sa().GetTable(Record(mc_member::kLayout)))
                                                  .records();
                 std::erase_if(listed, [](const Record& group) {
                   return Full(group.Get<PKey>(mc_member::kPKey)) != 0x8011;
                 });
                 ExpectEqual("the partition has no other groups", listed.size(),
                             file.groups.size());
                 for (const ConfiguredGroup& group : file.groups) ExpectConfigured(listed, group);
               });
  }
}

CONFORMANCE_TEST(sm_partition_file, sl_of_paths, Verifies(req::kPartitionFileSyntax),
                 Needs(Role::kSm, Role::kSa, Ability::kFabricControl)) {
  Subnet& subnet = StartWithFile(test, "p=0x11, ipoib, sl=5: ALL=full;");
  const Record query = Record(path_record::kLayout)
                           .Set(path_record::kSgid, subnet.host(0).gid())
                           .Set(path_record::kDgid, subnet.host(1).gid())
                           .Set(path_record::kPKey, 0x8011);
  ExpectField(
      "a path in the partition has its SL",
      Given({req::kPathEnds, "the SA gives a path"}, subnet.host(0).sa().Get(query)).record(),
      path_record::kSl, 5);
}

}  // namespace
}  // namespace ibconform::suites
