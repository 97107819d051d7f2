#include "conformance/rigs/multicast/groups.h"

#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"

namespace ibconform::suites {

Record Membership(const Gid& mgid, const Gid& port, uint8_t join_state) {
  return Record(mc_member::kLayout)
      .Set(mc_member::kMgid, mgid)
      .Set(mc_member::kPortGid, port)
      .Set(mc_member::kJoinState, join_state);
}

Record Creation(const Gid& mgid, const Gid& port, PKey pkey) {
  return Membership(mgid, port)
      .Set(mc_member::kQKey, 0x1234ABCD)
      .Set(mc_member::kPKey, pkey)
      .Set(mc_member::kSl, 0)
      .Set(mc_member::kFlowLabel, 0)
      .Set(mc_member::kTrafficClass, 0);
}

Record CreateGroup(Host& host, const Record& creation) {
  Require(host, sa_feature::kMulticast);
  return Given({req::kGroupCreated, "the group is created"}, host.sa().Set(creation)).record();
}

void JoinGroup(Host& host, const Gid& mgid, uint8_t join_state) {
  Require(host, sa_feature::kMulticast);
  Given({req::kGroupJoined, "the port joins the group"},
        host.sa().Set(Membership(mgid, host.gid(), join_state)));
}

void LeaveGroup(Host& host, const Gid& mgid, uint8_t join_state) {
  Given({req::kGroupLeft, "the port leaves the group"},
        host.sa().Delete(Membership(mgid, host.gid(), join_state)));
}

}  // namespace ibconform::suites
