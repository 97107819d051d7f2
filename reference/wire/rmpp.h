// The header of the reliable multi-packet protocol (IBA vol. 1, 13.6.2).
#pragma once

#include <optional>

#include "reference/wire/mad.h"

namespace ib::wire {

inline constexpr uint8_t kRmppVersion = 1;

enum class RmppType : uint8_t { kNone = 0, kData = 1, kAck = 2, kStop = 3, kAbort = 4 };

enum class RmppStatus : uint8_t {
  kNormal = 0,
  kResourcesExhausted = 1,  // The only reason for a STOP. The rest are reasons for an ABORT.
  kTotalTimeTooLong = 118,
  kBadLength = 119,
  kBadSegment = 120,
  kBadType = 121,
  kNewWindowLastTooSmall = 122,
  kSegmentNumberTooBig = 123,
  kIllegalStatus = 124,
  kUnsupportedVersion = 125,
  kTooManyRetries = 126,
  kUnspecified = 127,
};

struct RmppHeader {
  static constexpr size_t kSize = 36;

  MadHeader mad{};
  uint8_t version = 0;
  RmppType type = RmppType::kNone;
  uint8_t rresp_time = 0;
  bool last = false;
  bool first = false;
  bool active = false;  // If clear, this is a plain MAD and the other RMPP fields mean nothing.
  RmppStatus status = RmppStatus::kNormal;
  uint32_t segment = 0;
  uint32_t length_or_window = 0;  // PayloadLength in DATA, NewWindowLast in an ACK.

  void Transfer(Codec& codec);
};

// The size of the headers that each segment repeats, or nothing if the class does not use RMPP.
std::optional<size_t> RmppHeadersSize(MgmtClass mgmt_class);

}  // namespace ib::wire
