// Requests about multicast groups.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

// Bits of JoinState.
inline constexpr uint8_t kFullMember = 1;
inline constexpr uint8_t kNonMember = 2;
inline constexpr uint8_t kSendOnlyNonMember = 4;
inline constexpr uint8_t kSendOnlyFullMember = 8;

// A transient, link-local MGID that no protocol uses.
constexpr Gid TestMgid(uint64_t number = 1) { return {0xFF12'1BC0'0000'0000, Guid(number)}; }

// That of IPoIB in the default partition.
inline constexpr Gid kBroadcastMgid{0xFF12'401B'FFFF'0000, Guid(0xFFFFFFFF)};

// The query for a group's records.
inline Record OfGroup(const Gid& mgid = TestMgid()) {
  return Record(mc_member::kLayout).Set(mc_member::kMgid, mgid);
}

// The least that joins a group, or leaves it when sent with Delete.
Record Membership(const Gid& mgid, const Gid& port, uint8_t join_state = kFullMember);

// The least that creates a group. The SA chooses its MTU and rate.
Record Creation(const Gid& mgid, const Gid& port, PKey pkey = kDefaultPKey);

// The host creates a group, as a precondition, and gets its record.
Record CreateGroup(Host& host, const Record& creation);
inline Record CreateGroup(Host& host, const Gid& mgid = TestMgid()) {
  return CreateGroup(host, Creation(mgid, host.gid()));
}

// These are preconditions too.
void JoinGroup(Host& host, const Gid& mgid = TestMgid(), uint8_t join_state = kFullMember);
void LeaveGroup(Host& host, const Gid& mgid = TestMgid(), uint8_t join_state = kFullMember);

}  // namespace ibconform::suites
