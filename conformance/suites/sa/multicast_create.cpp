// Creating multicast groups.
#include <fmt/format.h>

#include <algorithm>
#include <set>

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

Host& Creator(Scenario& test) {
  Require(test.host(0), sa_feature::kMulticast);
  return test.host(0);
}

void ExpectNoGroup(Host& host, const Gid& mgid) {
  ExpectTable("no group is left behind", host.sa().GetTable(OfGroup(mgid)), {});
}

CONFORMANCE_TEST(sa_create, as_asked, Verifies(req::kGroupCreated), Needs(Role::kSa)) {
  Host& host = Creator(test);
  const Record creation = DetailedCreation(TestMgid(), host.gid());
  const Reply reply = host.sa().Set(creation);
  if (!ExpectOk("it is created", reply)) return;
  ExpectRecord("it has what was asked for", reply.record(), creation, {mc_member::kMlid});
  Expect("it has a multicast LID", IsMulticast(reply.record().Get<Lid>(mc_member::kMlid)));
  ExpectTable("its creator is its member", host.trusted_sa().GetTable(OfGroup()), {reply.record()});
}

CONFORMANCE_TEST(sa_create, mgid_chosen_by_the_sa, Verifies(req::kGroupCreated), Needs(Role::kSa)) {
  Host& host = Creator(test);
  std::set<Gid> chosen;
  for (const uint64_t scope : {2, 2, 5}) {
    const Record creation = Creation(Gid{}, host.gid());
    const Reply reply =
        host.sa().Set(scope == 2 ? creation : creation.With(mc_member::kScope, scope));
    if (!ExpectOk("it is created", reply)) return;
    const Gid mgid = reply.record().GetGid(mc_member::kMgid);
    ExpectEqual("its MGID is transient, with the scope and the SA's signature", mgid.prefix >> 32,
                0xFF10'A01B | scope << 16);
    Expect("its MGID is new", chosen.insert(mgid).second);
    ExpectOk("another port can join it",
             test.host(1).sa().Set(Membership(mgid, test.host(1).gid())));
  }
}

CONFORMANCE_TEST(sa_create, each_has_its_mlid, Verifies(req::kGroupCreated, req::kGroupHasOwnMlid),
                 Needs(Role::kSa)) {
  Host& host = Creator(test);
  std::set<uint64_t> mlids;
  // MGIDs that differ in one byte, each byte in turn.
  for (unsigned bit = 0; bit < 112; bit += 8) {
    const Record creation = Creation(TestMgid(2), host.gid()).WithBitFlipped(mc_member::kMgid, bit);
    const Reply reply = host.sa().Set(creation);
    if (!ExpectOk({req::kGroupCreated, "each is created"}, reply)) return;
    if (!Expect({req::kGroupHasOwnMlid, "no two share an MLID"},
                mlids.insert(reply.record().Get(mc_member::kMlid)).second))
      return;
  }
}

// The SA may ignore the MLID of a request or refuse it, but two groups must not mix.
CONFORMANCE_TEST(sa_create, mlid_in_request, Verifies(req::kGroupCreated, req::kGroupHasOwnMlid),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const uint64_t taken = CreateGroup(host).Get(mc_member::kMlid);
  uint64_t number = 1;
  for (const uint64_t mlid :
       {taken, uint64_t{1}, uint64_t{0xBFFF}, uint64_t{0xFFFE}, uint64_t{0xFFFF}}) {
    const Reply reply =
        host.sa().Set(Creation(TestMgid(++number), host.gid()).With(mc_member::kMlid, mlid));
    if (!Expect({req::kSaAlwaysAnswers, "it is answered"}, reply.answered())) return;
    const auto given = reply.record().Get<Lid>(mc_member::kMlid);
    Expect({req::kGroupCreated, "a group gets a multicast LID"}, !reply.ok() || IsMulticast(given));
    Expect({req::kGroupHasOwnMlid, "a group gets a free multicast LID"},
           !reply.ok() || given != taken);
  }
}

CONFORMANCE_TEST(sa_create, needs_components, Verifies(req::kGroupNeedsComponents),
                 Needs(Role::kSa)) {
  Host& host = Creator(test);
  for (const Field& field :
       {mc_member::kPortGid, mc_member::kJoinState, mc_member::kQKey, mc_member::kPKey,
        mc_member::kSl, mc_member::kFlowLabel, mc_member::kTrafficClass}) {
    const std::string name(field.name);
    ExpectStatus(name + " is needed", host.sa().Set(Creation(Gid{}, host.gid()).Unmasked(field)),
                 Status::kInsufficientComponents);
    // With an MGID, this may also be read as joining a group that is not there.
    ExpectStatus(name + " is needed with an MGID",
                 host.sa().Set(Creation(TestMgid(), host.gid()).Unmasked(field)),
                 {Status::kInsufficientComponents, Status::kRequestInvalid});
  }
  ExpectNoGroup(host, TestMgid());
}

CONFORMANCE_TEST(sa_create, needs_a_full_member, Verifies(req::kGroupNeedsComponents),
                 Needs(Role::kSa)) {
  Host& host = Creator(test);
  for (const int state : {0, +kNonMember, +kSendOnlyNonMember, kNonMember | kSendOnlyNonMember}) {
    ExpectStatus(fmt::format("JoinState {} is refused", state),
                 host.sa().Set(Creation(TestMgid(), host.gid()).With(mc_member::kJoinState, state)),
                 Status::kRequestInvalid);
  }
  ExpectNoGroup(host, TestMgid());
}

CONFORMANCE_TEST(sa_create, mgid_must_be_valid, Verifies(req::kMgidValid), Needs(Role::kSa)) {
  Host& host = Creator(test);
  const auto create = [&](uint64_t head) {
    return host.sa().Set(
        Creation({head << 32, Guid(1)}, host.gid()).With(mc_member::kScope, head >> 16 & 0xF));
  };
  for (const auto& [name, head] : std::vector<std::pair<std::string, uint64_t>>{
           {"a unicast GID", 0xFE12'1BC0},
           {"the first reserved flag", 0xFF92'1BC0},
           {"the second reserved flag", 0xFF52'1BC0},
           {"the third reserved flag", 0xFF32'1BC0},
           {"the SA's signature with link-local scope", 0xFF12'A01B}}) {
    ExpectStatus(name + " is refused", create(head),
                 {Status::kRequestInvalid, Status::kInvalidGid});
  }
  ExpectOk("site-local scope is accepted", create(0xFF15'1BC0));
  ExpectOk("the SA's signature with site-local scope is accepted", create(0xFF15'A01B));
}

CONFORMANCE_TEST(sa_create, needs_the_partition, Verifies(req::kJoinMustFit), kOwnSubnet) {
  test.Start(Partitioned());
  Host& host = Creator(test);
  for (const auto& [name, key] :
       std::vector<std::pair<std::string, PKey>>{{"a stranger's key", kBlue},
                                                 {"an unknown key", PKey(0x8777)},
                                                 {"key 0", PKey(0)},
                                                 {"key 0x8000", PKey(0x8000)}}) {
    ExpectStatus(name + " is refused", host.sa().Set(Creation(TestMgid(), host.gid(), key)),
                 Status::kRequestInvalid);
  }
  ExpectNoGroup(test.host(kBlue0), TestMgid());
  ExpectOk("its own key is accepted", host.sa().Set(Creation(TestMgid(), host.gid(), kRed)));
}

uint64_t MostOnLink(const model::Quantity& quantity, const Port& port) {
  return quantity.is_rate() ? *RateCodeOf(MegabitsOf(port.rate()))
                            : port.Get(port_info::kNeighborMtu);
}

// Each port here can do more than its link, or its link more than the others.
CONFORMANCE_TEST(sa_create, defaults_fit_the_link, Verifies(req::kGroupCreated), kOwnSubnet) {
  Subnet& subnet = test.Start(Varied());
  Creator(test);
  uint64_t number = 0;
  for (const std::string name : {"slow", "small", "edr0"}) {
    Host& host = HostNamed(subnet, name);
    const Reply reply = host.sa().Set(Creation(TestMgid(++number), host.gid()));
    if (!ExpectOk(name + " can create a group", reply)) continue;
    for (const model::Quantity& quantity : {model::kGroupMtu, model::kGroupRate}) {
      Expect(fmt::format("the link of {} carries its {}", name, quantity.name),
             quantity.Fits(reply.record().Get(quantity.value), MostOnLink(quantity, host.port())));
      ExpectField("its selectors say exactly", reply.record(), quantity.selector,
                  Selector::kExactly);
    }
  }
}

// All links are 4x FDR with MTU 2048, which have codes on both sides.
void ExpectCreatedBySelector(const model::Quantity& quantity, Scenario& test) {
  fabric::Topology topology = TwoSwitches(2);
  for (fabric::LinkPlan& link : topology.links) link.rate = {Width::k4x, Speed::kFdr};
  test.Start({.topology = topology, .prepare = [](Fabric& fabric) {
                fabric.FindEndPort("host0").Set(port_info::kMtuCap, Mtu::k4096);
                fabric.FindEndPort("host0").peer()->Set(port_info::kMtuCap, Mtu::k2048);
              }});
  Host& host = Creator(test);
  const uint64_t most = MostOnLink(quantity, host.port());
  uint64_t number = 0;
  for (const model::Constraint& constraint : model::ConstraintsOn(quantity)) {
    const Reply reply = host.sa().Set(constraint.AddedTo(Creation(TestMgid(++number), host.gid())));
    if (!Expect("each is answered", reply.answered())) return;
    if (reply.ok()) {
      Expect(constraint.Name() + " is met within the link's means",
             constraint.MetBy(reply.record()) &&
                 quantity.Fits(reply.record().Get(quantity.value), most),
             ToString(reply.record()));
      continue;
    }
    const bool possible = std::ranges::any_of(quantity.DefinedCodes(), [&](uint64_t code) {
      return (code == most || quantity.SurelyLess(code, most)) && constraint.SurelyMetBy(code);
    });
    ExpectStatus(constraint.Name() + (possible ? " is accepted" : " is refused as invalid"), reply,
                 possible ? Status::kOk : Status::kRequestInvalid);
  }
}

CONFORMANCE_TEST(sa_create, mtu_selectors, Verifies(req::kGroupRealizable), kOwnSubnet) {
  ExpectCreatedBySelector(model::kGroupMtu, test);
}

CONFORMANCE_TEST(sa_create, rate_selectors, Verifies(req::kGroupRealizable), kOwnSubnet) {
  ExpectCreatedBySelector(model::kGroupRate, test);
}

CONFORMANCE_TEST(sa_create, lifetime_selectors, Verifies(req::kGroupRealizable), Needs(Role::kSa)) {
  Host& host = Creator(test);
  uint64_t number = 0;
  for (const model::Constraint& constraint : model::ConstraintsOn(model::kGroupLifetime)) {
    const Reply reply = host.sa().Set(constraint.AddedTo(Creation(TestMgid(++number), host.gid())));
    if (!Expect("each is answered", reply.answered())) return;
    Expect(constraint.Name() + " is met or refused",
           !reply.ok() || constraint.MetBy(reply.record()));
  }
}

CONFORMANCE_TEST(sa_create, ipoib_group, Verifies(req::kIpoibGroups), kOwnSubnet) {
  test.Start(
      {.settings = SmSettings().With(setting::kPartitions, "Default=0x7fff,ipoib : ALL=full ;\n")});
  Host& host = Creator(test);
  const Record broadcast = Given({req::kGroupJoined, "the host joins the broadcast group"},
                                 host.sa().Set(Membership(kBroadcastMgid, host.gid())))
                               .record();
  const auto like_broadcast = [&](uint64_t prefix) {
    Record creation = Creation({prefix, Guid(0xFB)}, host.gid());
    for (const Field& field :
         {mc_member::kQKey, mc_member::kPKey, mc_member::kSl, mc_member::kFlowLabel,
          mc_member::kTrafficClass, mc_member::kHopLimit}) {
      creation = creation.WithFieldOf(broadcast, field);
    }
    return creation;
  };
  for (const auto& [name, prefix] :
       {std::pair{"an IPv4 group", kBroadcastMgid.prefix},
        std::pair{"an IPv6 group", kBroadcastMgid.prefix | Mask(45)}}) {
    ExpectRefused(fmt::format("{} with another Q_Key is refused", name),
                  host.sa().Set(like_broadcast(prefix)
                                    .WithBitFlipped(mc_member::kQKey)
                                    .WithBitFlipped(mc_member::kMgid)));
    ExpectOk(fmt::format("{} like the broadcast group is accepted", name),
             host.sa().Set(like_broadcast(prefix)));
  }
}

}  // namespace
}  // namespace ibconform::suites
