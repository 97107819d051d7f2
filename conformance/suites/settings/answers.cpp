// Each setting, followed into the SA's answers.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Verifies AnswerRule() { return Verifies(req::kSettingsShowInAnswers); }
Check Shows(const std::string& what) { return {req::kSettingsShowInAnswers, what}; }

Record FirstOf(const Reply& table) {
  if (!Expect(Shows("a record is given"), !table.records().empty(), table.Describe()))
    StopAfterFailure();
  return table.records().front();
}

constexpr unsigned kShortLifetime = 13;
constexpr Gid kConfiguredMgid{0xFF12'0000'0000'0000, Guid(7)};

Subnet& StartShortLived(Scenario& test, const char* partitions = nullptr) {
  SmSettings settings = SmSettings().With(setting::kSubnetTimeout, kShortLifetime);
  if (partitions) settings = settings.With(setting::kPartitions, partitions);
  return test.Start({.settings = settings});
}

// A packet cannot take longer on one path than SubnetTimeOut allows on any.
void ExpectShortLived(const Record& record, const Field& lifetime) {
  ExpectThat(Shows("its lifetime is above zero, and within the subnet's timeout"),
             record.Get(lifetime), AllOf(Gt(0U), Le(kShortLifetime)));
}

PATH_TEST(lifetime_follows_subnet_timeout, AnswerRule(), kOwnSubnet) {
  Subnet& subnet = StartShortLived(test);
  const Record query = PathQuery(subnet.port("host0"), subnet.port("host1"));
  ExpectShortLived(FirstOf(ask(subnet.host(0).sa(), query)), path_record::kLifeTime);
}

void ExpectShortLivedGroup(Host& host, const Gid& mgid) {
  JoinGroup(host, mgid);
  ExpectShortLived(FirstOf(host.sa().GetTable(OfGroup(mgid))), mc_member::kLifeTime);
  const Record query = PathQuery(host.port(), host.port()).With(path_record::kDgid, mgid);
  ExpectShortLived(FirstOf(host.sa().GetTable(query)), path_record::kLifeTime);
}

CONFORMANCE_TEST(sa_setting, lifetime_of_the_default_group, AnswerRule(), kOwnSubnet) {
  Host& host = StartShortLived(test).host(0);
  Require(host, sa_feature::kMulticast);
  if (TableOf(host.sa(), OfGroup(kBroadcastMgid)).empty()) NotApplicable("this SA makes no group");
  ExpectShortLivedGroup(host, kBroadcastMgid);
}

CONFORMANCE_TEST(sa_setting, lifetime_of_configured_groups, AnswerRule(), kOwnSubnet) {
  Host& host = StartShortLived(test, "Default=0x7fff, ipoib:\nmgid=ff12::7\nALL=full;\n").host(0);
  for (const Gid& mgid : {kBroadcastMgid, kConfiguredMgid}) ExpectShortLivedGroup(host, mgid);
}

// Each GID in each record that a client has not spelled out itself.
CONFORMANCE_TEST(sa_setting, prefix_in_each_record, AnswerRule(), kOwnSubnet) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kSubnetPrefix, kSitePrefix)});
  Host& host = subnet.host(0);
  const auto expect = [&](const Record& query, const Field& gid) {
    ExpectField(Shows(fmt::format("the {} of a {} has the prefix", gid.name, query.layout().name)),
                FirstOf(host.trusted_sa().GetTable(query)), gid, host.gid());
  };
  const Record path = Record(path_record::kLayout)
                          .Set(path_record::kSlid, host.lid())
                          .Set(path_record::kDlid, host.lid())
                          .Set(path_record::kNumbPath, 1);
  expect(path, path_record::kSgid);
  expect(path, path_record::kDgid);
  CreateGroup(host);
  expect(OfGroup(), mc_member::kPortGid);
  const Subscriber subscriber(host, Subscription(Trap::kLocalChanges));
  RequireRecords(host, inform_record::kLayout);
  expect(Record(inform_record::kLayout), inform_record::kSubscriberGid);
}

PATH_TEST(rate_follows_forced_links, AnswerRule(), kOwnSubnet) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kLinkWidths, 1)});
  subnet.control().RestartLink(subnet.port("host1"), PhysicalState::kPolling);
  subnet.AwaitUp();
  const Record path =
      FirstOf(ask(subnet.host(0).sa(), PathQuery(subnet.port("host0"), subnet.port("host1"))));
  ExpectEqual(Shows("the path has the rate of the narrowed link"),
              MegabitsOfRateCode(path.Get(path_record::kRate)),
              MegabitsOf(subnet.port("host1").rate()));
}

// With SL 0 dropped, a path has to take another, or there is none.
PATH_TEST(sl_follows_the_map, AnswerRule(), kOwnSubnet) {
  Subnet& subnet = test.Start(
      {.settings = SmSettings()
                       .With(setting::kQos, 1)
                       .With(setting::kSmSl, 5)
                       .With(setting::kSlToVl, "15,15,15,15,15,1,15,15,15,15,15,15,15,15,15,15")});
  const SaClient sa = subnet.host(0).sa();
  const Reply table = ask(sa, PathQuery(subnet.port("host0"), subnet.port("host1")));
  Expect(Shows("the SA answers on the SL that is left"), table.answered());
  for (const Record& path : table.answered() ? table.records() : Records())
    ExpectField(Shows("a path has the SL that is left"), path, path_record::kSl, 5);
}

CONFORMANCE_TEST(sa_setting, old_rates_only_for_groups, AnswerRule(), kOwnSubnet) {
  constexpr uint64_t kLastOldCode = 18;
  fabric::Topology topology = TwoSwitches(2);
  for (fabric::LinkPlan& link : topology.links) link.rate = {Width::k12x, Speed::kHdr};
  Host& host = test.Start({topology, SmSettings().With(setting::kOldRatesOnly, 1)}).host(0);
  ExpectThat(Shows("a new group's rate has an old code"), CreateGroup(host).Get(mc_member::kRate),
             Le(kLastOldCode));
}

PATH_TEST(tavor_mtu, AnswerRule(), kOwnSubnet) {
  fabric::Topology topology = TwoSwitches(3);
  topology.nodes[2].vendor_id = 0x0002C9;
  topology.nodes[2].device_id = 23108;
  Subnet& subnet = test.Start({topology, SmSettings().With(setting::kTavorMtu, 1)});
  const Port& other = subnet.port("host0");
  const Port& tavor = subnet.port("host1");
  const auto expect = [&](const char* which, const Record& query, Mtu mtu) {
    ExpectField(Shows(which), FirstOf(ask(subnet.host(0).sa(), query)), path_record::kMtu, mtu);
  };
  const auto with = [&](Selector selector, Mtu mtu) {
    return PathQuery(other, tavor)
        .With(path_record::kMtuSelector, selector)
        .With(path_record::kMtu, mtu);
  };
  expect("a path to an InfiniHost has 1024", PathQuery(other, tavor), Mtu::k1024);
  expect("a path from it has 1024", PathQuery(tavor, other), Mtu::k1024);
  expect("other paths have their largest", PathQuery(other, subnet.port("host2")), Mtu::k4096);
  expect("less than 4096 is 1024", with(Selector::kLessThan, Mtu::k4096), Mtu::k1024);
  expect("more than 512 is 1024", with(Selector::kGreaterThan, Mtu::k512), Mtu::k1024);
  expect("exactly 2048 is granted", with(Selector::kExactly, Mtu::k2048), Mtu::k2048);
  expect("the largest is granted", with(Selector::kBest, Mtu::k256), Mtu::k4096);
}

// ff12:601b:PKEY::1:ffXX:XXXX, of which each IPv6 address has one.
Gid SolicitedNodeMgid(PKey partition, uint64_t address) {
  return {0xFF12'601B'0000'0000 | uint64_t{partition} << 16, Guid(0x1'FF00'0000 | address)};
}

CONFORMANCE_TEST(sa_setting, shared_solicited_mlid, AnswerRule(), SiteNeeds()) {
  Subnet& subnet = test.Start({TwoSwitches(3), SmSettings()
                                                   .With(setting::kSharedSolicitedMlid, 1)
                                                   .With(setting::kPartitions,
                                                         "Default=0x7fff, ipoib: ALL=full;\n"
                                                         "p=0x110, ipoib: ALL=full;\n")});
  const auto join = [&](size_t index, PKey partition) {
    Host& host = subnet.host(index);
    const Gid broadcast{0xFF12'401B'0000'0000 | uint64_t{partition} << 16, kBroadcastMgid.guid};
    const Record like = FirstOf(host.sa().GetTable(OfGroup(broadcast)));
    Record creation = Creation(SolicitedNodeMgid(partition, index + 1), host.gid(), partition);
    for (const Field& field : {mc_member::kQKey, mc_member::kMtuSelector, mc_member::kMtu,
                               mc_member::kRateSelector, mc_member::kRate})
      creation = creation.WithFieldOf(like, field);
    return CreateGroup(host, creation).Get<Lid>(mc_member::kMlid);
  };
  const Lid mlid = join(0, kDefaultPKey);
  for (const size_t index : {1, 2})
    ExpectEqual(Shows("the groups of one partition share an MLID"), join(index, kDefaultPKey),
                mlid);
  Expect(Shows("those of another have their own"), join(1, kSitePartition) != mlid);

  // The tree serves all of the groups, and outlasts the one that it was made for.
  std::vector<const Port*> members{&subnet.port("host0"), &subnet.port("host1"),
                                   &subnet.port("host2")};
  const Audit tree = [&](const ManagedSubnet&, Flaws& flaws) {
    model::AuditTree(mlid, members, flaws);
  };
  ExpectInTheEnd(req::kSettingsShowInAnswers, subnet, tree);
  LeaveGroup(subnet.host(0), SolicitedNodeMgid(kDefaultPKey, 1));
  members.erase(members.begin());
  ExpectInTheEnd(req::kSettingsShowInAnswers, subnet, tree);
  Expect(Shows("a new group does not get the MLID"),
         CreateGroup(subnet.host(0)).Get<Lid>(mc_member::kMlid) != mlid);
}

CONFORMANCE_TEST(sa_setting, lax_joins, AnswerRule(), kOwnSubnet) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kLaxJoins, 1)});
  const Record group = CreateGroup(subnet.host(0));
  const Reply reply = subnet.host(1).sa().Set(
      Membership(TestMgid(), subnet.host(1).gid()).With(mc_member::kTrafficClass, 9));
  if (ExpectOk(Shows("a join with another TClass succeeds"), reply))
    ExpectFields(Shows("it is told the group's"), reply.record(), group,
                 {mc_member::kTrafficClass});
}

CONFORMANCE_TEST(sa_setting, alias_byte, AnswerRule(), kOwnSubnet) {
  constexpr uint64_t kByte = 0xA5;
  Host& host = test.Start({.settings = SmSettings().With(setting::kAliasByte, kByte)}).host(0);
  Require(host, sa_feature::kAliasGuids);
  const Field entry = Inside(guid_record::kTable, guid_info::kGuids[1]);
  const Record request = Record(guid_record::kLayout)
                             .Set(guid_record::kLid, host.lid())
                             .Set(guid_record::kBlock, 0)
                             .Set(entry, 0);
  const Reply reply = Given({req::kAliasGuids, "the SA chooses an alias"}, host.sa().Set(request));
  ExpectEqual(Shows("the alias has the byte"), reply.record().Get(entry) >> 32 & 0xFF, kByte);
}

}  // namespace
}  // namespace ibconform::suites
