// The registers of BAR0 and the doorbells of a UAR page.
#pragma once

#include "conformance/adapters/infinihost/layouts/notation.h"

namespace ibconform::infinihost {

namespace bar0 {
inline constexpr uint32_t kSize = 1U << 20;
inline constexpr uint32_t kHcr = 0x80680;
inline constexpr uint32_t kEventCause = 0x80700;  // Two words, with a bit for each EQ.
inline constexpr uint32_t kClearEventCause = 0x80708;
inline constexpr uint32_t kErrorBuffer = 0x81000;
inline constexpr uint32_t kErrorBufferWords = 16;
inline constexpr uint32_t kReset = 0xF0010;
inline constexpr uint32_t kClearInterrupt = 0xF00D8;  // Two words, with a bit for each pin.
}  // namespace bar0

// The command register.
namespace hcr {
inline constexpr uint32_t kSize = 0x1C;
inline constexpr Field kInput = Octets("Input", 0x00, 8);
inline constexpr Field kModifier = Octets("Modifier", 0x08, 4);
inline constexpr Field kOutput = Octets("Output", 0x0C, 8);
inline constexpr Field kToken = Bits("Token", 0x14, 31, 16);
inline constexpr Field kStatus = Bits("Status", 0x18, 31, 24);
inline constexpr Field kGo = Bits("Go", 0x18, 23, 23);
inline constexpr Field kWantsEvent = Bits("WantsEvent", 0x18, 22, 22);
inline constexpr Field kOpModifier = Bits("OpModifier", 0x18, 15, 12);
inline constexpr Field kOpcode = Bits("Opcode", 0x18, 11, 0);
}  // namespace hcr

namespace uar {
inline constexpr uint32_t kPageSize = 4096;
inline constexpr uint32_t kPages = 2048;
inline constexpr uint32_t kSend = 0x10;
inline constexpr uint32_t kReceive = 0x18;
inline constexpr uint32_t kCq = 0x20;
inline constexpr uint32_t kEq = 0x28;
}  // namespace uar

namespace send_doorbell {
inline constexpr Field kWqe = Bits("Wqe", 0x00, 31, 6);  // In units of 64 bytes.
inline constexpr Field kFence = Bits("Fence", 0x00, 5, 5);
inline constexpr Field kOpcode = Bits("Opcode", 0x00, 4, 0);
inline constexpr Field kQp = Bits("Qp", 0x04, 31, 8);
inline constexpr Field kWqeSize = Bits("WqeSize", 0x04, 5, 0);  // In units of 16 bytes.
}  // namespace send_doorbell

namespace receive_doorbell {
inline constexpr Field kWqe = Bits("Wqe", 0x00, 31, 6);
inline constexpr Field kWqeSize = Bits("WqeSize", 0x00, 5, 0);  // 0 for an SRQ.
inline constexpr Field kQueue = Bits("Queue", 0x04, 31, 8);
inline constexpr Field kCount = Bits("Count", 0x04, 7, 0);  // 0 stands for 256.
}  // namespace receive_doorbell

// Of a CQ or an EQ.
namespace queue_doorbell {
inline constexpr Field kCommand = Bits("Command", 0x00, 31, 24);
inline constexpr Field kQueue = Bits("Queue", 0x00, 23, 0);
inline constexpr Field kParameter = Octets("Parameter", 0x04, 4);
}  // namespace queue_doorbell

}  // namespace ibconform::infinihost
