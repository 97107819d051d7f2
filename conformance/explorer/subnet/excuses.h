// The written tests whose defects a history can leave to them. While one is excused, a history does
// what its comment says, and no more.
#pragma once

#include <array>

namespace ibconform::suites::histories::excuse {

// Send-only members may receive.
inline constexpr const char* kSendersReceive = "sa.delivery.not_to_a_send_only_member";
// No member gives up just one of its two kinds of full membership.
inline constexpr const char* kPartialLeave = "sa.leave.full_member_keeps_sending";
// Only the first block of a P_Key table is compared.
inline constexpr const char* kPKeyBlocks = "sa.records.pkey";
// SL-to-VL records are compared only with QoS.
inline constexpr const char* kLanesUnread = "sa.records.sl_to_vl";
// No subscription to the SM's own traps names a port.
inline constexpr const char* kSubjectFilter = "events.filter.port_that_went";
// No LID range ends in 0.
inline constexpr const char* kRangeEndZero = "events.filter.lid_range_end_zero";
// A subscription by GID has a LID range that no other has.
inline constexpr const char* kGidOrNone = "events.identity.gid_or_none";

// A host that has rebooted need not have its aliases.
inline constexpr const char* kAliasAfterReboot = "sa.alias.after_a_reboot";
// The link of a host that is a full member of no partition need not have records.
inline constexpr const char* kLinksOfLimited = "sa.records.link_of_a_limited_member";
// After a change in the middle of a sweep, a switch may have to report another.
inline constexpr const char* kChangeInASweep = "sm.midsweep.change_as_the_flag_is_cleared";
// No node reboots in the middle of a sweep.
inline constexpr const char* kRebootInASweep = "sm.midsweep.switch_reboots_before_arming";
// No host gets a new description while several SMs run.
inline constexpr const char* kRenamedUnderAnother = "sm.unannounced.description_before_a_takeover";
// A member of the broadcast group gives up all of its JoinState or none.
inline constexpr const char* kLeaveOfConfigured = "sa.leave.part_of_a_configured_group";
// With a window of one SMP, only one SM runs: two would wait for each other's SMInfo.
inline constexpr const char* kAnswersWait = "sm.vl15.sm_info_answer_passes_a_full_window";
// With an M_Key, nobody subscribes to all traps.
inline constexpr const char* kWildcardGetsSecrets =
    "events.trust.wildcard_brings_no_security_notices";
// Once SMPs have been lost, a host need not have its aliases.
inline constexpr const char* kLostAliasSet = "sa.alias.set_is_lost";
// SMs that run together have the same partitions.
inline constexpr const char* kKeyIndexTaken = "sm.partitions.index_taken_by_another_master";
// No node reboots while a fault or a hurry is waiting.
inline constexpr const char* kRebootedAndMissed = "sm.midsweep.rebooted_host_leaves";
// No host gets a new description while a fault is waiting.
inline constexpr const char* kLostDescription = "sa.records.description_after_a_lost_get";

inline constexpr std::array kAll{
    kSendersReceive,    kPartialLeave,      kPKeyBlocks,          kLanesUnread,
    kSubjectFilter,     kRangeEndZero,      kGidOrNone,           kAliasAfterReboot,
    kLinksOfLimited,    kChangeInASweep,    kRebootInASweep,      kRenamedUnderAnother,
    kLeaveOfConfigured, kAnswersWait,       kWildcardGetsSecrets, kLostAliasSet,
    kKeyIndexTaken,     kRebootedAndMissed, kLostDescription};

}  // namespace ibconform::suites::histories::excuse
