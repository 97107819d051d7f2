// What the adapter writes into completion queues and event queues.
#pragma once

#include "reference/mthca/formats/gap.h"

namespace ib::mthca {

enum class CompletionStatus : uint8_t {
  kSuccess = 0x00,
  kLocalLength = 0x01,
  kLocalQpOperation = 0x02,
  kLocalProtection = 0x04,
  kFlushed = 0x05,
  kBind = 0x06,
  kBadResponse = 0x10,
  kLocalAccess = 0x11,
  kRemoteInvalidRequest = 0x12,
  kRemoteAccess = 0x13,
  kRemoteOperation = 0x14,
  kRetryExceeded = 0x15,
  kRnrRetryExceeded = 0x16,
};

struct Cqe {
  static constexpr size_t kSize = 32;
  static constexpr uint8_t kReceiveError = 0xFE;
  static constexpr uint8_t kSendError = 0xFF;

  Qpn qp{};
  Qpn source_qp{};
  uint8_t sl = 0;
  bool has_grh = false;
  uint8_t path_bits = 0;
  Lid source_lid{};
  uint32_t detail = 0;  // Immediate data, or what the accessors below read.
  uint32_t length = 0;
  uint32_t wqe = 0;    // Its address, with its size in the low six bits.
  uint8_t opcode = 0;  // Of a send's WQE, or of a receive's last packet, or one of the two errors.
  bool send_flag = false;

  bool failed() const { return opcode >= kReceiveError; }
  bool is_send() const { return failed() ? opcode == kSendError : send_flag; }
  uint16_t pkey_index() const { return static_cast<uint16_t>(detail >> 16); }
  CompletionStatus status() const {
    return failed() ? static_cast<CompletionStatus>(detail >> 24) : CompletionStatus::kSuccess;
  }
  // Of a failure: for how many more doorbells' worth of WQEs this one entry stands.
  uint16_t doorbells() const { return static_cast<uint16_t>(detail); }
  void SetFailure(CompletionStatus why, unsigned count) {
    detail = uint32_t{Raw(why)} << 24 | count;
  }

  void Transfer(Codec& codec);
};

enum class EventCode : uint8_t {
  kCompletion = 0x00,
  kPathMigrated = 0x01,
  kCommunicationEstablished = 0x02,
  kSendQueueDrained = 0x03,
  kCqError = 0x04,
  kQpFatal = 0x05,
  kPathMigrationError = 0x07,
  kDeviceFatal = 0x08,
  kPortChange = 0x09,
  kQpRequestError = 0x10,
  kQpAccessError = 0x11,
  kSrqError = 0x12,
  kLastWqeReached = 0x13,
  kSrqLimitReached = 0x14,
};

struct Eqe {
  static constexpr size_t kSize = 32;
  static constexpr uint8_t kPortIsActive = 4;

  EventCode code{};
  uint8_t subtype = 0;
  uint32_t element = 0;  // The number of the QP, CQ or SRQ.
  uint8_t port = 0;

  void Transfer(Codec& codec);
};

}  // namespace ib::mthca
