// The wrappers, each of which uses one freedom.
#pragma once

#include "conformance/fabric/fabric.h"
#include "conformance/spec/field.h"
#include "conformance/targets/sm/variants/wrapper.h"

namespace ibconform::targets {

// --- timing.cpp ---

// The SA advertises this RespTimeValue, and takes from a third to nearly all of that time.
std::unique_ptr<Wrapper> AnswerLate(unsigned resp_time_value, uint64_t seed);
// SMInfo and TrapRepress come nearly as late as the port's RespTimeValue allows.
std::unique_ptr<Wrapper> AnswerSmpsLate();
std::unique_ptr<Wrapper> StartSlowly();
// It lets a link settle before it looks at it.
std::unique_ptr<Wrapper> HoldOffAfterLinkChanges();

// --- deferrals.cpp ---

std::unique_ptr<Wrapper> AnswerBusyFirst();
// The SA serves on another QP, and its QP1 only says so.
void RedirectSa(fabric::Fabric& fabric);

// --- choices.cpp ---

std::unique_ptr<Wrapper> ShuffleRecords(uint64_t seed);
// Gives each port without a LID one from the top down, with gaps, which the reference then keeps.
void ChooseOtherLids(fabric::Fabric& fabric, unsigned lmc);
// Each block of MLIDs is used from its end.
std::unique_ptr<Wrapper> ChooseOtherMlids();
// Each RMPP receiver lets so many segments come unacknowledged.
void ChooseRmppWindow(fabric::Fabric& fabric, uint32_t segments);

// --- lacks.cpp ---

enum class Feature : uint8_t {
  kMulticast,
  kMultiPath,
  kCapabilityMatching,
  kAliasGuids,
  kOptionalRecords,
  kSendOnlyFullMembers,
  kMulticastServices,
  kNewerRates,
};
std::unique_ptr<Wrapper> Lack(Feature feature);

}  // namespace ibconform::targets
