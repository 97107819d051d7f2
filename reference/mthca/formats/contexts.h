// The mailboxes that hand a region, a queue or a multicast group to the adapter.
#pragma once

#include "reference/mthca/formats/gap.h"

namespace ib::mthca {

enum class Pdn : uint32_t {};
enum class Cqn : uint32_t {};
enum class Srqn : uint32_t {};
enum class MemoryKey : uint32_t {};  // A region's L_Key, which is its R_Key too.

// Local reading is always allowed.
struct Access {
  bool local_write = false;
  bool remote_write = false;
  bool remote_read = false;
  bool remote_atomic = false;
  bool bind_windows = false;
};

// An entry of the memory protection table (MPT), which a key indexes.
struct MptEntry {
  static constexpr size_t kSize = 0x40;

  bool is_region = true;  // Or else a window, which needs only a key and a PD.
  Access access{};
  MemoryKey key{};
  Pdn pd{};
  uint64_t start = 0;
  uint64_t length = 0;
  uint64_t first_segment = 0;  // Where its page list is in the memory translation table (MTT).

  void Transfer(Codec& codec);
};

// For WRITE_MTT.
struct PageList {
  static constexpr size_t kSize = 0x210;
  static constexpr uint64_t kPresent = 1;

  uint64_t destination = 0;
  std::array<uint64_t, 64> pages{};

  void Transfer(Codec& codec);
};

// The entries of an event or completion queue start at address 0 of a region.
struct RingPlace {
  uint8_t log_entries = 0;
  uint32_t uar = 0;
  Pdn pd{};
  MemoryKey key{};
};

struct EqContext {
  static constexpr size_t kSize = 0x40;

  RingPlace ring{};
  uint8_t interrupt_pin = 0;

  void Transfer(Codec& codec);
};

// RESIZE_CQ takes this too, and reads only the ring's size and key.
struct CqContext {
  static constexpr size_t kSize = 0x40;

  RingPlace ring{};
  uint32_t error_eq = 0;
  uint32_t completion_eq = 0;
  Cqn number{};

  void Transfer(Codec& codec);
};

struct SrqContext {
  static constexpr size_t kSize = 0x20;

  uint8_t wqe_units = 0;
  Pdn pd{};
  MemoryKey key{};
  uint32_t uar = 0;
  uint16_t limit = 0;

  void Transfer(Codec& codec);
};

// An entry of the multicast table. Groups with the same hash form a chain.
struct MgmEntry {
  static constexpr size_t kSize = 0x100;
  static constexpr size_t kMaxMembers = 56;

  uint32_t next = 0;  // Zero at the chain's end.
  Gid gid{};          // Zero in an empty bucket.
  std::vector<Qpn> members{};

  void Transfer(Codec& codec);
};

}  // namespace ib::mthca
