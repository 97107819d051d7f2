// Work queue elements. A WQE is a link to the next one, a control segment, and further segments.
#pragma once

#include "reference/mthca/formats/contexts.h"

namespace ib::mthca {

inline constexpr size_t kWqeUnit = 16;  // Sizes are counted in these.

// A send fills a buffer that the peer has posted, and gives it a completion. RDMA and the atomics
// name the peer's memory themselves, and the peer's program is not told. Immediate data are four
// bytes that come in the peer's completion, so a write with them does tell it.
enum class Opcode : uint8_t {
  kNone = 0x00,
  kReceive = 0x01,
  kRdmaWrite = 0x08,
  kRdmaWriteWithImmediate = 0x09,
  kSend = 0x0A,
  kSendWithImmediate = 0x0B,
  kRdmaRead = 0x10,
  kCompareSwap = 0x11,
  kFetchAdd = 0x12,
  kBindWindow = 0x18,
};

// A WQE does not describe itself. The one before it does, and so does its doorbell.
struct Link {
  static constexpr size_t kSize = 8;

  uint32_t address = 0;  // In the queue's region; a multiple of 64.
  Opcode opcode = Opcode::kNone;
  bool has_doorbell = false;  // "DBD": the adapter goes on only once a doorbell has counted it.
  bool fence = false;         // It waits until all earlier reads and atomics have completed.
  uint8_t units = 0;          // Zero until the next WQE has been posted.

  void Transfer(Codec& codec);
};

struct ControlSegment {
  static constexpr size_t kSize = 8;

  bool signaled = false;   // It gives a completion even if it succeeds.
  bool solicited = false;  // It wakes a receiver that has asked for such messages only.
  uint32_t immediate = 0;

  void Transfer(Codec& codec);
};

// Takes the control segment's place on QP0 and QP1.
struct ManagementSegment {
  static constexpr size_t kSize = 8;

  bool vl15 = false;
  bool keep_source_lid = false;  // Otherwise the adapter adds the port's base LID.
  uint8_t sl = 0;
  bool signaled = true;
  Lid destination{};

  void Transfer(Codec& codec);
};

struct DatagramSegment {
  static constexpr size_t kSize = 48;

  MemoryKey address_key{};
  uint64_t address = 0;  // Of a DatagramAddress.
  Qpn qpn{};
  QKey qkey{};

  void Transfer(Codec& codec);
};

// The peer's memory, with the R_Key that the peer has given out for it.
struct RemoteSegment {
  static constexpr size_t kSize = 16;

  uint64_t address = 0;
  MemoryKey key{};

  void Transfer(Codec& codec);
};

// The operands with which the peer's adapter changes 8 bytes in one step, and returns the old ones.
struct AtomicSegment {
  static constexpr size_t kSize = 16;

  uint64_t swap_or_add = 0;
  uint64_t compare = 0;

  void Transfer(Codec& codec);
};

// Opens a window, under a new key, on a part of a region.
struct BindSegment {
  static constexpr size_t kSize = 32;

  Access access{};  // Only the remote rights count.
  MemoryKey new_key{};
  MemoryKey region{};
  uint64_t address = 0;
  uint64_t length = 0;  // With none, the window is closed.

  void Transfer(Codec& codec);
};

// One entry of a gather or scatter list.
struct DataSegment {
  static constexpr size_t kSize = 16;
  static constexpr MemoryKey kEndOfList{0x100};

  uint64_t address = 0;
  uint32_t length = 0;
  MemoryKey key{};

  void Transfer(Codec& codec);
};

// The data follows, padded to a whole unit.
struct InlineHeader {
  static constexpr size_t kSize = 4;

  uint32_t length = 0;

  void Transfer(Codec& codec);
};

// A WQE as it is put together.
class Wqe {
 public:
  template <class Segment>
  void Add(const Segment& segment) {
    bytes_.resize(bytes_.size() + Segment::kSize);
    wire::EncodeInto(std::span(bytes_).last(Segment::kSize), segment);
  }
  // Leaves out empty entries, since the adapter takes a length of zero for 2 GiB.
  void AddList(std::span<const DataSegment> list);
  void AddInline(ByteView data);

  ByteView bytes() const { return bytes_; }
  uint8_t units() const { return static_cast<uint8_t>(bytes_.size() / kWqeUnit); }

 private:
  Bytes bytes_ = Bytes(Link::kSize);
};

}  // namespace ib::mthca
