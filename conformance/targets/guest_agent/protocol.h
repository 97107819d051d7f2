// What the tester and `ibconform-agent` say to each other. Both are of one build, so structures
// cross as they lie in memory.
#pragma once

#include <netinet/in.h>  // First, or the kernel's header defines its types otherwise.
#include <rdma/rdma_user_cm.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include "conformance/spec/types.h"

namespace ibconform::agent {

// The tester chooses a handle for each thing that it opens. Each request gets one kReply.
enum class Kind : uint32_t {
  kReply,       // `value` is zero or an errno.
  kBindDriver,  // Has ib_mthca probe the adapter.
  kUnbindDriver,
  kClose,

  kRun,     // Terminal, then NUL-terminated words: the folder, and the command.
  kInput,   // An empty body ends the input.
  kOutput,  // From the agent; `value` is 1 or 2.
  kExit,    // From the agent; `value` is as from waitpid.

  kOpenMads,  // `value` is the port; ib_user_mad_reg_req2.
  kMad,       // Either way: ib_user_mad_hdr, then the MAD.

  kOpenCm,
  kCm,  // CmCall, the command, and what it points to. From the agent: rdma_ucm_event_resp.

  kOpenInterface,  // Its name.
  kLink,           // `value` is whether it shall be up. From the agent: LinkState.
  kPacket,         // Either way: an IP packet.
  kMembership,     // `value` is whether to join; the group's address.
};

struct Message {
  Kind kind{};
  uint32_t handle = 0;
  int32_t value = 0;
  Bytes body{};

  template <class Plain>
  Message& Add(const Plain& plain) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    return AddBytes({reinterpret_cast<const uint8_t*>(&plain), sizeof plain});
  }
  Message& AddBytes(ByteView bytes) {
    body.insert(body.end(), bytes.begin(), bytes.end());
    return *this;
  }
  Message& AddWord(std::string_view word) {
    body.insert(body.end(), word.begin(), word.end());
    return Add('\0');
  }

  // The structure at the start of the body, and what follows it.
  template <class Plain>
  Plain Head() const {
    Plain plain{};
    std::copy_n(body.begin(), std::min(sizeof plain, body.size()),
                reinterpret_cast<uint8_t*>(&plain));
    return plain;
  }
  template <class Plain>
  ByteView After() const {
    return ByteView(body).subspan(std::min(sizeof(Plain), body.size()));
  }
};

// With no rows, the command gets pipes.
struct Terminal {
  uint16_t rows = 0;
  uint16_t columns = 0;
};

struct CmCall {
  rdma_ucm_cmd_hdr header;
  uint32_t pointer_at;  // Where the command has its pointer, if it has one.
};

struct LinkState {
  bool carrier = false;
  uint32_t mtu = 0;
  std::array<uint8_t, 16> link_local{};  // Zeros if it has none.
};

// Messages as a stream of bytes.
class Stream {
 public:
  void Put(const Message& message) {
    const Header header{message.kind, message.handle, message.value,
                        static_cast<uint32_t>(message.body.size())};
    PutBytes(Message().Add(header).AddBytes(message.body).body);
  }
  void PutBytes(ByteView bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

  // Nothing until a whole one is there.
  std::optional<Message> Take() {
    Header header{};
    if (bytes_.size() < sizeof header) return std::nullopt;
    std::memcpy(&header, bytes_.data(), sizeof header);
    if (bytes_.size() < sizeof header + header.size) return std::nullopt;
    Message message{header.kind, header.handle, header.value};
    message.AddBytes(bytes().subspan(sizeof header, header.size));
    Drop(sizeof header + header.size);
    return message;
  }

  ByteView bytes() const { return bytes_; }
  void Drop(size_t count) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(count));
  }

 private:
  struct Header {
    Kind kind;
    uint32_t handle;
    int32_t value;
    uint32_t size;
  };
  Bytes bytes_;
};

// Memory that a guest shares with the tester. They take turns: the agent fills in its part and
// rings the bell, and its processor then stands still until the tester has filled in the other.
struct Mailbox {
  struct Tray {
    void FillFrom(Stream& stream) {
      size = std::min(stream.bytes().size(), bytes.size());
      std::copy_n(stream.bytes().begin(), size, bytes.begin());
      stream.Drop(size);
    }
    void EmptyInto(Stream& stream) const {
      stream.PutBytes(ByteView(bytes).first(std::min(size, bytes.size())));
    }

    size_t size;
    std::array<uint8_t, size_t{256} * 1024> bytes;
  };

  Duration guest_time;
  Tray to_tester;
  Duration grant;  // The agent rings again after this long at the latest.
  Tray to_agent;
};
inline constexpr size_t kMailboxSize = 1U << 20;
static_assert(sizeof(Mailbox) <= kMailboxSize);

// The guest's PCI slots. The bell is a word of the adapter's config space that no driver writes.
inline constexpr unsigned kAdapterSlot = 4;
inline constexpr unsigned kMailboxSlot = 5;
inline constexpr unsigned kBellOffset = 0xFC;

}  // namespace ibconform::agent
