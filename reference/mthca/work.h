// Work requests and their completions.
#pragma once

#include <optional>

#include "reference/mthca/formats/entries.h"
#include "reference/mthca/formats/wqe.h"

namespace ib::mthca {

struct SendRequest {
  uint64_t id = 0;
  Opcode opcode = Opcode::kSend;
  std::vector<DataSegment> gather{};
  std::optional<Bytes> inline_data{};  // Is copied into the WQE, in place of `gather`.
  ControlSegment control{.signaled = true};
  bool fence = false;
  RemoteSegment remote{};
  AtomicSegment atomic{};
  BindSegment bind{};                         // Its key comes from Window::NextKey.
  std::optional<DatagramSegment> datagram{};  // From AddressHandle::To.
};

struct ReceiveRequest {
  uint64_t id = 0;
  std::vector<DataSegment> scatter{};
};

// After a failure, only the first three members mean anything.
struct Completion {
  uint64_t id = 0;
  CompletionStatus status = CompletionStatus::kSuccess;
  Qpn qp{};
  bool is_receive = false;
  Opcode opcode = Opcode::kNone;  // Of a receive: what the sender did.
  uint32_t length = 0;
  uint32_t immediate = 0;
  // Where a datagram came from.
  Qpn source_qp{};
  Lid source_lid{};
  uint8_t sl = 0;
  uint8_t path_bits = 0;
  bool has_grh = false;
  uint16_t pkey_index = 0;  // On QP1 only.
};

}  // namespace ib::mthca
