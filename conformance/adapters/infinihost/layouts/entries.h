// The entries of work, completion and event queues.
#pragma once

#include "conformance/adapters/infinihost/layouts/notation.h"

namespace ibconform::infinihost {

// Each WQE starts by describing the next one.
namespace wqe {
inline constexpr uint32_t kUnit = 16;
inline constexpr uint32_t kAlignment = 64;
inline constexpr Field kNext = Bits("Next", 0x00, 31, 6);
inline constexpr Field kNextOpcode = Bits("NextOpcode", 0x00, 4, 0);
inline constexpr Field kNextHasDoorbell = Bits("NextHasDoorbell", 0x04, 7, 7);
inline constexpr Field kNextFence = Bits("NextFence", 0x04, 6, 6);
inline constexpr Field kNextSize = Bits("NextSize", 0x04, 5, 0);
inline constexpr Field kMlxVl15 = Bits("MlxVl15", 0x08, 17, 17);
inline constexpr Field kMlxKeepsSourceLid = Bits("MlxKeepsSourceLid", 0x08, 16, 16);
inline constexpr Field kSignalled = Bits("Signalled", 0x08, 3, 3);
inline constexpr Field kSolicited = Bits("Solicited", 0x08, 1, 1);
inline constexpr Field kImmediate = Octets("Immediate", 0x0C, 4);
}  // namespace wqe

namespace wqe_opcode {
inline constexpr uint32_t kWrite = 0x08;
inline constexpr uint32_t kWriteImmediate = 0x09;
inline constexpr uint32_t kSend = 0x0A;
inline constexpr uint32_t kSendImmediate = 0x0B;
inline constexpr uint32_t kRead = 0x10;
inline constexpr uint32_t kCompareSwap = 0x11;
inline constexpr uint32_t kFetchAdd = 0x12;
inline constexpr uint32_t kBind = 0x18;
}  // namespace wqe_opcode

namespace ud_segment {
inline constexpr uint32_t kSize = 0x30;
inline constexpr Field kKey = Octets("Key", 0x04, 4);
inline constexpr Field kAddress = Octets("Address", 0x08, 8);
inline constexpr Field kQp = Bits("Qp", 0x20, 23, 0);
inline constexpr Field kQKey = Octets("QKey", 0x24, 4);
}  // namespace ud_segment

namespace remote_segment {
inline constexpr Field kAddress = Octets("Address", 0x00, 8);
inline constexpr Field kKey = Octets("Key", 0x08, 4);
}  // namespace remote_segment

namespace atomic_segment {
inline constexpr Field kSwapOrAdd = Octets("SwapOrAdd", 0x00, 8);
inline constexpr Field kCompare = Octets("Compare", 0x08, 8);
}  // namespace atomic_segment

namespace bind_segment {
inline constexpr uint32_t kSize = 0x20;
inline constexpr Field kAtomic = Bits("Atomic", 0x00, 31, 31);
inline constexpr Field kWrite = Bits("Write", 0x00, 30, 30);
inline constexpr Field kRead = Bits("Read", 0x00, 29, 29);
inline constexpr Field kNewKey = Octets("NewKey", 0x08, 4);
inline constexpr Field kRegionKey = Octets("RegionKey", 0x0C, 4);
inline constexpr Field kAddress = Octets("Address", 0x10, 8);
inline constexpr Field kLength = Octets("Length", 0x18, 8);
}  // namespace bind_segment

namespace data_segment {
inline constexpr uint32_t kEndKey = 0x100;  // With no length, it ends a list.
inline constexpr uint32_t kInlineHeader = 4;
inline constexpr Field kInline = Bits("Inline", 0x00, 31, 31);
inline constexpr Field kLength = Bits("Length", 0x00, 30, 0);
inline constexpr Field kKey = Octets("Key", 0x04, 4);
inline constexpr Field kAddress = Octets("Address", 0x08, 8);
}  // namespace data_segment

namespace cqe {
inline constexpr uint32_t kReceiveError = 0xFE;  // Opcodes.
inline constexpr uint32_t kSendError = 0xFF;
inline constexpr Field kQp = Bits("Qp", 0x00, 23, 0);
inline constexpr Field kRemoteQp = Bits("RemoteQp", 0x08, 23, 0);
inline constexpr Field kSl = Bits("Sl", 0x0C, 31, 28);
inline constexpr Field kGlobal = Bits("Global", 0x0C, 23, 23);
inline constexpr Field kPathBits = Bits("PathBits", 0x0C, 22, 16);
inline constexpr Field kRemoteLid = Bits("RemoteLid", 0x0C, 15, 0);
inline constexpr Field kImmediate = Octets("Immediate", 0x10, 4);
inline constexpr Field kPKeyIndex = Octets("PKeyIndex", 0x10, 2);
inline constexpr Field kSyndrome = Octets("Syndrome", 0x10, 1);
inline constexpr Field kLength = Octets("Length", 0x14, 4);
inline constexpr Field kWqe = Octets("Wqe", 0x18, 4);
inline constexpr Field kOpcode = Octets("Opcode", 0x1C, 1);
inline constexpr Field kIsSend = Bits("IsSend", 0x1C, 23, 23);
}  // namespace cqe

namespace eqe {
inline constexpr Field kType = Octets("Type", 0x01, 1);
inline constexpr Field kSubtype = Octets("Subtype", 0x03, 1);
inline constexpr Field kQueue = Bits("Queue", 0x04, 23, 0);
inline constexpr Field kToken = Octets("Token", 0x06, 2);
inline constexpr Field kPort = Bits("Port", 0x0C, 29, 28);
inline constexpr Field kStatus =
    Octets("Status", 0x0F, 1);  // Of a command, or the syndrome of a CQ error.
inline constexpr Field kOutput = Octets("Output", 0x10, 8);
}  // namespace eqe

}  // namespace ibconform::infinihost
