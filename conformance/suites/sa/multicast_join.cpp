// Joining multicast groups.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/model/selectors.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// Host 0 creates it.
Record DetailedGroup(Scenario& test) {
  return CreateGroup(test.host(0), DetailedCreation(TestMgid(), test.host(0).gid()));
}

Record Joining(const Host& host, uint8_t join_state = kFullMember) {
  return Membership(TestMgid(), host.gid(), join_state);
}

void ExpectOnlyCreator(Scenario& test) {
  ExpectMembers({req::kJoinMustFit, "the members stay as they were"}, test.host(0), TestMgid(),
                {{test.host(0).gid(), kFullMember}});
}

// It is how a port learns the group's parameters.
CONFORMANCE_TEST(sa_join, answer_has_the_group, Verifies(req::kGroupJoined), Needs(Role::kSa)) {
  const Record group = DetailedGroup(test);
  Host& host = test.host(1);
  for (const uint8_t state : {kFullMember, kNonMember, kSendOnlyNonMember}) {
    const std::string name = fmt::format("JoinState {}", state);
    const Reply reply = host.sa().Set(Joining(host, state));
    if (!ExpectOk(name + " is accepted", reply)) return;
    ExpectRecord(name + " is answered with the group and the port", reply.record(),
                 group.With(mc_member::kPortGid, host.gid()).With(mc_member::kJoinState, state));
    ExpectMembers(name + " is stored", host, TestMgid(),
                  {{test.host(0).gid(), kFullMember}, {host.gid(), state}});
    LeaveGroup(host, TestMgid(), state);
  }
}

CONFORMANCE_TEST(sa_join, states_add_up, Verifies(req::kGroupJoined), Needs(Role::kSa)) {
  DetailedGroup(test);
  Host& host = test.host(1);
  uint8_t held = 0;
  for (const uint8_t state : {kNonMember, kSendOnlyNonMember, kNonMember, kFullMember}) {
    held |= state;
    const Reply reply = host.sa().Set(Joining(host, state));
    if (!ExpectOk("each join is accepted", reply)) return;
    ExpectField("the answer has all bits so far", reply.record(), mc_member::kJoinState, held);
    ExpectMembers("the port has one record", host, TestMgid(),
                  {{test.host(0).gid(), kFullMember}, {host.gid(), held}});
  }
}

CONFORMANCE_TEST(sa_join, unmasked_fields_ignored, Verifies(req::kSaReservedIgnored),
                 Needs(Role::kSa)) {
  const Record group = DetailedGroup(test);
  Host& host = test.host(1);
  Record noisy = Joining(host).WithReservedBitsSet();
  for (const Field& field : GroupParameters()) noisy = noisy.WithOnes(field);
  const Reply reply = host.sa().Set(noisy);
  if (!ExpectOk("the join is accepted", reply)) return;
  ExpectFields("the answer has the group's values", reply.record(), group, GroupParameters());
  ExpectOk("the leave is accepted", host.sa().Delete(noisy));
}

void ExpectJoinNeedsGroupsValue(const Requirement& rule, const Field& field, Scenario& test) {
  Host& host = test.host(1);
  const Record join = Joining(host).WithFieldOf(DetailedGroup(test), field);
  for (const unsigned bit : {0U, field.width - 2}) {
    const Reply reply = host.sa().Set(join.WithBitFlipped(field, bit));
    if (!ExpectStatus({rule, "another value is refused"}, reply, Status::kRequestInvalid) &&
        reply.ok())
      LeaveGroup(host);
  }
  ExpectOnlyCreator(test);
  ExpectOk({req::kGroupJoined, "the group's value is accepted"}, host.sa().Set(join));
}

void ExpectJoinedBySelector(const model::Quantity& quantity, Scenario& test) {
  const Record group = DetailedGroup(test);
  Host& host = test.host(1);
  for (const model::Constraint& constraint : model::ConstraintsOn(quantity)) {
    const Reply reply = host.sa().Set(constraint.AddedTo(Joining(host)));
    if (!Expect("each is answered", reply.answered())) return;
    if (reply.ok()) LeaveGroup(host);
    if (!constraint.MetBy(group)) {
      ExpectStatus(constraint.Name() + " is refused", reply, Status::kRequestInvalid);
    } else if (ExpectOk(constraint.Name() + " is accepted", reply)) {
      ExpectFields("the group stays as it is", reply.record(), group,
                   {quantity.selector, quantity.value});
    }
  }
}

DERIVED_TESTS(sa_join) {
  for (const Field& field : GroupParameters()) {
    if (HasSelector(field)) continue;
    const bool minor = field.name == mc_member::kMlid.name || field.name == mc_member::kScope.name;
    const Requirement& rule = minor ? req::kJoinShouldFit : req::kJoinMustFit;
    DeriveTest("sa_join", fmt::format("with_{}", field.name), Verifies(rule, req::kGroupJoined),
               Needs(Role::kSa),
               std::bind_front(ExpectJoinNeedsGroupsValue, std::cref(rule), field));
  }
  for (const model::Quantity& quantity :
       {model::kGroupMtu, model::kGroupRate, model::kGroupLifetime}) {
    const bool minor = quantity.name == model::kGroupLifetime.name;
    DeriveTest("sa_join", fmt::format("{}_selectors", quantity.name),
               Verifies(minor ? req::kJoinShouldFit : req::kSelectors), Needs(Role::kSa),
               std::bind_front(ExpectJoinedBySelector, quantity));
  }
}

CONFORMANCE_TEST(sa_join, refusals, Verifies(req::kJoinMustFit), Needs(Role::kSa)) {
  DetailedGroup(test);
  Host& host = test.host(1);
  const Record join = Joining(host);
  const auto as_port = [&](uint64_t prefix, uint64_t guid) {
    return host.sa().Set(join.With(mc_member::kPortGid, Gid{prefix, Guid(guid)}));
  };
  const auto invalid = {Status::kRequestInvalid, Status::kInvalidGid};
  const auto too_little = {Status::kRequestInvalid, Status::kInsufficientComponents};
  ExpectStatus("JoinState 0", host.sa().Set(Joining(host, 0)), Status::kRequestInvalid);
  ExpectStatus("an unknown group", host.sa().Set(join.With(mc_member::kMgid, TestMgid(2))),
               too_little);
  ExpectStatus("an unknown port", as_port(host.gid().prefix, host.guid() ^ Mask(55)), invalid);
  ExpectStatus("GUID 0", as_port(host.gid().prefix, 0), invalid);
  ExpectStatus("a port of another subnet", as_port(0xFEC0'0000'0000'7777, host.guid()), invalid);
  for (const Field& field : {mc_member::kMgid, mc_member::kPortGid, mc_member::kJoinState}) {
    ExpectStatus(fmt::format("no {}", field.name), host.sa().Set(join.Unmasked(field)), too_little);
  }
  ExpectOnlyCreator(test);
}

CONFORMANCE_TEST(sa_join, undefined_codes, Verifies(req::kUndefinedGroupCodes), Needs(Role::kSa)) {
  DetailedGroup(test);
  Host& host = test.host(0);
  for (const model::Quantity& quantity : {model::kGroupMtu, model::kGroupRate}) {
    for (const Method method : {Method::kSet, Method::kGet, Method::kGetTable, Method::kDelete}) {
      for (const uint64_t code : quantity.UndefinedCodes()) {
        // The group meets each of these, if the code is read as a number.
        const model::Constraint constraint{
            quantity, code < 2 ? Selector::kGreaterThan : Selector::kLessThan, code};
        const Reply reply = host.trusted_sa().Ask(method, constraint.AddedTo(Joining(host)));
        if (!ExpectStatus(
                fmt::format("{} refuses an undefined {}", ToString(method), quantity.name), reply,
                {Status::kRequestInvalid, Status::kInvalidField})) {
          break;
        }
      }
    }
  }
}

// On a 1x SDR link, IPoIB works only if its group is that slow.
CONFORMANCE_TEST(sa_join, link_must_carry_the_group, Verifies(req::kJoinMustFit, req::kGroupJoined),
                 kOwnSubnet) {
  Subnet& subnet = test.Start(Varied());
  Host& creator = HostNamed(subnet, "edr0");
  uint64_t number = 0;
  const auto join = [&](const char* name, Mtu mtu, unsigned megabits) {
    const Gid mgid = TestMgid(++number);
    const Record creation = DetailedCreation(mgid, creator.gid())
                                .With(mc_member::kMtu, mtu)
                                .With(mc_member::kRate, *RateCodeOf(megabits));
    Require(creator, sa_feature::kMulticast);
    if (!creator.sa().Set(creation).ok())
      NotApplicable("the SA keeps all groups within its slowest link");
    Host& host = HostNamed(subnet, name);
    return host.sa().Set(Membership(mgid, host.gid()));
  };
  const auto accepted = [](const char* name) { return Check(req::kGroupJoined, name); };
  ExpectOk(accepted("a port joins at its own rate and MTU"), join("slow", Mtu::k512, 2'500));
  ExpectOk(accepted("a rate with a higher code is no faster"), join("small", Mtu::k1024, 20'000));
  ExpectOk(accepted("an extended speed counts"), join("edr1", Mtu::k4096, 100'000));
  ExpectStatus({req::kJoinMustFit, "a slow link is refused"}, join("slow", Mtu::k512, 10'000),
               Status::kRequestInvalid);
  ExpectStatus({req::kJoinMustFit, "a rate with a lower code may be too fast"},
               join("router", Mtu::k512, 10'000), Status::kRequestInvalid);
  ExpectStatus({req::kJoinMustFit, "a port with a small MTU is refused"},
               join("small", Mtu::k2048, 2'500), Status::kRequestInvalid);
  ExpectStatus({req::kJoinMustFit, "a link with a small MTU is refused"},
               join("slow", Mtu::k1024, 2'500), Status::kRequestInvalid);
}

// A group that the SM made has no full member to keep it alive.
CONFORMANCE_TEST(sa_join, refusal_keeps_other_members, Verifies(req::kJoinMustFit), kOwnSubnet) {
  SubnetPlan plan = Partitioned();
  std::string partitions = plan.settings.values().at(std::string(setting::kPartitions.name));
  partitions.insert(partitions.find(" :", partitions.find("Red=")), ",ipoib");
  plan.settings = plan.settings.With(setting::kPartitions, partitions);
  test.Start(plan);
  const Gid mgid{0xFF12'401B'0000'0000 | uint64_t{kRed} << 16, kBroadcastMgid.guid};
  Host& listener = test.host(kRed0);
  JoinGroup(listener, mgid, kNonMember);

  const Record join = Membership(mgid, test.host(kRed1).gid());
  const auto refused = [&](const std::string& why, size_t host, const Record& request) {
    return ExpectRefused(why + " is refused", test.host(host).sa().Set(request)) &&
           ExpectMembers(why + " changes nothing", listener, mgid, {{listener.gid(), kNonMember}});
  };
  const bool held =
      refused("an impossible MTU", kRed1,
              model::Constraint{model::kGroupMtu, Selector::kGreaterThan, 5}.AddedTo(join)) &&
      refused("an impossible rate", kRed1,
              model::Constraint{model::kGroupRate, Selector::kLessThan, 2}.AddedTo(join)) &&
      refused("JoinState 0", kRed1, join.With(mc_member::kJoinState, 0)) &&
      refused("another Q_Key", kRed1, join.With(mc_member::kQKey, 0x77));
  if (held) refused("a stranger", kBlue0, Membership(mgid, test.host(kBlue0).gid()));
}

CONFORMANCE_TEST(sa_join, needs_the_partition, Verifies(req::kJoinMustFit, req::kGroupJoined),
                 kOwnSubnet) {
  Subnet& subnet = test.Start(Partitioned());
  Host& creator = test.host(kRed0);
  Host& stranger = test.host(kBlue0);
  Host& limited = test.host(kLimitedRed0);
  CreateGroup(creator, Creation(TestMgid(), creator.gid(), kRed));
  const auto expect_refused = [](const char* check, Host& asker, const Record& request) {
    ExpectStatus({req::kJoinMustFit, check}, asker.sa().Set(request), Status::kRequestInvalid);
  };
  expect_refused("a stranger cannot join", stranger, Joining(stranger));
  expect_refused("naming the key does not help", stranger,
                 Joining(stranger).With(mc_member::kPKey, kRed));
  expect_refused("a member cannot join a stranger", creator, Joining(stranger));
  expect_refused("a stranger cannot join a member", stranger, Joining(test.host(kRed1)));
  expect_refused("a member cannot join a port that it reaches in another partition", creator,
                 Membership(TestMgid(), subnet.port("switch0").gid()));
  ExpectOnlyCreator(test);
  ExpectOk({req::kGroupJoined, "a limited member can join"},
           limited.sa().Set(Joining(limited).With(mc_member::kPKey, kRed)));
}

// A host may join before it has learnt the prefix.
CONFORMANCE_TEST(sa_join, link_local_port_gid, Verifies(req::kLinkLocalGids, req::kGroupJoined),
                 kOwnSubnet) {
  test.Start({.settings = SmSettings().With(setting::kSubnetPrefix, 0xFEC0'0000'0000'1234)});
  DetailedGroup(test);
  Host& host = test.host(1);
  ExpectOk({req::kGroupJoined, "the subnet's prefix joins"}, host.sa().Set(Joining(host)));
  ExpectOk({req::kGroupJoined, "the subnet's prefix leaves"}, host.sa().Delete(Joining(host)));

  const Record local = Membership(TestMgid(), {kLinkLocalPrefix, host.guid()});
  for (const Method method : {Method::kSet, Method::kDelete}) {
    const Reply reply = host.sa().Ask(method, local);
    if (!ExpectOk({req::kLinkLocalGids, ToString(method) + " is accepted"}, reply)) return;
    ExpectFields({req::kLinkLocalGids, ToString(method) + " echoes the GID"}, reply.record(), local,
                 {mc_member::kPortGid});
  }
}

}  // namespace
}  // namespace ibconform::suites
