// Get and GetTable of MCMemberRecord.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/model/selectors.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Record Anonymous(const Record& member) {
  return member.With(mc_member::kPortGid, Gid{})
      .With(mc_member::kJoinState, 0)
      .With(mc_member::kProxyJoin, 0);
}

CONFORMANCE_TEST(sa_groups, listed_by_trust, Verifies(req::kGroupsListed), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record first = CreateGroup(host, DetailedCreation(TestMgid(), host.gid()));
  JoinGroup(test.host(1), TestMgid(), kNonMember);
  const Record second =
      first.With(mc_member::kPortGid, test.host(1).gid()).With(mc_member::kJoinState, kNonMember);

  ExpectTable("a trusted table has each member", host.trusted_sa().GetTable(OfGroup()),
              {first, second});
  ExpectTable("a trusted Get finds one member",
              host.trusted_sa().Get(OfGroup().With(mc_member::kPortGid, test.host(1).gid())),
              {second});
  ExpectTable("an untrusted table has the group once", host.sa().GetTable(OfGroup()),
              {Anonymous(first)});
  ExpectTable("an untrusted Get finds the group", host.sa().Get(OfGroup()), {Anonymous(first)});
  ExpectEqual("an untrusted table of all groups has it once",
              Matching(TableOf(host.sa(), Record(mc_member::kLayout)), OfGroup()).size(), 1);
}

CONFORMANCE_TEST(sa_groups, proxy_hidden_from_untrusted, Verifies(req::kGroupsListed),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record group = CreateGroup(host, Creation(TestMgid(), test.host(1).gid()));
  const Reply reply = host.sa().GetTable(OfGroup().With(mc_member::kPortGid, test.host(1).gid()));
  // The SA may also decline to say whether the port is a member.
  ExpectTable("naming the port shows no more", reply,
              reply.records().empty() ? Records{} : Records{Anonymous(group)});
}

CONFORMANCE_TEST(sa_groups, listed_within_partition,
                 Verifies(req::kGroupsListed, req::kGroupKeysHidden), kOwnSubnet) {
  test.Start(Partitioned());
  const Record group =
      CreateGroup(test.host(kRed0), Creation(TestMgid(), test.host(kRed0).gid(), kRed));
  ExpectTable({req::kGroupsListed, "a full member sees it"},
              test.host(kRed1).sa().GetTable(OfGroup()), {Anonymous(group)});
  ExpectTable({req::kGroupsListed, "a limited member sees it"},
              test.host(kLimitedRed0).sa().GetTable(OfGroup()), {Anonymous(group)});
  const SaClient stranger = test.host(kBlue0).sa();
  ExpectNothingFound({req::kGroupKeysHidden, "a stranger cannot ask for it"},
                     stranger.GetTable(OfGroup()));
  Expect({req::kGroupKeysHidden, "a stranger's table lacks it"},
         Matching(TableOf(stranger, Record(mc_member::kLayout)), OfGroup()).empty());
}

// Two groups that differ in each parameter but the partition, with members that differ too.
void AddVariousMembers(Scenario& test) {
  Host& host = test.host(0);
  CreateGroup(host, DetailedCreation(TestMgid(), host.gid()));
  JoinGroup(test.host(1), TestMgid(), kNonMember);
  const Gid site_local{0xFF15'1BC0'0000'0000, Guid(2)};
  CreateGroup(test.host(1), Creation(site_local, test.host(1).gid())
                                .With(mc_member::kScope, 5)
                                .WithBitFlipped(mc_member::kQKey, 20));
}

void ExpectMembersMatchingBy(const Field& field, Scenario& test) {
  AddVariousMembers(test);
  const SaClient sa = test.host(0).trusted_sa();
  const Records table = TableOf(sa, Record(mc_member::kLayout));
  if (field.bit == mc_member::kPortGid.bit) {
    // A group without members may have a record with no port. Whether the prefix counts is open.
    ExpectMatchingBy(sa, Where(table, [&](const Record& record) { return !record.IsZero(field); }),
                     field, {.bits = 64});
  } else {
    // Whether the membership bit of a P_Key counts is open too.
    ExpectMatchingBy(sa, table, field,
                     {.bits = field.bit == mc_member::kPKey.bit ? 15 : field.width});
  }
}

DERIVED_TESTS(sa_member_mask) {
  std::vector<Field> fields = GroupParameters();
  std::erase_if(fields, HasSelector);
  fields.insert(fields.end(), {mc_member::kMgid, mc_member::kPortGid, mc_member::kJoinState});
  for (const Field& field : fields) {
    DeriveTest("sa_mask", fmt::format("member_{}", field.name), Verifies(req::kSaComponentMask),
               Needs(Role::kSa), std::bind_front(ExpectMembersMatchingBy, field));
  }
}

CONFORMANCE_TEST(sa_mask, member_port_and_state, Verifies(req::kSaComponentMask),
                 Needs(Role::kSa)) {
  AddVariousMembers(test);
  const SaClient sa = test.host(0).trusted_sa();
  const Record query = Membership(TestMgid(), test.host(1).gid(), kNonMember);
  ExpectOk("its JoinState finds the member", sa.Get(query));
  ExpectNothingFound("another does not", sa.Get(query.With(mc_member::kJoinState, kFullMember)));
  ExpectNothingFound("another scope does not", sa.Get(query.With(mc_member::kScope, 5)));
}

void ExpectFoundBySelector(const model::Quantity& quantity, Scenario& test) {
  Host& host = test.host(0);
  const Record group = CreateGroup(host, DetailedCreation(TestMgid(), host.gid()));
  for (const model::Constraint& constraint : model::ConstraintsOn(quantity)) {
    const Reply reply = host.sa().GetTable(constraint.AddedTo(OfGroup()));
    if (!Expect("each is answered", reply.answered())) return;
    Expect(constraint.Name() + (constraint.MetBy(group) ? " finds the group" : " does not find it"),
           reply.records().empty() != constraint.MetBy(group));
  }
}

DERIVED_TESTS(sa_groups) {
  for (const model::Quantity& quantity :
       {model::kGroupMtu, model::kGroupRate, model::kGroupLifetime}) {
    const bool is_lifetime = quantity.name == model::kGroupLifetime.name;
    DeriveTest("sa_groups", fmt::format("{}_selectors", quantity.name),
               Verifies(is_lifetime ? req::kGroupsByLifetime : req::kSelectors), Needs(Role::kSa),
               std::bind_front(ExpectFoundBySelector, quantity));
  }
}

}  // namespace
}  // namespace ibconform::suites
