// The header that all management datagrams share (IBA vol. 1, 13.4.3).
#pragma once

#include "reference/wire/codec.h"

namespace ib::wire {

inline constexpr size_t kMadSize = 256;
inline constexpr uint8_t kBaseVersion = 1;

enum class MgmtClass : uint8_t {
  kSubnLidRouted = 0x01,
  kSubnAdm = 0x03,
  kPerf = 0x04,
  kDevMgt = 0x06,
  kComMgt = 0x07,
  kDevAdm = 0x10,
  kBis = 0x12,
  kSubnDirectedRoute = 0x81,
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

enum class Status : uint16_t {
  kOk = 0,
  kBusy = 0x0001,
  kRedirect = 0x0002,
  kBadVersion = 0x0004,
  kUnsupportedMethod = 0x0008,
  kUnsupportedAttribute = 0x000C,
  kInvalidField = 0x001C,
  // The high byte belongs to the class. These are the SA's.
  kNoResources = 0x0100,
  kRequestInvalid = 0x0200,
  kNoRecords = 0x0300,
  kTooManyRecords = 0x0400,
  kInvalidGid = 0x0500,
  kInsufficientComponents = 0x0600,
  kDenied = 0x0700,
};

inline constexpr uint8_t kResponseBit = 0x80;

constexpr bool IsSmp(MgmtClass mgmt_class) {
  return mgmt_class == MgmtClass::kSubnLidRouted || mgmt_class == MgmtClass::kSubnDirectedRoute;
}

// These vendor classes name their vendor in each MAD, and may use RMPP.
constexpr bool HasOui(MgmtClass mgmt_class) {
  return Raw(mgmt_class) >= 0x30 && Raw(mgmt_class) <= 0x4F;
}

constexpr bool IsResponse(Method method) {
  return (Raw(method) & kResponseBit) || method == Method::kTrapRepress;
}

constexpr Method ResponseTo(Method request) {
  if (request == Method::kSet) return Method::kGetResp;
  if (request == Method::kTrap) return Method::kTrapRepress;
  if (request == Method::kGetTraceTable) return Method::kGetTableResp;
  return static_cast<Method>(Raw(request) | kResponseBit);
}

struct MadHeader {
  static constexpr size_t kSize = 24;

  uint8_t base_version = kBaseVersion;
  MgmtClass mgmt_class{};
  uint8_t class_version = 1;
  Method method{};
  Status status = Status::kOk;
  uint16_t class_specific = 0;
  uint64_t tid = 0;
  uint16_t attribute = 0;
  uint32_t modifier = 0;

  // Every layer reads this of every message, so the compiler gets to see it.
  void Transfer(Codec& codec) {
    codec.Field("BaseVersion", base_version);
    codec.Field("MgmtClass", mgmt_class);
    codec.Field("ClassVersion", class_version);
    codec.Field("Method", method);
    codec.Field("Status", status);
    codec.Field("ClassSpecific", class_specific);
    codec.Field("TransactionID", tid);
    codec.Field("AttributeID", attribute);
    codec.Reserved(16);
    codec.Field("AttributeModifier", modifier);
  }
};

// The start of a MAD in a class that HasOui.
struct VendorHeader {
  static constexpr size_t kSize = 40;

  std::array<uint8_t, 36> mad_and_rmpp_headers{};
  uint32_t oui = 0;

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
