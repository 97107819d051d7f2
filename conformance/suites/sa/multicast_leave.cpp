// Leaving multicast groups.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

bool GroupExists(Host& asker, const Gid& mgid = TestMgid()) {
  return !TableOf(asker.sa(), OfGroup(mgid)).empty();
}

// Host 1 holds each set of the three oldest bits in turn, and gives up each set.
CONFORMANCE_TEST(sa_leave, each_join_state, Verifies(req::kGroupLeft, req::kLeaveShowsRest),
                 Needs(Role::kSa)) {
  CreateGroup(test.host(0));
  Host& host = test.host(1);
  for (uint8_t held = 1; held < 8; ++held) {
    for (uint8_t named = 0; named < 8; ++named) {
      JoinGroup(host, TestMgid(), held);
      const bool valid = named != 0 && (named & ~held) == 0;
      const auto rest = static_cast<uint8_t>(valid ? held & ~named : held);
      Members expected{{test.host(0).gid(), kFullMember}};
      if (rest != 0) expected[host.gid()] = rest;

      const Reply reply = host.sa().Delete(Membership(TestMgid(), host.gid(), named));
      const bool right =
          valid ? ExpectOk({req::kGroupLeft, "some of its bits can be given up"}, reply) &&
                      ExpectMembers({req::kGroupLeft, "just those are cleared"}, host, TestMgid(),
                                    expected) &&
                      ExpectField({req::kLeaveShowsRest, "the answer shows the rest"},
                                  reply.record(), mc_member::kJoinState, rest)
                : ExpectStatus({req::kGroupLeft, "no bits, or others, are refused"}, reply,
                               Status::kRequestInvalid) &&
                      ExpectMembers({req::kGroupLeft, "a refusal changes nothing"}, host,
                                    TestMgid(), expected);
      if (!right) return;
      if (rest != 0) LeaveGroup(host, TestMgid(), rest);
    }
  }
}

CONFORMANCE_TEST(sa_leave, refusals, Verifies(req::kGroupLeft), Needs(Role::kSa)) {
  Host& host = test.host(0);
  CreateGroup(host);
  const Record leave = Membership(TestMgid(), host.gid());
  const auto invalid = {Status::kRequestInvalid, Status::kInvalidGid};
  ExpectStatus("a port that never joined",
               test.host(1).sa().Delete(Membership(TestMgid(), test.host(1).gid())), invalid);
  ExpectStatus("an unknown group", host.sa().Delete(leave.With(mc_member::kMgid, TestMgid(2))),
               invalid);
  ExpectStatus("MGID 0", host.sa().Delete(leave.With(mc_member::kMgid, Gid{})), invalid);
  ExpectStatus("an unknown port", host.sa().Delete(leave.WithBitFlipped(mc_member::kPortGid, 55)),
               invalid);
  ExpectStatus("a port of another subnet",
               host.sa().Delete(leave.WithBitFlipped(mc_member::kPortGid, 70)), invalid);
  for (const Field& field : {mc_member::kMgid, mc_member::kPortGid, mc_member::kJoinState}) {
    ExpectRefused(fmt::format("no {}", field.name), host.sa().Delete(leave.Unmasked(field)));
  }
  ExpectMembers("the member stays", host, TestMgid(), {{host.gid(), kFullMember}});
}

CONFORMANCE_TEST(sa_leave, last_full_member, Verifies(req::kGroupEnds),
                 Needs(Role::kSa, Hosts(3))) {
  CreateGroup(test.host(0));
  CreateGroup(test.host(0), TestMgid(2));
  JoinGroup(test.host(1));
  JoinGroup(test.host(1));
  JoinGroup(test.host(2), TestMgid(), kNonMember | kSendOnlyNonMember);
  LeaveGroup(test.host(0));
  if (!Expect("the group outlives its creator", GroupExists(test.host(0)))) return;

  LeaveGroup(test.host(1));
  Expect("it ends with its last full member", !GroupExists(test.host(0)));
  ExpectRefused("its other members are gone",
                test.host(2).sa().Delete(Membership(TestMgid(), test.host(2).gid(), kNonMember)));
  Expect("another group stays", GroupExists(test.host(0), TestMgid(2)));

  const Record anew = Creation(TestMgid(), test.host(1).gid()).WithBitFlipped(mc_member::kQKey);
  ExpectOk("its MGID is free for another Q_Key", test.host(1).sa().Set(anew));
  ExpectMembers("the new group has no old members", test.host(0), TestMgid(),
                {{test.host(1).gid(), kFullMember}});
}

CONFORMANCE_TEST(sa_leave, full_members_are_counted, Verifies(req::kGroupEnds), Needs(Role::kSa)) {
  Host& first = test.host(0);
  Host& second = test.host(1);
  CreateGroup(first);
  JoinGroup(second, TestMgid(), kNonMember);
  LeaveGroup(second, TestMgid(), kNonMember);
  if (!Expect("a non-member's leave does not end it", GroupExists(first))) return;
  JoinGroup(second, TestMgid(), kNonMember);
  JoinGroup(second, TestMgid(), kFullMember);
  LeaveGroup(first);
  if (!Expect("a non-member that became full keeps it", GroupExists(first))) return;
  LeaveGroup(second, TestMgid(), kFullMember);
  Expect("it ends when that one steps down", !GroupExists(first));
}

CONFORMANCE_TEST(sa_leave, send_only_full_member, Verifies(req::kGroupEnds), Needs(Role::kSa)) {
  Host& sender = test.host(1);
  Require(sender, sa_feature::kSendOnlyFullMember);
  CreateGroup(test.host(0));
  JoinGroup(sender, TestMgid(), kSendOnlyFullMember);
  LeaveGroup(test.host(0));
  if (!ExpectMembers("it keeps the group", sender, TestMgid(),
                     {{sender.gid(), kSendOnlyFullMember}}))
    return;
  LeaveGroup(sender, TestMgid(), kSendOnlyFullMember);
  Expect("the group ends with it", !GroupExists(sender));
}

// A host that stops listening may still send.
// An SA that gets this wrong may keep the group for ever, so it is not for a live subnet.
CONFORMANCE_TEST(sa_leave, full_member_keeps_sending, Verifies(req::kGroupLeft), kOwnSubnet) {
  Host& host = test.host(0);
  Require(host, sa_feature::kSendOnlyFullMember);
  CreateGroup(host);
  JoinGroup(host, TestMgid(), kSendOnlyFullMember);
  LeaveGroup(host, TestMgid(), kFullMember);
  ExpectMembers("its other bit stays", host, TestMgid(), {{host.gid(), kSendOnlyFullMember}});
}

CONFORMANCE_TEST(sa_leave, group_of_the_sm_stays, Verifies(req::kGroupJoined), kOwnSubnet) {
  test.Start(
      {.settings = SmSettings().With(setting::kPartitions, "Default=0x7fff,ipoib : ALL=full ;\n")});
  Host& host = test.host(0);
  JoinGroup(host, kBroadcastMgid);
  LeaveGroup(host, kBroadcastMgid);
  ExpectOk("the broadcast group can be joined again",
           host.sa().Set(Membership(kBroadcastMgid, host.gid())));
}

// Such a group needs no full member.
CONFORMANCE_TEST(sa_leave, part_of_a_configured_group, Verifies(req::kGroupLeft), kOwnSubnet) {
  test.Start(
      {.settings = SmSettings().With(setting::kPartitions, "Default=0x7fff,ipoib : ALL=full ;\n")});
  Host& host = test.host(0);
  JoinGroup(host, kBroadcastMgid, kNonMember | kSendOnlyNonMember);
  LeaveGroup(host, kBroadcastMgid, kNonMember);
  ExpectMembers("its other bit stays", host, kBroadcastMgid, {{host.gid(), kSendOnlyNonMember}});
}

CONFORMANCE_TEST(sa_leave, unplugged_member, Verifies(req::kLostMemberLeaves), kOwnSubnet) {
  Host& stayer = test.host(0);
  Host& leaver = test.host(1);
  CreateGroup(stayer, TestMgid(1));
  JoinGroup(leaver, TestMgid(1), kFullMember | kNonMember);
  CreateGroup(leaver, TestMgid(2));
  JoinGroup(stayer, TestMgid(2), kNonMember);
  CreateGroup(leaver, TestMgid(3));

  test.subnet().control().LinkDown(leaver.port());
  AwaitMembers("it leaves a shared group", stayer, TestMgid(1), {{stayer.gid(), kFullMember}});
  AwaitMembers("a group with no other full member ends", stayer, TestMgid(2), {});
  Expect("a group of its own ends",
         test.subnet().Poll([&] { return !GroupExists(stayer, TestMgid(3)); }));
}

}  // namespace
}  // namespace ibconform::suites
