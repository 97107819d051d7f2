// Notices: making ports raise them, and saying which ones a subscriber should get.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

inline constexpr uint32_t kSomeVendor = 0x02A5C3;
inline constexpr uint16_t kSomeDevice = 0x5A17;

// The notice that this port would send, with true details, as a Report should carry it.
Record NoticeFrom(const Port& issuer, Trap trap = Trap::kSystemImageChanged);
Record VendorNoticeFrom(const Port& issuer, uint32_t vendor = kSomeVendor,
                        uint16_t device = kSomeDevice);

// One of traps 64 to 67, which the SM issues about a port or a group.
Record NoticeAbout(Subnet& subnet, Trap trap, const Gid& subject);

// The notice's issuer sends it as a trap. Returns the notice, once the SM has repressed it.
Record Raise(Subnet& subnet, const Record& notice);

// Whether two notices tell of one event. Their details may still differ.
bool SameEvent(const Record& a, const Record& b);

}  // namespace ibconform::suites
