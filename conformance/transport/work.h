// What goes into the transport engine and what comes out, free of any device's formats.
#pragma once

#include <optional>
#include <vector>

#include "conformance/spec/routing_headers.h"
#include "conformance/spec/transport_packet.h"

namespace ibconform::transport {

inline constexpr uint64_t kLongestMessage = uint64_t{1} << 31;

// A management QP receives datagrams, and sends packets whose headers software has built.
enum class Service : uint8_t { kRc, kUc, kUd, kManagement };
enum class State : uint8_t { kReset, kInit, kRtr, kRts, kSqError, kSqDrain, kError };
enum class Operation : uint8_t { kSend, kWrite, kRead, kCompareSwap, kFetchAdd, kBind };
enum class Access : uint8_t { kLocalRead, kLocalWrite, kRemoteRead, kRemoteWrite, kAtomic };

enum class Status : uint8_t {
  kSuccess,
  kLocalLength,
  kLocalOperation,
  kLocalProtection,
  kFlushed,
  kBadResponse,
  kLocalAccess,
  kRemoteInvalidRequest,
  kRemoteAccess,
  kRemoteOperation,
  kRetriesExceeded,
  kRnrRetriesExceeded,
  kBind,
};

enum class Event : uint8_t {
  kEstablished,
  kSendQueueDrained,
  kLastReceiveReached,
  kCatastrophicError,
  kInvalidRequest,
  kAccessViolation,
  kPathMigrated,
  kPathMigrationError,
};

constexpr bool IsAtomic(Operation operation) {
  return operation == Operation::kCompareSwap || operation == Operation::kFetchAdd;
}
// Whether the response brings data, so that an ACK cannot stand for it.
constexpr bool Fetches(Operation operation) {
  return operation == Operation::kRead || IsAtomic(operation);
}

// Memory named by a key.
struct Extent {
  uint32_t key = 0;
  uint64_t address = 0;
  uint64_t length = 0;
};

struct Segment {
  Extent extent{};
  Bytes inline_data{};  // If there is any, only the extent's length counts.
};

// A scatter or gather list.
struct Buffer {
  uint32_t domain = 0;
  std::vector<Segment> segments{};

  uint64_t length() const {
    uint64_t sum = 0;
    for (const Segment& segment : segments) sum += segment.extent.length;
    return sum;
  }
};

// An address vector. Only the link looks into it.
struct Path {
  Lid destination{};
  uint8_t path_bits = 0;
  uint8_t sl = 0;
  uint8_t gid_index = 0;
  std::optional<spec::GlobalRoute> global{};  // Its source follows from `gid_index`.
  unsigned static_rate = 0;  // The most that it may carry, in Mb/s. Zero sets no limit.
};

// Where a connected queue pair goes when its path fails. See migration.h.
struct AlternatePath {
  uint8_t port = 1;
  unsigned pkey_index = 0;
  Path path{};
  uint8_t ack_timeout = 0;
};

enum class Migration : uint8_t { kMigrated, kRearm, kArmed };

// Opens a window, under a new key, on a part of a region.
struct Binding {
  uint32_t new_key = 0;
  Extent part{};
  bool read = false;
  bool write = false;
  bool atomics = false;
};

struct SendRequest {
  uint64_t tag = 0;                  // Comes back in the completion.
  Status defect = Status::kSuccess;  // A malformed request fails with this when its turn comes.
  Operation operation = Operation::kSend;
  std::optional<uint32_t> immediate{};
  bool signalled = false;
  bool solicited = false;
  bool fenced = false;
  Buffer buffer{};

  Extent remote{};  // Of RDMA and atomics. The length is the buffer's.
  uint64_t swap_or_add = 0;
  uint64_t compare = 0;

  Binding binding{};

  Path path{};  // Of a datagram.
  Qpn remote_qp{};
  uint32_t qkey = 0;

  bool keeps_source_lid = false;  // Of a management packet.
  bool on_management_vl = false;
};

struct ReceiveRequest {
  uint64_t tag = 0;
  Status defect = Status::kSuccess;
  Buffer buffer{};
};

struct Arrival {
  uint64_t tag = 0;
  Status status = Status::kSuccess;
  uint32_t length = 0;
  std::optional<uint32_t> immediate{};
};

struct Attributes {
  Service service = Service::kRc;
  Qpn number{};  // As on the wire.
  uint32_t domain = 0;
  bool shares_receives = false;
  uint8_t port = 1;
  unsigned pkey_index = 0;
  uint32_t qkey = 0;
  unsigned mtu = 256;

  Path path{};
  Qpn remote_qp{};
  uint8_t ack_timeout = 0;  // 0 waits for ever.
  uint8_t retries = 0;
  uint8_t rnr_retries = 0;  // 7 tries for ever.
  uint8_t rnr_timer = 0;
  unsigned fetches_in_flight = 0;
  bool allows_write = false;
  bool allows_read = false;
  bool allows_atomics = false;
  AlternatePath alternate{};
  Migration migration = Migration::kMigrated;
};

// A packet that has reached the queue pair's port, with what its framing says.
struct Incoming {
  spec::TransportPacket packet;
  ByteView grh{};             // Empty if it has none.
  bool is_from_peer = false;  // Whether it comes from where a connected queue pair's path leads.
  bool is_on_alternate_path = false;  // The same for that path, and at its port.
};

// What the checks of 9.6 make of a packet. The port counts and reports violations.
enum class Validation : uint8_t { kValid, kInvalid, kPKeyViolation, kQKeyViolation };

// A queue pair's way to the wire, which frames its packets.
class Link {
 public:
  virtual ~Link() = default;

  virtual PKey PKeyOf(const Attributes& qp) const = 0;
  virtual void Send(const Attributes& qp, const Path& path,
                    const spec::TransportFields& packet) = 0;
  // For a management QP, whose software has built the frame. False if its lengths are wrong.
  virtual bool SendFrame(const Attributes& qp, const SendRequest& request, Bytes frame) = 0;
};

// The device around one queue pair. It must not call back into the queue pair.
class ChannelAdapter {
 public:
  virtual ~ChannelAdapter() = default;

  virtual bool Allows(uint32_t domain, const Extent& extent, Access access) = 0;
  // These move `extent.length` bytes, if Allows says so.
  virtual bool Load(uint32_t domain, const Extent& extent, Access access, uint8_t* into) = 0;
  virtual bool Store(uint32_t domain, const Extent& extent, Access access, const uint8_t* from) = 0;
  virtual bool Bind(uint32_t domain, const Binding& binding) = 0;

  virtual std::optional<ReceiveRequest> TakeSharedReceive() = 0;

  // False if the completion queue cannot take the entry. Unsignalled sends come here too.
  virtual bool CompleteSend(const SendRequest& request, Status status) = 0;
  virtual bool CompleteReceive(const Arrival& arrival) = 0;
  virtual void Raise(Event event) = 0;
};

}  // namespace ibconform::transport
