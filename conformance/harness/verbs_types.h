// What the verbs take and return. Enumerators have the values that libibverbs gives them.
#pragma once

#include <iosfwd>
#include <optional>
#include <string_view>

#include "conformance/spec/types.h"

namespace ibconform::verbs {

using Pd = Number<struct PdTag, uint32_t>;
using Cq = Number<struct CqTag, uint32_t>;
using Srq = Number<struct SrqTag, uint32_t>;
using Ah = Number<struct AhTag, uint32_t>;
using Mw = Number<struct MwTag, uint32_t>;

// --- Memory and addresses ---

namespace access {
inline constexpr unsigned kLocalWrite = 1;
inline constexpr unsigned kRemoteWrite = 2;
inline constexpr unsigned kRemoteRead = 4;
inline constexpr unsigned kRemoteAtomic = 8;
inline constexpr unsigned kBindWindows = 16;
inline constexpr unsigned kRemote = kRemoteWrite | kRemoteRead | kRemoteAtomic;
inline constexpr unsigned kAll = kLocalWrite | kRemote;
}  // namespace access

// One entry of a gather or scatter list.
struct Sge {
  uint64_t address = 0;
  uint32_t length = 0;
  uint32_t lkey = 0;
};

// Memory of the process that has the device open, which need not be the tester's.
struct Buffer {
  uint64_t address = 0;
  uint64_t size = 0;

  Buffer Part(uint64_t offset, uint64_t length) const { return {address + offset, length}; }
};

struct Mr {
  Buffer buffer;
  uint64_t address = 0;  // Of the first byte, in work requests and on the wire.
  uint32_t lkey = 0;
  uint32_t rkey = 0;

  Sge Part(uint64_t offset, uint64_t length) const {
    return {address + offset, static_cast<uint32_t>(length), lkey};
  }
};

struct GlobalRoute {
  Gid destination{};
  uint8_t source_gid_index = 0;
  uint8_t traffic_class = 0;
  uint32_t flow_label = 0;
  uint8_t hop_limit = 0;

  friend bool operator==(const GlobalRoute&, const GlobalRoute&) = default;
};

struct AddressVector {
  uint8_t port = 1;
  Lid lid{};
  uint8_t sl = 0;
  uint8_t path_bits = 0;
  std::optional<GlobalRoute> global{};
  uint8_t static_rate = 0;  // The rate code of the most that it may send. Zero sets no limit.

  // A device rounds the rate, and may tell "no limit" as its port's rate, so that does not count.
  friend bool operator==(const AddressVector& a, const AddressVector& b) {
    return a.port == b.port && a.lid == b.lid && a.sl == b.sl && a.path_bits == b.path_bits &&
           a.global == b.global;
  }
};

// --- Queue pairs ---

enum class QpType : uint8_t { kRc = 2, kUc, kUd };
enum class QpState : uint8_t { kReset, kInit, kRtr, kRts, kSqd, kSqe, kError };
enum class Mtu : uint8_t { k256 = 1, k512, k1024, k2048, k4096 };
enum class MigrationState : uint8_t { kMigrated, kRearm, kArmed };

struct QpCapacity {
  uint32_t sends = 16;
  uint32_t receives = 16;
  uint32_t send_sges = 4;
  uint32_t receive_sges = 4;
  uint32_t inline_bytes = 0;
};

struct QpPlan {
  QpType type = QpType::kRc;
  Pd pd{};
  Cq send_cq{};
  Cq receive_cq{};
  std::optional<Srq> srq{};
  QpCapacity capacity{};
  bool signal_all = false;
};

struct AlternatePath {
  AddressVector path{};
  uint16_t pkey_index = 0;
  uint8_t timeout = 0;

  friend bool operator==(const AlternatePath&, const AlternatePath&) = default;
};

// The members that have a value make the attribute mask.
struct QpAttributes {
  std::optional<QpState> state{};
  std::optional<QpState> current_state{};
  std::optional<bool> notify_when_drained{};
  std::optional<unsigned> access{};
  std::optional<uint16_t> pkey_index{};
  std::optional<uint8_t> port{};
  std::optional<uint32_t> qkey{};
  std::optional<AddressVector> path{};
  std::optional<Mtu> path_mtu{};
  std::optional<uint8_t> timeout{};
  std::optional<uint8_t> retry_count{};
  std::optional<uint8_t> rnr_retry{};
  std::optional<Psn> receive_psn{};
  std::optional<uint8_t> initiator_depth{};  // Outstanding reads and atomics: max_rd_atomic.
  std::optional<AlternatePath> alternate{};
  std::optional<uint8_t> min_rnr_timer{};
  std::optional<Psn> send_psn{};
  std::optional<uint8_t> responder_resources{};  // max_dest_rd_atomic.
  std::optional<MigrationState> migration{};
  std::optional<Qpn> destination_qp{};
};

// --- Work ---

enum class Opcode : uint8_t {
  kRdmaWrite,
  kRdmaWriteWithImmediate,
  kSend,
  kSendWithImmediate,
  kRdmaRead,
  kCompareSwap,
  kFetchAdd,
};

struct SendRequest {
  uint64_t id = 0;
  Opcode opcode = Opcode::kSend;
  std::vector<Sge> gather{};
  std::optional<Bytes> inline_data{};  // Takes the place of `gather`.
  bool signaled = true;
  bool solicited = false;
  bool fence = false;
  uint32_t immediate = 0;  // As a number: its high byte travels first.
  // RDMA and atomics.
  uint64_t remote_address = 0;
  uint32_t rkey = 0;
  uint64_t compare_or_add = 0;
  uint64_t swap = 0;
  // UD.
  Ah ah{};
  Qpn remote_qp{};
  uint32_t remote_qkey = 0;
};

// Opens a type 1 window on a part of a region, and closes what it showed before. It is signalled.
struct BindRequest {
  uint64_t id = 0;
  Mw window{};
  Sge part{};  // With no length, the window stays closed.
  unsigned access = 0;
};

struct ReceiveRequest {
  uint64_t id = 0;
  std::vector<Sge> scatter{};
};

enum class WcStatus : uint8_t {
  kSuccess = 0,
  kLocalLength = 1,
  kLocalQpOperation = 2,
  kLocalProtection = 4,
  kFlushed = 5,
  kBind = 6,
  kBadResponse = 7,
  kLocalAccess = 8,
  kRemoteInvalidRequest = 9,
  kRemoteAccess = 10,
  kRemoteOperation = 11,
  kRetryExceeded = 12,
  kRnrRetryExceeded = 13,
  kGeneral = 21,
};

enum class WcOpcode : uint8_t {
  kSend = 0,
  kRdmaWrite = 1,
  kRdmaRead = 2,
  kCompareSwap = 3,
  kFetchAdd = 4,
  kBind = 5,
  kReceive = 128,
  kReceiveRdmaWithImmediate = 129,
};

// After an error, only `id`, `status` and `qp` mean anything.
struct Completion {
  uint64_t id = 0;
  WcStatus status = WcStatus::kSuccess;
  WcOpcode opcode = WcOpcode::kSend;
  Qpn qp{};
  uint32_t length = 0;  // On UD it counts the 40 bytes that are set aside for a GRH.
  std::optional<uint32_t> immediate{};
  // UD receives.
  Qpn source_qp{};
  Lid source_lid{};
  uint8_t sl = 0;
  uint8_t path_bits = 0;
  bool has_grh = false;
};

enum class EventType : uint8_t {
  kCqError = 0,
  kQpFatal = 1,
  kQpRequestError = 2,
  kQpAccessError = 3,
  kCommunicationEstablished = 4,
  kSendQueueDrained = 5,
  kPathMigrated = 6,
  kPathMigrationError = 7,
  kDeviceFatal = 8,
  kPortActive = 9,
  kPortError = 10,
  kLidChange = 11,
  kPKeyChange = 12,
  kSmChange = 13,
  kSrqError = 14,
  kSrqLimitReached = 15,
  kLastWqeReached = 16,
  kClientReregister = 17,
};

struct AsyncEvent {
  EventType type{};
  uint32_t element = 0;  // The QPN, CQ, SRQ or port number.

  friend bool operator==(const AsyncEvent&, const AsyncEvent&) = default;
};

// For the expected and the actual of a failure.
std::ostream& operator<<(std::ostream& out, QpState state);
std::ostream& operator<<(std::ostream& out, WcStatus status);
std::ostream& operator<<(std::ostream& out, EventType type);

}  // namespace ibconform::verbs
