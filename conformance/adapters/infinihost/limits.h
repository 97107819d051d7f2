// What the device is, and how much it can hold.
#pragma once

#include <cstdint>

namespace ibconform::infinihost::limits {

inline constexpr uint16_t kVendor = 0x15B3;
inline constexpr uint16_t kDevice = 0x5A44;
inline constexpr uint8_t kRevision = 0xA1;
inline constexpr unsigned kInterruptPin = 1;

inline constexpr uint64_t kDdrStart = 0xC0000000;
inline constexpr uint64_t kDdrEnd = kDdrStart + (128U << 20);
inline constexpr uint64_t kFirmwareStart = kDdrEnd - (6U << 20);

inline constexpr unsigned kPorts = 2;
inline constexpr unsigned kMtuCode = 4;  // 2048 bytes.
inline constexpr unsigned kLogGids = 5;
inline constexpr unsigned kLogQueueSize = 16;
inline constexpr unsigned kLogRingSize = 17;
inline constexpr unsigned kLogReserved = 4;  // Of QPs, CQs, SRQs, MPTs and MTT segments.
inline constexpr unsigned kLogResources = 24;
inline constexpr unsigned kLogSrqs = 10;
inline constexpr unsigned kLogEqs = 6;
inline constexpr unsigned kLogGroups = 13;

}  // namespace ibconform::infinihost::limits
