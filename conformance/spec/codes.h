// The values that enumerated fields take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>

namespace ibconform::spec {

inline constexpr size_t kMadSize = 256;

enum class MadClass : uint8_t {
  kSubnLidRouted = 0x01,
  kSubnAdm = 0x03,
  kPerformance = 0x04,
  kBoardManagement = 0x05,
  kDeviceManagement = 0x06,
  kCommunication = 0x07,
  kFirstVendor = 0x09,
  kFirstVendorWithOui = 0x30,
  kLastVendorWithOui = 0x4F,
  kSubnDirected = 0x81,
};

enum class Method : uint8_t {
  kGet = 0x01,
  kSet = 0x02,
  kSend = 0x03,
  kTrap = 0x05,
  kReport = 0x06,
  kTrapRepress = 0x07,
  kGetTable = 0x12,
  kGetTraceTable = 0x13,
  kGetMulti = 0x14,
  kDelete = 0x15,
  kGetResp = 0x81,
  kReportResp = 0x86,
  kGetTableResp = 0x92,
  kGetMultiResp = 0x94,
  kDeleteResp = 0x95,
};

constexpr bool IsResponse(Method method) {
  return static_cast<uint8_t>(method) >= 0x80 || method == Method::kTrapRepress;
}

// The low byte is common to all classes. The high byte is the SA's.
enum class Status : uint16_t {
  kOk = 0x0000,
  kBusy = 0x0001,
  kRedirect = 0x0002,
  kBadVersion = 0x0004,
  kUnsupportedMethod = 0x0008,
  kUnsupportedAttribute = 0x000C,
  kInvalidField = 0x001C,
  kNoResources = 0x0100,
  kRequestInvalid = 0x0200,
  kNoRecords = 0x0300,
  kTooManyRecords = 0x0400,
  kInvalidGid = 0x0500,
  kInsufficientComponents = 0x0600,
  kDenied = 0x0700,
};

enum class RmppType : uint8_t { kNone = 0, kData = 1, kAck = 2, kStop = 3, kAbort = 4 };

enum class RmppStatus : uint8_t {
  kNormal = 0,
  kResourcesExhausted = 1,
  kTimeTooLong = 118,
  kBadLength = 119,
  kBadSegment = 120,
  kBadType = 121,
  kWindowTooSmall = 122,
  kSegmentTooBig = 123,
  kIllegalStatus = 124,
  kUnsupportedVersion = 125,
  kTooManyRetries = 126,
  kUnspecified = 127,
};

enum class NodeType : uint8_t { kHost = 1, kSwitch = 2, kRouter = 3 };
enum class PortState : uint8_t { kNoChange = 0, kDown = 1, kInit = 2, kArmed = 3, kActive = 4 };
enum class PhysicalState : uint8_t {
  kNoChange = 0,
  kSleep = 1,
  kPolling = 2,
  kDisabled = 3,
  kLinkUp = 5,
};
enum class SmState : uint8_t { kNotActive = 0, kDiscovering = 1, kStandby = 2, kMaster = 3 };
enum class Selector : uint8_t { kGreaterThan = 0, kLessThan = 1, kExactly = 2, kBest = 3 };
enum class Mtu : uint8_t { k256 = 1, k512 = 2, k1024 = 3, k2048 = 4, k4096 = 5 };

constexpr unsigned BytesOf(Mtu mtu) { return 128U << static_cast<unsigned>(mtu); }

enum class NoticeType : uint8_t {
  kFatal = 0,
  kUrgent = 1,
  kSecurity = 2,
  kSubnetManagement = 3,
  kInformational = 4,
};
enum class Producer : uint8_t { kHost = 1, kSwitch = 2, kRouter = 3, kClassManager = 4 };

enum class Trap : uint16_t {
  kPortInService = 64,
  kPortOutOfService = 65,
  kGroupCreated = 66,
  kGroupDeleted = 67,
  kLinkStateChanged = 128,
  kLinkIntegrity = 129,
  kBufferOverrun = 130,
  kFlowControlWatchdog = 131,
  kLocalChanges = 144,
  kSystemImageChanged = 145,
  kBadMKey = 256,
  kBadPKey = 257,
  kBadQKey = 258,
  kSwitchBadPKey = 259,
};

// Bits of PortInfo's CapabilityMask.
namespace capability {
inline constexpr uint32_t kIsSm = 1U << 1;
inline constexpr uint32_t kNotice = 1U << 2;
inline constexpr uint32_t kTrap = 1U << 3;
inline constexpr uint32_t kSlMapping = 1U << 6;
inline constexpr uint32_t kLedInfo = 1U << 9;
inline constexpr uint32_t kSmDisabled = 1U << 10;
inline constexpr uint32_t kSystemImageGuid = 1U << 11;
inline constexpr uint32_t kSwitchPKeyTrap = 1U << 12;
inline constexpr uint32_t kExtendedSpeeds = 1U << 14;
inline constexpr uint32_t kCapabilityMask2 = 1U << 15;
inline constexpr uint32_t kCommunicationManagement = 1U << 16;
inline constexpr uint32_t kDirectedNotice = 1U << 21;
inline constexpr uint32_t kCapabilityMaskNotice = 1U << 22;
inline constexpr uint32_t kClientReregister = 1U << 25;
inline constexpr uint32_t kOtherLocalChangesNotice = 1U << 26;
inline constexpr uint32_t kMulticastFdbTop = 1U << 30;
}  // namespace capability

std::string ToString(Method method);
std::string ToString(Status status);
std::ostream& operator<<(std::ostream& out, Method method);
std::ostream& operator<<(std::ostream& out, Status status);
std::ostream& operator<<(std::ostream& out, PortState state);
std::ostream& operator<<(std::ostream& out, SmState state);

}  // namespace ibconform::spec
