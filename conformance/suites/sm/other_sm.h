// Another subnet manager, played by the tester, for the SM under test to meet.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

// The attribute modifier of a Set(SMInfo).
enum class SmCommand : uint8_t {
  kHandover = 1,
  kAcknowledge = 2,
  kDisable = 3,
  kStandby = 4,
  kDiscover = 5
};

inline constexpr uint64_t kSharedSmKey = 0x5A11'0000'0000'0001;
inline constexpr unsigned kTestedPriority = 7;

// Gives the SM under test that key and that priority, and makes it poll often.
SmSettings Sociable(const SmSettings& settings = {});

inline Needs SeveralSms() {
  return Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle, Hosts(4));
}

// It answers polls, represses traps and accepts a handover, but configures nothing.
class OtherSm {
 public:
  // Sets IsSM on the host's port, which tells the master.
  OtherSm(Host& host, unsigned its_priority, SmState its_state);
  OtherSm(const OtherSm&) = delete;
  OtherSm& operator=(const OtherSm&) = delete;

  Host& host() const { return host_; }
  Record Info() const;
  // Sends a Set(SMInfo) with its own SMInfo.
  Reply Command(const Port& sm, SmCommand command) const;
  // Makes all ports send their traps and SA requests here, as a master would.
  void ClaimPorts() const;

  unsigned priority;
  SmState state;
  uint64_t key = kSharedSmKey;
  bool answers = true;

  unsigned polls = 0;
  std::vector<Record> handovers;  // The SMInfo that came with each.
  std::vector<Record> traps;      // Each whole SMP.

 private:
  void OnArrival(const Arrival& arrival);

  Host& host_;
};

// What the SM on this port says of itself, if it answers.
std::optional<Record> SmInfoOf(Host& asker, const Port& sm);
std::optional<SmState> StateOf(Host& asker, const Port& sm);
bool Becomes(Host& asker, const Port& sm, SmState state);

// As a precondition: the SM under test hands its subnet over to `master`, which outranks it.
void GivenHandedOver(OtherSm& master);

// How many Sets the SM on this port has sent since then. Those of SMInfo and SwitchInfo, which
// discovery may need, do not count.
size_t SetsSentBy(const Subnet& subnet, const Port& sm, Instant since = {});

}  // namespace ibconform::suites
