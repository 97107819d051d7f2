// Alias GUIDs, which Set and Delete of GUIDInfoRecord give to a port.
#include "conformance/fabric/faults.h"
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

constexpr Guid SomeAlias(uint64_t number) { return Guid(0x0200'1BC0'0000'0A00 + number); }

Field GuidEntry(unsigned index) {
  return Inside(guid_record::kTable, guid_info::kGuids[index % 8]);
}

Record GuidBlock(uint64_t lid, uint64_t block) {
  return Record(guid_record::kLayout).Set(guid_record::kLid, lid).Set(guid_record::kBlock, block);
}

Record Alias(const Host& host, unsigned index, Guid guid) {
  return GuidBlock(host.lid(), index / 8).Set(GuidEntry(index), guid);
}

// Host 0, if it and the SA can have aliases.
Host& AliasHost(Scenario& test) {
  Require(test.host(0), sa_feature::kAliasGuids);
  if (test.host(0).port().Get(port_info::kGuidCap) < 16)
    NotApplicable("the port has too few GUIDs");
  return test.host(0);
}

bool PortGets(Host& host, unsigned index, Guid guid) {
  return host.subnet().WaitFor([&] { return host.port().guid(index) == guid; });
}

Gid GiveAlias(Host& host, unsigned index, Guid guid) {
  Given({req::kAliasGuids, "the alias is accepted"}, host.sa().Set(Alias(host, index, guid)));
  Given({req::kAliasGuids, "the port gets the alias"}, PortGets(host, index, guid));
  return {host.gid().prefix, guid};
}

Reply PathsToGid(Host& from, const Gid& gid) {
  return from.sa().GetTable(PathQuery(from.port(), from.port()).With(path_record::kDgid, gid));
}

CONFORMANCE_TEST(sa_alias, each_entry, Verifies(req::kAliasGuids), Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  const auto last = static_cast<unsigned>(host.port().Get(port_info::kGuidCap) - 1);
  for (const unsigned index : {1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, last}) {
    // Entries that the mask leaves out hold GUIDs too.
    const Record request = Alias(host, index, SomeAlias(index)).WithOnes(GuidEntry(index + 1));
    const Reply reply = host.sa().Set(request);
    if (!ExpectOk("it is accepted", reply)) return;
    ExpectFields("the answer shows it", reply.record(), request,
                 {guid_record::kLid, guid_record::kBlock, GuidEntry(index)});
    if (!Expect("the port gets it", PortGets(host, index, SomeAlias(index)))) return;

    const Record block = *host.port().node().Attribute(host.port(), guid_info::kLayout, index / 8);
    ExpectEqual("the next entry is left alone", host.port().guid(index + 1), 0);
    ExpectTable("the record shows the port's block",
                test.host(1).sa().Get(GuidBlock(host.lid(), index / 8)),
                {GuidBlock(host.lid(), index / 8).Set(guid_record::kTable, block)});
  }
  for (const unsigned index : {1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U}) {
    ExpectOk("it can be deleted", host.sa().Delete(Alias(host, index, SomeAlias(index))));
    if (!Expect("the port loses it", PortGets(host, index, Guid(0)))) return;
    const unsigned next = index == 8 ? last : index + 1;
    ExpectEqual("the next one stays", host.port().guid(next), SomeAlias(next));
  }
  ExpectEqual("the port's own GUID stays", host.port().guid(0), host.guid());
}

CONFORMANCE_TEST(sa_alias, chosen_by_the_sa, Verifies(req::kAliasGuids), Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  const Record request = Alias(host, 1, Guid(0)).With(GuidEntry(2), 0);
  const Reply reply = host.sa().Set(request);
  if (!ExpectOk("it is accepted", reply)) return;
  const auto first = reply.record().Get<Guid>(GuidEntry(1));
  const auto second = reply.record().Get<Guid>(GuidEntry(2));
  Expect("the GUIDs are new", first != 0 && second != 0 && first != second && first != host.guid());
  Expect("the port gets them", PortGets(host, 1, first) && PortGets(host, 2, second));

  // A client repeats its request when the answer is lost.
  const Record again =
      Given({req::kAliasGuids, "a repeat is accepted"}, host.sa().Set(request)).record();
  Expect("a repeat tells what the port has", PortGets(host, 1, again.Get<Guid>(GuidEntry(1))));
  const Record other = Given({req::kAliasGuids, "another port asks"},
                             test.host(1).sa().Set(Alias(test.host(1), 1, Guid(0))))
                           .record();
  Expect("another port gets another",
         !other.IsZero(GuidEntry(1)) && !other.SameIn(again, GuidEntry(1)));

  Given({req::kAliasGuids, "the alias is deleted"}, host.sa().Delete(Alias(host, 1, Guid(0))));
  const Record anew =
      Given({req::kAliasGuids, "it is asked for anew"}, host.sa().Set(Alias(host, 1, Guid(0))))
          .record();
  Expect("the port gets one again",
         !anew.IsZero(GuidEntry(1)) && PortGets(host, 1, anew.Get<Guid>(GuidEntry(1))));
}

CONFORMANCE_TEST(sa_alias, taken_guid, Verifies(req::kAliasGuids), Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  Host& other = test.host(1);
  const Gid alias = GiveAlias(host, 1, SomeAlias(1));
  const auto expect_declined = [](const char* check, Host& asker, unsigned index, Guid guid) {
    const Reply reply = asker.sa().Set(Alias(asker, index, guid));
    Expect(check, reply.answered() && (!reply.ok() || reply.record().IsZero(GuidEntry(index))));
  };
  expect_declined("another port's alias is declined", other, 1, alias.guid);
  expect_declined("another port's own GUID is declined", other, 2, host.guid());
  expect_declined("the same alias in another entry is declined", host, 2, alias.guid);
  const Reply repeat = host.sa().Set(Alias(host, 1, alias.guid));
  Expect("the same alias in its entry is confirmed",
         repeat.ok() && repeat.record().Get(GuidEntry(1)) == alias.guid);

  test.subnet().AwaitQuiet();
  Expect("no port gets a duplicate",
         other.port().guid(1) == 0 && other.port().guid(2) == 0 && host.port().guid(2) == 0);
  const Records paths = PathsToGid(other, alias).records();
  Expect("the alias still leads to its port",
         !paths.empty() && host.port().Owns(paths[0].Get<Lid>(path_record::kDlid)));
}

CONFORMANCE_TEST(sa_alias, replaced_and_deleted, Verifies(req::kAliasGuids), Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  Host& other = test.host(1);
  const Gid first = GiveAlias(host, 1, SomeAlias(1));
  const Gid second = GiveAlias(host, 1, SomeAlias(2));
  ExpectNothingFound("the replaced alias has no path", PathsToGid(other, first));
  Expect("the new one has", !PathsToGid(other, second).records().empty());
  Given({req::kAliasGuids, "the alias is deleted"}, host.sa().Delete(Alias(host, 1, second.guid)));
  ExpectNothingFound("the deleted alias has no path", PathsToGid(other, second));
  ExpectOk("another port can take it", other.sa().Set(Alias(other, 1, second.guid)));
  Expect("that port gets it", PortGets(other, 1, second.guid));
}

PATH_TEST(alias_guids, Verifies(req::kAliasGuids), Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  Host& other = test.host(1);
  const Record query = PathQuery(host.port(), other.port())
                           .With(path_record::kSgid, GiveAlias(host, 1, SomeAlias(1)))
                           .With(path_record::kDgid, GiveAlias(other, 9, SomeAlias(2)));
  const Records paths = ask(host.sa(), query).records();
  if (!Expect("a path is given", !paths.empty())) return;
  ExpectFields("it names the aliases", paths[0], query, {path_record::kSgid, path_record::kDgid});
  Expect("it has their ports' LIDs", host.port().Owns(paths[0].Get<Lid>(path_record::kSlid)) &&
                                         other.port().Owns(paths[0].Get<Lid>(path_record::kDlid)));
}

CONFORMANCE_TEST(sa_alias, among_all_destinations, Verifies(req::kAliasesAreListed),
                 Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  const Gid alias = GiveAlias(host, 1, SomeAlias(1));
  const Record query = PathQuery(host.port(), host.port()).Unmasked(path_record::kDgid);
  const auto leads_there = [&](const Record& path) {
    return path.GetGid(path_record::kDgid) == alias;
  };
  Expect("one of the paths leads to the alias",
         !Where(TableOf(host.sa(), query), leads_there).empty());
}

CONFORMANCE_TEST(sa_alias, names_a_service, Verifies(req::kAliasGuids), Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  ExpectOk("it is registered", host.sa().Set(Service(GiveAlias(host, 1, SomeAlias(1)))));
}

// Each alias is a member of its own, and the port stays in the group while any is.
CONFORMANCE_TEST(sa_alias, joins_a_group, Verifies(req::kAliasGuids, req::kAliasRefusals),
                 kOwnSubnet) {
  Host& host = AliasHost(test);
  Host& sender = test.host(1);
  const Gid alias = GiveAlias(host, 1, SomeAlias(1));
  const Record group = CreateGroup(sender);
  JoinGroup(host);
  if (!ExpectOk({req::kAliasGuids, "it can join"}, host.sa().Set(Membership(TestMgid(), alias))))
    return;
  LeaveGroup(host);
  ExpectMembers({req::kAliasGuids, "it outlives the port's own membership"}, host, TestMgid(),
                {{sender.gid(), kFullMember}, {alias, kFullMember}});
  ExpectDelivery({req::kAliasGuids, "packets still reach its port"}, sender, group, {&host});

  if (!ExpectRefused({req::kAliasRefusals, "it cannot be deleted meanwhile"},
                     host.sa().Delete(Alias(host, 1, alias.guid)))) {
    return;
  }
  ExpectOk({req::kAliasGuids, "it can leave"}, host.sa().Delete(Membership(TestMgid(), alias)));
  ExpectDelivery({req::kAliasGuids, "packets then stop"}, sender, group, {});
}

CONFORMANCE_TEST(sa_alias, ends_with_its_port, Verifies(req::kPathEnds, req::kLostMemberLeaves),
                 kOwnSubnet) {
  AliasHost(test);
  Host& leaver = test.host(1);
  const Gid alias = GiveAlias(leaver, 1, SomeAlias(1));
  CreateGroup(leaver);
  Given({req::kAliasGuids, "the alias joins"}, leaver.sa().Set(Membership(TestMgid(), alias)));
  test.subnet().control().LinkDown(leaver.port());
  Expect({req::kPathEnds, "the alias has no path"},
         test.subnet().Poll([&] { return PathsToGid(test.host(0), alias).records().empty(); }));
  AwaitMembers({req::kLostMemberLeaves, "its group ends"}, test.host(0), TestMgid(), {});
}

// As when a virtual machine moves away from a host that has failed.
CONFORMANCE_TEST(sa_alias, does_not_return_with_its_port, Verifies(req::kAliasEndsWithPort),
                 kOwnSubnet) {
  Host& heir = AliasHost(test);
  Host& leaver = test.host(1);
  GiveAlias(leaver, 1, SomeAlias(1));
  const Record its_node = Record(node_record::kLayout).With(node_record::kLid, leaver.lid());
  test.subnet().control().LinkDown(leaver.port());
  // Paths end with the link, in the middle of a sweep that may yet find the port again.
  Given({req::kSaFollowsSubnet, "the SM forgets the port"}, test.subnet().Poll([&] {
    const Reply nodes = heir.sa().GetTable(its_node);
    return nodes.ok() && nodes.records().empty();
  }));
  test.subnet().control().Reboot(leaver.port().node());
  test.subnet().control().LinkUp(leaver.port());
  test.subnet().AwaitUp();
  ExpectOk("another port may ask for it", heir.sa().Set(Alias(heir, 1, SomeAlias(1))));
  Expect("that port gets it", PortGets(heir, 1, SomeAlias(1)));
}

void ExpectAliasAsListed(Host& host) {
  Expect("the port has the alias that the SA lists", host.subnet().Poll([&] {
    const Reply reply = host.sa().Get(GuidBlock(host.lid(), 0));
    return reply.ok() && reply.record().Get(GuidEntry(1)) == host.port().guid(1);
  }));
}

// The SM may miss that the port was gone. Its SA may then forget the alias, or give it back.
CONFORMANCE_TEST(sa_alias, after_a_reboot, Verifies(req::kRecordsAreTrue), kOwnSubnet) {
  Host& host = AliasHost(test);
  GiveAlias(host, 1, SomeAlias(1));
  test.subnet().control().Reboot(host.port().node());
  test.subnet().AwaitUp();
  ExpectAliasAsListed(host);
}

// An SM may leave it until the subnet changes.
CONFORMANCE_TEST(sa_alias, set_is_lost, Verifies(req::kRecordsAreTrue), kOwnSubnet) {
  Host& host = AliasHost(test);
  Subnet& subnet = test.subnet();
  {
    fabric::Faults faults(subnet.control());
    const unsigned loss =
        faults.Add({.packets = {.method = Method::kSet, .attribute = &guid_info::kLayout}});
    Given({req::kAliasGuids, "the alias is accepted"}, host.sa().Set(Alias(host, 1, SomeAlias(1))));
    Given({req::kAliasGuids, "the SM sets it"},
          subnet.WaitFor([&] { return faults.Struck(loss) > 0; }));
    subnet.AwaitSilence(1s);
  }
  subnet.control().Reboot(test.host(1).port().node());
  subnet.AwaitUp();
  ExpectAliasAsListed(host);
}

// Delete may take another way than Set, and another again once the port has aliases.
CONFORMANCE_TEST(sa_alias, refusals, Verifies(req::kAliasRefusals, req::kSaAlwaysAnswers),
                 Needs(Role::kSa)) {
  Host& host = AliasHost(test);
  const Gid alias = GiveAlias(host, 1, SomeAlias(1));
  const Record valid = Alias(host, 1, SomeAlias(2));
  const uint64_t blocks = (host.port().Get(port_info::kGuidCap) + 7) / 8;
  const std::vector<std::pair<std::string, Record>> requests{
      {"without LID", valid.Unmasked(guid_record::kLid)},
      {"without BlockNum", valid.Unmasked(guid_record::kBlock)},
      {"for LID 0", valid.With(guid_record::kLid, 0)},
      {"for an unused LID", valid.With(guid_record::kLid, 0xBFFE)},
      {"for a multicast LID", valid.With(guid_record::kLid, 0xC000)},
      {"for the block after the last", valid.With(guid_record::kBlock, blocks)},
      {"for block 255", valid.With(guid_record::kBlock, 255)},
      {"of the port's own GUID", Alias(host, 0, SomeAlias(3))}};
  for (const Method method : {Method::kSet, Method::kDelete}) {
    for (const auto& [name, request] : requests) {
      const std::string what = ToString(method) + " " + name;
      const Reply reply = host.sa().Ask(method, request);
      if (!Expect({req::kSaAlwaysAnswers, what + " is answered"}, reply.answered())) return;
      ExpectRefused({req::kAliasRefusals, what + " is refused"}, reply);
    }
  }
  test.subnet().AwaitQuiet();
  Expect({req::kAliasRefusals, "the port's GUIDs stay"}, host.port().guid(1) == alias.guid);
}

CONFORMANCE_TEST(sa_alias, not_by_a_stranger, Verifies(req::kAliasRefusals), kOwnSubnet) {
  test.Start(Partitioned());
  Host& owner = AliasHost(test);
  const Gid alias = GiveAlias(owner, 1, SomeAlias(1));
  const SaClient stranger = test.host(kBlue0).sa();
  for (const Method method : {Method::kSet, Method::kDelete}) {
    const Record request = stranger.Request(method, Alias(owner, 1, SomeAlias(2)));
    Expect(ToString(method) + " does not succeed",
           !stranger.Try(request, guid_record::kLayout).ok());
  }
  ExpectEqual("the alias stays", owner.port().guid(1), alias.guid);
}

}  // namespace
}  // namespace ibconform::suites
