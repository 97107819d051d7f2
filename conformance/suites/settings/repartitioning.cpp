// An operator edits the partitions of a subnet that is running.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "conformance/harness/tuning.h"
#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/sa/paths.h"

namespace ibconform::suites {
namespace {

Check Follows(const char* what) { return {req::kPartitionsFollowTheirFile, what}; }

// Hosts have room for four keys. host2 only serves to make the SM sweep.
class EditedSubnet {
 public:
  EditedSubnet(Scenario& test, std::string_view partitions) {
    std::string name = std::filesystem::temp_directory_path() / "partitions-XXXXXX";
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), name);
    close(descriptor);
    file_.path = name;
    Write(partitions);
    fabric::Topology topology = TwoSwitches(3);
    for (fabric::NodePlan& node : topology.nodes) node.pkey_capacity = 4;
    subnet_ = &test.Start(
        {topology, SmSettings().With(setting::kQos, 1).With(setting::kPartitionsPath, name)});
  }

  Subnet& subnet() const { return *subnet_; }

  void Edit(std::string_view partitions) {
    Write(partitions);
    subnet_->control().Reboot(subnet_->port("host2").node());
    subnet_->AwaitUp();
  }

 private:
  struct TemporaryFile {
    ~TemporaryFile() { unlink(path.c_str()); }
    std::string path;
  };

  void Write(std::string_view partitions) const {
    std::ofstream out(file_.path);
    if (!(out << "Default=0x7fff: ALL=full;\n" << partitions << '\n' << std::flush))
      throw std::system_error(errno, std::generic_category(), file_.path);
  }

  TemporaryFile file_;
  Subnet* subnet_ = nullptr;
};

// Each stage of a history gives all hosts these keys, besides the default one.
using Keys = std::set<unsigned>;

std::string FileFor(const Keys& keys) {
  std::string text;
  for (const unsigned key : keys) {
    text += fmt::format("p{0:x}={0:#x}: ALL_CAS={1};\n", Limited(PKey(key)).value(),
                        IsFull(PKey(key)) ? "full" : "limited");
  }
  return text;
}

std::map<unsigned, unsigned> IndexesOf(const Port& port) {
  std::map<unsigned, unsigned> indexes;
  for (unsigned i = 0; i < port.pkey_capacity(); ++i) {
    if (IsValid(port.pkey(i))) indexes[Limited(port.pkey(i))] = i;
  }
  return indexes;
}

void ExpectKeysInForce(Subnet& subnet, Keys keys, const Keys& ever) {
  const Port& host = subnet.port("host1");
  for (const unsigned key : ever) {
    const Record query = PathQuery(subnet.port("host0"), host).With(path_record::kPKey, key);
    Expect(Follows("just the partitions with full members have paths"),
           subnet.host(0).sa().GetTable(query).records().empty() != keys.contains(key));
  }
  keys.insert(kDefaultPKey);
  ExpectThat(Follows("the host has just its keys"), model::KeysOf(host), Eq(keys));
  Flaws flaws;
  model::AuditEnforcement(host, flaws);
  Expect(Follows("its switch port enforces those"), flaws.empty());
}

void ExpectHistoryFollowed(Scenario& test, const std::vector<Keys>& history) {
  Keys ever;
  for (const Keys& keys : history) {
    for (const unsigned key : keys) ever.insert(Full(PKey(key)));
  }
  EditedSubnet edited(test, FileFor(history.front()));
  const Port& host = edited.subnet().port("host1");
  for (const Keys& keys : std::span(history).subspan(1)) {
    std::map<unsigned, unsigned> before = IndexesOf(host);
    edited.Edit(FileFor(keys));
    ExpectKeysInForce(edited.subnet(), keys, ever);
    for (const auto& [key, index] : IndexesOf(host)) {
      if (before.contains(key))
        ExpectEqual(Follows("a key that stays keeps its index"), index, before[key]);
    }
  }
}

DERIVED_TESTS(partition_histories) {
  const std::vector<std::pair<const char*, std::vector<Keys>>> histories{
      {"added", {{0x8012}, {0x8011, 0x8012}}},
      {"first_is_removed", {{0x8011, 0x8012}, {0x8012}}},
      {"all_are_removed", {{0x8011, 0x8012}, {}}},
      {"removed_and_added_again",
       {{0x8011, 0x8012}, {0x8012}, {0x8012, 0x8013}, {0x8011, 0x8012, 0x8013}}},
      {"membership_changes", {{0x8011, 0x12}, {0x11, 0x8012}, {0x8011, 0x12}}},
      {"full_table_is_exchanged",
       {{0x8011, 0x8012, 0x8013}, {0x8012, 0x8021, 0x8022}, {0x8011, 0x8013, 0x8022}}},
      {"more_than_fit_over_time", {{0x8011}, {0x8012}, {0x8013}, {0x8014}, {0x8015}, {0x8011}}}};
  for (const auto& [name, history] : histories) {
    DeriveTest("sm_repartition", name, Verifies(req::kPartitionsFollowTheirFile), SiteNeeds(),
               [stages = history](Scenario& test) { ExpectHistoryFollowed(test, stages); });
  }
}

constexpr std::string_view kWithIpoib = "p=0x11, ipoib: ALL_CAS=full;";
constexpr Gid kItsBroadcastMgid{0xFF12'401B'8011'0000, Guid(0xFFFF'FFFF)};

bool HasBroadcastGroup(Host& host) {
  return !TableOf(host.sa(), OfGroup(kItsBroadcastMgid)).empty();
}

CONFORMANCE_TEST(sm_repartition, group_comes_and_goes, Verifies(req::kPartitionsFollowTheirFile),
                 SiteNeeds()) {
  EditedSubnet edited(test, "");
  Host& host = edited.subnet().host(0);
  for (int round = 0; round < 2; ++round) {
    edited.Edit(kWithIpoib);
    JoinGroup(host, kItsBroadcastMgid);
    LeaveGroup(host, kItsBroadcastMgid);
    Expect(Follows("a configured group outlasts its members"), HasBroadcastGroup(host));
    edited.Edit("");
    edited.Edit(FileFor({0x8011}));  // Or the host could not see the group anyway.
    Expect(Follows("it goes with its partition"), !HasBroadcastGroup(host));
  }
}

CONFORMANCE_TEST(sm_repartition, members_outlast_an_edit, Verifies(req::kPartitionsFollowTheirFile),
                 SiteNeeds()) {
  EditedSubnet edited(test, kWithIpoib);
  Subnet& subnet = edited.subnet();
  for (const size_t i : {0, 1}) JoinGroup(subnet.host(i), kItsBroadcastMgid);
  edited.Edit(std::string(kWithIpoib) + "\nq=0x12, ipoib: ALL_CAS=full;");
  const Records members = TableOf(subnet.host(0).trusted_sa(), OfGroup(kItsBroadcastMgid));
  if (!ExpectEqual(Follows("the members stay"), members.size(), 2)) return;
  ExpectInTheEnd(req::kPartitionsFollowTheirFile, subnet, [&](const ManagedSubnet&, Flaws& flaws) {
    model::AuditTree(members[0].Get<Lid>(mc_member::kMlid),
                     {&subnet.port("host0"), &subnet.port("host1")}, flaws);
  });

  // Whether they can still leave is open, but their going must do no harm.
  edited.Edit("");
  subnet.host(0).sa().Delete(Membership(kItsBroadcastMgid, subnet.host(0).gid()));
  subnet.control().LinkDown(subnet.port("host1"));
  ExpectConverged(req::kPartitionsFollowTheirFile, subnet.host(0));
}

CONFORMANCE_TEST(sm_repartition, index_0_changes_hands, Verifies(req::kPartitionsFollowTheirFile),
                 SiteNeeds()) {
  EditedSubnet edited(test, FileFor({0x8011, 0x8012}));
  for (const auto& [file, first] :
       {std::pair("p=0x11, indx0: ALL_CAS=full;\nq=0x12: ALL_CAS=full;", 0x8011U),
        std::pair("p=0x11: ALL_CAS=full;\nq=0x12, indx0: ALL_CAS=full;", 0x8012U),
        std::pair("p=0x11: ALL_CAS=full;\nq=0x12: ALL_CAS=full;", 0xFFFFU)}) {
    edited.Edit(file);
    ExpectEqual(Follows("index 0 has the key that the file names"),
                edited.subnet().port("host1").pkey(0), first);
    ExpectKeysInForce(edited.subnet(), {0x8011, 0x8012}, {});
  }
}

CONFORMANCE_TEST(sm_repartition, sl_changes, Verifies(req::kPartitionsFollowTheirFile),
                 SiteNeeds()) {
  EditedSubnet edited(test, "p=0x11, sl=1: ALL_CAS=full;");
  edited.Edit("p=0x11, sl=2: ALL_CAS=full;");
  Subnet& subnet = edited.subnet();
  const Records paths = TableOf(
      subnet.host(0).sa(),
      PathQuery(subnet.port("host0"), subnet.port("host1")).With(path_record::kPKey, 0x8011));
  Expect(Follows("paths have the new SL"), !paths.empty() && paths[0].Get(path_record::kSl) == 2);
}

}  // namespace
}  // namespace ibconform::suites
