// The ways in which a query names the ends of a path.
#include <fmt/format.h>

#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

using path_record::kDgid, path_record::kDlid, path_record::kSgid, path_record::kSlid;

// Names each end in both ways, by the port's last LID.
Record BothWays(const Port& from, const Port& to) {
  const auto last = [](const Port& port) { return port.lid() + Mask(port.lmc()) - 1; };
  return PathQuery(from, to).Set(kSlid, last(from)).Set(kDlid, last(to));
}

void ExpectEachNaming(Scenario& test) {
  const SaClient sa = test.host(0).sa();
  const Record full = BothWays(test.host(0).port(), test.host(1).port());
  const std::vector<std::vector<Field>> sources{{kSgid}, {kSlid}, {kSgid, kSlid}};
  const std::vector<std::vector<Field>> destinations{{kDgid}, {kDlid}, {kDgid, kDlid}};
  for (const std::vector<Field>& source : sources) {
    for (std::vector<Field> fields : destinations) {
      fields.insert(fields.begin(), source.begin(), source.end());
      std::string name;
      for (const Field& field : fields) name += fmt::format("{} ", field.name);
      const Reply reply = sa.Get(QueryFor(full, fields));
      if (!ExpectOk(name + "find a path", reply)) continue;
      fields.insert(fields.end(), {kSgid, kDgid});
      ExpectFields(name + "find that path", reply.record(), full, fields);
    }
  }
}

CONFORMANCE_TEST(sa_path, by_gid_or_lid, Verifies(req::kPathEnds), Needs(Role::kSa)) {
  ExpectEachNaming(test);
}

CONFORMANCE_TEST(sa_path, by_gid_or_lid_with_lmc, Verifies(req::kPathEnds), kOwnSubnet) {
  test.Start({.settings = SmSettings().With(setting::kLmc, 2)});
  ExpectEachNaming(test);
}

// The two ports of one host are different ports too.
CONFORMANCE_TEST(sa_path, gid_and_lid_of_two_ports, Verifies(req::kSaComponentMask), kOwnSubnet) {
  Subnet& subnet = test.Start(Varied());
  const SaClient sa = test.host(0).sa();
  const Port& first = DualPort(subnet, 1);
  const Port& other = subnet.port("edr2");
  for (const Lid wrong : {DualPort(subnet, 2).lid(), subnet.port("far").lid()}) {
    ExpectNothingFound("no path has such a source",
                       sa.Get(BothWays(first, other).With(kSlid, wrong)));
    ExpectNothingFound("no path has such a destination",
                       sa.Get(BothWays(other, first).With(kDlid, wrong)));
  }
}

// `open` is the end that the query leaves out.
void ExpectAllPortsAt(const Field& open, Scenario& test, const std::string& by,
                      const Record& query) {
  const Reply reply = test.host(0).sa().GetTable(query.With(path_record::kNumbPath, 1));
  // Strictly, a table needs an SGID.
  const bool named = (query.components() & kSgid.component) != 0;
  if (!named && reply.status() == Status::kInsufficientComponents) return;
  if (!ExpectOk({req::kPathEnds, by + " gives a table"}, reply)) return;
  std::multiset<Gid> given;
  std::multiset<Gid> all;
  for (const Record& path : Matching(reply.records(), query)) given.insert(path.GetGid(open));
  for (const Port* port : test.subnet().truth().EndPorts()) all.insert(port->gid());
  Expect({req::kPathEnds, by + " gives one path for each port"},
         given == all && reply.records().size() == all.size(),
         fmt::format("{} paths for {} ports", reply.records().size(), all.size()));
  if (open.bit == kDgid.bit) ExpectPathsHold(test.subnet(), reply.records());
  ExpectOk({req::kOpenGetPicksOne, by + " gives a Get one path"},
           test.host(0).sa().Get(query.With(path_record::kNumbPath, 1)));
}

CONFORMANCE_TEST(sa_path, open_end,
                 Verifies(req::kPathEnds, req::kOpenGetPicksOne, req::kPathHolds, req::kPathIsBest),
                 kOwnSubnet) {
  Subnet& subnet = test.Start(Varied(SmSettings().With(setting::kLmc, 1)));
  const Record full = BothWays(DualPort(subnet, 2), DualPort(subnet, 2));
  ExpectAllPortsAt(kDgid, test, "SGID alone", QueryFor(full, {kSgid}));
  ExpectAllPortsAt(kDgid, test, "SLID alone", QueryFor(full, {kSlid}));
  ExpectAllPortsAt(kSgid, test, "DGID alone", QueryFor(full, {kDgid}));
  ExpectAllPortsAt(kSgid, test, "DLID alone", QueryFor(full, {kDlid}));
}

CONFORMANCE_TEST(sa_path, get_ignores_numb_path, Verifies(req::kPathCount), kOwnSubnet) {
  test.Start({.settings = SmSettings().With(setting::kLmc, 2)});
  const Record query = PathQuery(test.host(0).port(), test.host(1).port());
  for (const int count : {0, 2, 127}) {
    ExpectOk(fmt::format("NumbPath {} gives one path", count),
             test.host(0).sa().Get(query.With(path_record::kNumbPath, count)));
  }
  ExpectNothingFound("NumbPath 0 gives a table none",
                     test.host(0).sa().GetTable(query.With(path_record::kNumbPath, 0)));
}

CONFORMANCE_TEST(sa_path, unknown_lid, Verifies(req::kPathEnds), Needs(Role::kSa)) {
  const SaClient sa = test.host(0).sa();
  const Record full = BothWays(test.host(0).port(), test.host(1).port());
  for (const Field& end : {kSlid, kDlid}) {
    for (const unsigned lid : {0x0000, 0xBFFE, 0xFFFE, 0xFFFF}) {
      const std::string name = fmt::format("{} {:#x}", end.name, lid);
      const Record query = QueryFor(full, {kSlid, kDlid}).With(end, lid);
      ExpectNothingFound(name + " has no path", sa.Get(query));
      ExpectNothingFound(name + " has none beside a GID", sa.GetTable(full.With(end, lid)));
    }
  }
}

PATH_TEST(unknown_gid, Verifies(req::kPathEnds), Needs(Role::kSa)) {
  const Gid known = test.host(1).gid();
  const Record query = PathQuery(test.host(0).port(), test.host(1).port());
  const std::vector<std::pair<std::string, Gid>> gids{
      {"zero", Gid{}},
      {"with an unknown GUID", {known.prefix, Guid(known.guid ^ Mask(55))}},
      {"with GUID 0", {known.prefix, Guid(0)}},
      {"of another subnet", {0xFEC0'0000'0000'7777, known.guid}},
      {"of no group", TestMgid()}};
  for (const Field& end : {kSgid, kDgid}) {
    for (const auto& [name, gid] : gids) {
      ExpectNothingFound(fmt::format("{} {} has no path", end.name, name),
                         ask(test.host(0).sa(), query.With(end, gid)));
    }
  }
}

PATH_TEST(link_local_gid, Verifies(req::kLinkLocalGids), kOwnSubnet) {
  test.Start({.settings = SmSettings().With(setting::kSubnetPrefix, 0xFEC0'0000'0000'1234)});
  const Record query = PathQuery(test.host(0).port(), test.host(1).port());
  for (const Field& end : {kSgid, kDgid}) {
    const Gid local{kLinkLocalPrefix, query.GetGid(end).guid};
    const Records paths = ask(test.host(0).sa(), query.With(end, local)).records();
    Expect(fmt::format("such an {} finds the path", end.name),
           paths.size() == 1 && paths[0].Get(kDlid) == test.host(1).lid());
  }
}

const std::vector<std::pair<Field, Field>> kGroupFieldsOfPath{
    {kDlid, mc_member::kMlid},
    {path_record::kPKey, mc_member::kPKey},
    {path_record::kSl, mc_member::kSl},
    {path_record::kTrafficClass, mc_member::kTrafficClass},
    {path_record::kMtu, mc_member::kMtu},
    {path_record::kRate, mc_member::kRate},
    {path_record::kLifeTime, mc_member::kLifeTime},
    {path_record::kFlowLabel, mc_member::kFlowLabel},
    {path_record::kHopLimit, mc_member::kHopLimit}};

Record PathToGroup(const Host& member) {
  return PathQuery(member.port(), member.port()).With(kDgid, TestMgid());
}

CONFORMANCE_TEST(sa_path, to_a_group, Verifies(req::kPathToGroup), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record group = CreateGroup(host, DetailedCreation(TestMgid(), host.gid()));
  const Reply reply = host.sa().Get(PathToGroup(host));
  if (!ExpectOk("a member gets one", reply)) return;
  ExpectField("it has the MGID", reply.record(), kDgid, TestMgid());
  for (const auto& [in_path, in_group] : kGroupFieldsOfPath) {
    ExpectField(fmt::format("it has the group's {}", in_group.name), reply.record(), in_path,
                group.Get(in_group));
  }
  ExpectOk("its LID names the member too",
           host.sa().Get(PathToGroup(host).Unmasked(kSgid).With(kSlid, host.lid())));
}

CONFORMANCE_TEST(sa_path, to_a_group_from_outside, Verifies(req::kPathToGroupForMembers),
                 Needs(Role::kSa)) {
  CreateGroup(test.host(0));
  Host& outsider = test.host(1);
  ExpectNothingFound("its GID gets none", outsider.sa().Get(PathToGroup(outsider)));
  ExpectNothingFound(
      "its LID gets none",
      outsider.sa().Get(PathToGroup(outsider).Unmasked(kSgid).With(kSlid, outsider.lid())));
}

CONFORMANCE_TEST(sa_path, to_a_group_by_components, Verifies(req::kSaComponentMask),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record group = CreateGroup(host, DetailedCreation(TestMgid(), host.gid()));
  for (const auto& [in_path, in_group] : kGroupFieldsOfPath) {
    if (HasSelector(in_group)) continue;
    const Record query = PathToGroup(host).With(in_path, group.Get(in_group));
    ExpectOk(fmt::format("the group's {} finds it", in_path.name), host.sa().Get(query));
    ExpectNothingFound(fmt::format("another {} does not", in_path.name),
                       host.sa().Get(query.WithBitFlipped(in_path)));
  }
}

}  // namespace
}  // namespace ibconform::suites
