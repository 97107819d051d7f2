// The contexts by which a driver hands regions and queues to the device.
#pragma once

#include "conformance/adapters/infinihost/layouts/notation.h"

namespace ibconform::infinihost {

namespace mpt {
inline constexpr uint32_t kSize = 0x40;
inline constexpr Field kBindable = Bits("Bindable", 0x00, 15, 15);
inline constexpr Field kAtomic = Bits("Atomic", 0x00, 14, 14);
inline constexpr Field kRemoteWrite = Bits("RemoteWrite", 0x00, 13, 13);
inline constexpr Field kRemoteRead = Bits("RemoteRead", 0x00, 12, 12);
inline constexpr Field kLocalWrite = Bits("LocalWrite", 0x00, 11, 11);
inline constexpr Field kLocalRead = Bits("LocalRead", 0x00, 10, 10);
inline constexpr Field kPhysical = Bits("Physical", 0x00, 9, 9);
inline constexpr Field kIsRegion = Bits("IsRegion", 0x00, 8, 8);
inline constexpr Field kLogPageSize = Bits("LogPageSize", 0x04, 4, 0);  // Above 4 KiB.
inline constexpr Field kKey = Octets("Key", 0x08, 4);
inline constexpr Field kPd = Bits("Pd", 0x0C, 23, 0);
inline constexpr Field kStart = Octets("Start", 0x10, 8);
inline constexpr Field kLength = Octets("Length", 0x18, 8);
inline constexpr Field kMttAddress = Octets("MttAddress", 0x2C, 8);
}  // namespace mpt

namespace write_mtt {
inline constexpr uint32_t kHeaderSize = 0x10;
inline constexpr Field kAddress = Octets("Address", 0x00, 8);
inline constexpr Field kEntry =
    Octets("Entry", 0x00, 8);  // A page's address, and 1 if it is present.
}  // namespace write_mtt

// What the contexts of EQs and CQs have in common.
namespace ring_context {
inline constexpr uint32_t kSize = 0x40;
inline constexpr Field kStatus = Bits("Status", 0x00, 31, 28);
inline constexpr Field kTranslated = Bits("Translated", 0x00, 18, 18);
inline constexpr Field kState = Bits("State", 0x00, 11, 8);
inline constexpr Field kStart = Octets("Start", 0x04, 8);
inline constexpr Field kLogSize = Bits("LogSize", 0x0C, 28, 24);
inline constexpr Field kUar = Bits("Uar", 0x0C, 23, 0);
inline constexpr Field kKey = Octets("Key", 0x1C, 4);
inline constexpr Field kConsumer = Octets("Consumer", 0x28, 4);
inline constexpr Field kProducer = Octets("Producer", 0x2C, 4);
}  // namespace ring_context

namespace eq_context {
inline constexpr Field kPd = Bits("Pd", 0x10, 23, 0);
}  // namespace eq_context

namespace cq_context {
inline constexpr Field kErrorEq = Bits("ErrorEq", 0x10, 7, 0);
inline constexpr Field kCompletionEq = Bits("CompletionEq", 0x14, 7, 0);
inline constexpr Field kPd = Bits("Pd", 0x18, 23, 0);
}  // namespace cq_context

namespace srq_context {
inline constexpr uint32_t kSize = 0x20;
inline constexpr Field kWqeBase =
    Octets("WqeBase", 0x00, 4);  // The upper half of each WQE's address.
inline constexpr Field kWqeSize = Bits("WqeSize", 0x04, 5, 0);
inline constexpr Field kPd = Bits("Pd", 0x08, 23, 0);
inline constexpr Field kKey = Octets("Key", 0x0C, 4);
inline constexpr Field kUar = Bits("Uar", 0x10, 23, 0);
inline constexpr Field kLimit = Octets("Limit", 0x14, 2);
inline constexpr Field kCount = Octets("Count", 0x16, 2);
}  // namespace srq_context

// A UD address vector. From its second word on, a QP's path is the same.
namespace address {
inline constexpr uint32_t kSize = 0x20;
inline constexpr Field kPort = Bits("Port", 0x00, 25, 24);
inline constexpr Field kPd = Bits("Pd", 0x00, 23, 0);
inline constexpr Field kGlobal = Bits("Global", 0x04, 23, 23);
inline constexpr Field kPathBits = Bits("PathBits", 0x04, 22, 16);
inline constexpr Field kLid = Bits("Lid", 0x04, 15, 0);
inline constexpr Field kGidIndex = Bits("GidIndex", 0x08, 21, 16);
inline constexpr Field kStaticRate = Bits("StaticRate", 0x08, 11, 8);
inline constexpr Field kHopLimit = Bits("HopLimit", 0x08, 7, 0);
inline constexpr Field kSl = Bits("Sl", 0x0C, 31, 28);
inline constexpr Field kTrafficClass = Bits("TrafficClass", 0x0C, 27, 20);
inline constexpr Field kFlowLabel = Bits("FlowLabel", 0x0C, 19, 0);
inline constexpr Field kGid = Octets("Gid", 0x10, 16);
}  // namespace address

// Offsets count from the start of the mailbox.
namespace qp_context {
inline constexpr uint32_t kSize = 0x200;
inline constexpr Field kOptions = Octets("Options", 0x00, 4);
inline constexpr Field kState = Bits("State", 0x08, 31, 28);
inline constexpr Field kService = Bits("Service", 0x08, 18, 16);
inline constexpr Field kMigrationState = Bits("MigrationState", 0x08, 12, 11);
inline constexpr Field kMtu = Bits("Mtu", 0x10, 31, 29);
inline constexpr Field kLogMessageSize = Bits("LogMessageSize", 0x10, 28, 24);
inline constexpr Field kUar = Bits("Uar", 0x14, 23, 0);
inline constexpr Field kLocalQp = Bits("LocalQp", 0x18, 23, 0);
inline constexpr Field kRemoteQp = Bits("RemoteQp", 0x1C, 23, 0);
inline constexpr Field kPath = Octets("Path", 0x28, 32);
inline constexpr Field kPort = Bits("Port", 0x28, 25, 24);
inline constexpr Field kPKeyIndex = Bits("PKeyIndex", 0x28, 6, 0);
inline constexpr Field kRnrRetries = Bits("RnrRetries", 0x2C, 31, 29);
inline constexpr Field kPathLids = Bits("PathLids", 0x2C, 23, 0);
inline constexpr Field kAckTimeout = Bits("AckTimeout", 0x30, 31, 27);
inline constexpr Field kPathRoute = Octets("PathRoute", 0x31, 23);
inline constexpr Field kAlternatePath = Octets("AlternatePath", 0x48, 32);
inline constexpr Field kAlternatePort = Bits("AlternatePort", 0x48, 25, 24);
inline constexpr Field kAlternatePKeyIndex = Bits("AlternatePKeyIndex", 0x48, 6, 0);
inline constexpr Field kAlternateAckTimeout = Bits("AlternateAckTimeout", 0x50, 31, 27);
inline constexpr Field kPd = Bits("Pd", 0x6C, 23, 0);
inline constexpr Field kWqeBase = Octets("WqeBase", 0x70, 4);
inline constexpr Field kWqeKey = Octets("WqeKey", 0x74, 4);
inline constexpr Field kLogFetchesOut = Bits("LogFetchesOut", 0x78, 23, 21);
inline constexpr Field kRetries = Bits("Retries", 0x78, 18, 16);
inline constexpr Field kSendsReads = Bits("SendsReads", 0x78, 15, 15);
inline constexpr Field kSignalsAll = Bits("SignalsAll", 0x78, 3, 3);
inline constexpr Field kSendPsn = Bits("SendPsn", 0x80, 23, 0);
inline constexpr Field kSendCq = Bits("SendCq", 0x84, 23, 0);
inline constexpr Field kLogFetchesIn = Bits("LogFetchesIn", 0x98, 23, 21);
inline constexpr Field kAllowsRead = Bits("AllowsRead", 0x98, 15, 15);
inline constexpr Field kAllowsWrite = Bits("AllowsWrite", 0x98, 14, 14);
inline constexpr Field kAllowsAtomics = Bits("AllowsAtomics", 0x98, 13, 13);
inline constexpr Field kRnrTimer = Bits("RnrTimer", 0x9C, 28, 24);
inline constexpr Field kReceivePsn = Bits("ReceivePsn", 0x9C, 23, 0);
inline constexpr Field kReceiveCq = Bits("ReceiveCq", 0xA4, 23, 0);
inline constexpr Field kQKey = Octets("QKey", 0xB0, 4);
inline constexpr Field kUsesSrq = Bits("UsesSrq", 0xB4, 24, 24);
inline constexpr Field kSrq = Bits("Srq", 0xB4, 23, 0);
}  // namespace qp_context

}  // namespace ibconform::infinihost
