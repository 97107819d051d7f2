// The mailboxes of the commands that concern the whole device or a port.
#pragma once

#include "conformance/adapters/infinihost/layouts/notation.h"

namespace ibconform::infinihost {

namespace query_fw {
inline constexpr uint32_t kSize = 0x100;
inline constexpr Field kMajor = Bits("Major", 0x00, 15, 0);
inline constexpr Field kSubminor = Bits("Subminor", 0x04, 31, 16);
inline constexpr Field kMinor = Bits("Minor", 0x04, 15, 0);
inline constexpr Field kLogCommands = Octets("LogCommands", 0x0F, 1);
inline constexpr Field kStart = Octets("Start", 0x20, 8);
inline constexpr Field kEnd = Octets("End", 0x28, 8);
inline constexpr Field kErrorBuffer = Octets("ErrorBuffer", 0x30, 8);
inline constexpr Field kErrorBufferWords = Octets("ErrorBufferWords", 0x38, 4);
}  // namespace query_fw

namespace query_ddr {
inline constexpr uint32_t kSize = 0x100;
inline constexpr Field kStart = Octets("Start", 0x00, 8);
inline constexpr Field kEnd = Octets("End", 0x08, 8);
inline constexpr Field kHidden = Bits("Hidden", 0x10, 4, 4);
}  // namespace query_ddr

namespace query_adapter {
inline constexpr uint32_t kSize = 0x100;
inline constexpr Field kVendor = Octets("Vendor", 0x00, 4);
inline constexpr Field kDevice = Octets("Device", 0x04, 4);
inline constexpr Field kRevision = Octets("Revision", 0x08, 4);
inline constexpr Field kInterruptPin = Octets("InterruptPin", 0x10, 1);
}  // namespace query_adapter

namespace dev_lim {
inline constexpr uint32_t kSize = 0x100;
inline constexpr Field kLogSrqSize = Octets("LogSrqSize", 0x10, 1);
inline constexpr Field kLogQpSize = Octets("LogQpSize", 0x11, 1);
inline constexpr Field kLogReservedQps = Bits("LogReservedQps", 0x10, 11, 8);
inline constexpr Field kLogQps = Bits("LogQps", 0x10, 4, 0);
inline constexpr Field kLogReservedSrqs = Bits("LogReservedSrqs", 0x14, 31, 28);
inline constexpr Field kLogSrqs = Bits("LogSrqs", 0x14, 20, 16);
inline constexpr Field kLogCqSize = Octets("LogCqSize", 0x19, 1);
inline constexpr Field kLogReservedCqs = Bits("LogReservedCqs", 0x18, 11, 8);
inline constexpr Field kLogCqs = Bits("LogCqs", 0x18, 4, 0);
inline constexpr Field kLogMpts = Bits("LogMpts", 0x1C, 21, 16);
inline constexpr Field kLogReservedEqs = Bits("LogReservedEqs", 0x1C, 11, 8);
inline constexpr Field kLogEqs = Bits("LogEqs", 0x1C, 2, 0);
inline constexpr Field kLogReservedMtts = Bits("LogReservedMtts", 0x20, 31, 28);
inline constexpr Field kLogRegionSize = Octets("LogRegionSize", 0x21, 1);
inline constexpr Field kLogReservedMpts = Bits("LogReservedMpts", 0x20, 11, 8);
inline constexpr Field kLogMttSegments = Bits("LogMttSegments", 0x20, 5, 0);
inline constexpr Field kLogRequesterFetches = Bits("LogRequesterFetches", 0x28, 21, 16);
inline constexpr Field kLogResponderFetches = Bits("LogResponderFetches", 0x28, 5, 0);
inline constexpr Field kLogAllFetches = Bits("LogAllFetches", 0x2C, 5, 0);
inline constexpr Field kAckDelay = Bits("AckDelay", 0x34, 20, 16);
inline constexpr Field kMtu = Bits("Mtu", 0x34, 15, 12);
inline constexpr Field kWidth = Bits("Width", 0x34, 11, 8);
inline constexpr Field kVls = Bits("Vls", 0x34, 7, 4);
inline constexpr Field kPorts = Bits("Ports", 0x34, 3, 0);
inline constexpr Field kLogGids = Bits("LogGids", 0x38, 3, 0);
inline constexpr Field kStaticRates = Octets("StaticRates", 0x3C, 2);
inline constexpr Field kLogPKeys = Bits("LogPKeys", 0x3C, 3, 0);
inline constexpr Field kFlags = Octets("Flags", 0x44, 4);
inline constexpr Field kReservedUars = Bits("ReservedUars", 0x48, 31, 28);
inline constexpr Field kLogUarMegabytes = Bits("LogUarMegabytes", 0x48, 21, 16);
inline constexpr Field kLogPageSize = Octets("LogPageSize", 0x4B, 1);
inline constexpr Field kSegments = Octets("Segments", 0x51, 1);
inline constexpr Field kWqeBytes = Octets("WqeBytes", 0x52, 2);
inline constexpr Field kLogQpsPerGroup = Octets("LogQpsPerGroup", 0x61, 1);
inline constexpr Field kLogGroups = Octets("LogGroups", 0x63, 1);
inline constexpr Field kReservedPds = Bits("ReservedPds", 0x64, 31, 28);
inline constexpr Field kLogPds = Bits("LogPds", 0x64, 21, 16);
inline constexpr Field kEecBytes = Octets("EecBytes", 0x80, 2);
inline constexpr Field kQpcBytes = Octets("QpcBytes", 0x82, 2);
inline constexpr Field kExtendedEecBytes = Octets("ExtendedEecBytes", 0x84, 2);
inline constexpr Field kExtendedQpcBytes = Octets("ExtendedQpcBytes", 0x86, 2);
inline constexpr Field kEqcBytes = Octets("EqcBytes", 0x88, 2);
inline constexpr Field kCqcBytes = Octets("CqcBytes", 0x8A, 2);
inline constexpr Field kSrqcBytes = Octets("SrqcBytes", 0x8C, 2);
inline constexpr Field kUarScratchBytes = Octets("UarScratchBytes", 0x8E, 2);
inline constexpr Field kMptBytes = Octets("MptBytes", 0x92, 2);
}  // namespace dev_lim

namespace init_hca {
inline constexpr uint32_t kSize = 0x200;
inline constexpr Field kBigEndianHost = Bits("BigEndianHost", 0x14, 1, 1);
inline constexpr Field kLogQps = Bits("LogQps", 0x34, 4, 0);
inline constexpr Field kLogSrqs = Bits("LogSrqs", 0x4C, 4, 0);
inline constexpr Field kLogCqs = Bits("LogCqs", 0x54, 4, 0);
inline constexpr Field kLogEqs = Bits("LogEqs", 0x84, 3, 0);
inline constexpr Field kLogGroupBytes = Octets("LogGroupBytes", 0xD2, 2);
inline constexpr Field kGroupHashSize = Octets("GroupHashSize", 0xD6, 2);
inline constexpr Field kLogGroups = Bits("LogGroups", 0xD8, 4, 0);
inline constexpr Field kLogMpts = Bits("LogMpts", 0xF8, 5, 0);
inline constexpr Field kMttBase = Octets("MttBase", 0x100, 8);
}  // namespace init_hca

namespace init_ib {
inline constexpr uint32_t kSize = 0x38;
inline constexpr Field kSetsSystemImage = Bits("SetsSystemImage", 0x00, 18, 18);
inline constexpr Field kMtu = Bits("Mtu", 0x00, 15, 12);
inline constexpr Field kSystemImage = Octets("SystemImage", 0x20, 8);
}  // namespace init_ib

namespace set_ib {
inline constexpr uint32_t kSize = 0x40;
inline constexpr Field kSetsSystemImage = Bits("SetsSystemImage", 0x00, 18, 18);
inline constexpr Field kResetsQKeyViolations = Bits("ResetsQKeyViolations", 0x00, 0, 0);
inline constexpr Field kCapabilities = Octets("Capabilities", 0x04, 4);
inline constexpr Field kSystemImage = Octets("SystemImage", 0x08, 8);
}  // namespace set_ib

// The MAD comes first. The rest is there if the op modifier says so.
namespace mad_ifc {
inline constexpr uint32_t kSkipMKeyCheck = 0x1;
inline constexpr uint32_t kHasSource = 0x4;
inline constexpr uint32_t kSize = 0x168;
inline constexpr Field kRemoteQp = Bits("RemoteQp", 0x108, 23, 0);
inline constexpr Field kSl = Bits("Sl", 0x10C, 31, 28);
inline constexpr Field kRemoteLid = Octets("RemoteLid", 0x10E, 2);
}  // namespace mad_ifc

// An entry of the multicast table.
namespace mgm {
inline constexpr uint32_t kHeaderSize = 0x20;
inline constexpr Field kNext = Bits("Next", 0x00, 31, 6);
inline constexpr Field kGid = Octets("Gid", 0x10, 16);
inline constexpr Field kMemberValid =
    Bits("MemberValid", 0x00, 31, 31);  // Of each word after the header.
inline constexpr Field kMemberQp = Bits("MemberQp", 0x00, 23, 0);
}  // namespace mgm

}  // namespace ibconform::infinihost
