// What the tester and `ibconform-agent` say to each other, over any byte stream. stream.h has the
// form of a message on it. A structure of Linux's crosses as the kernel's ABI has it.
#pragma once

#include <netinet/in.h>  // First, or the kernel's header defines its types otherwise.
#include <rdma/rdma_user_cm.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "conformance/spec/types.h"

namespace ibconform::agent {

// The peer has said what no peer of our version would.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The tester chooses a handle for each session that it opens. Each request gets one kReply, in the
// order of the requests. A session may send news between them. A word is a text with a NUL after
// it.
enum class Kind : uint16_t {
  kReply = 0,  // `value` is zero, or an errno with a word that gives the cause.
  kClose = 1,
  kCloseAll = 2,
  kBindDriver = 3,  // Has ib_mthca probe the adapter.
  kUnbindDriver = 4,
  kReadInstruments = 5,  // As news: counters.h.
  kUnloadModules = 6,    // Those that a test has loaded.
  kKeepAlive = 7,  // From now on, the stream counts as ended when it is silent for `value` seconds.

  kRun = 10,     // Terminal, and then words: the folder, and the command.
  kInput = 11,   // An empty body ends the input.
  kOutput = 12,  // News; `value` is 1 or 2.
  kExit = 13,    // News; `value` is as from waitpid.

  kOpenRelay = 20,
  kRelay = 21,  // Either way: bytes of the `ibconform-on` that `value` numbers, or none at its end.

  kOpenMads = 30,  // `value` is the port; ib_user_mad_reg_req2.
  kMad = 31,       // Either way: ib_user_mad_hdr, and then the MAD.
  kLastMad = 32,   // The same, to be sent when the session ends. An empty body takes all back.

  kOpenCm = 40,
  kCm = 41,  // CmCall, the command, and what it points to. As news: rdma_ucm_event_resp.

  kOpenVerbs = 50,  // The device's name, as a word.
  kVerb = 51,       // As verb_calls.h has it.

  kOpenInterface = 60,  // Its name, as a word.
  kLink = 61,           // `value` is whether it shall be up. As news: LinkState.
  kPacket = 62,         // Either way: an IP packet.
  kMembership = 63,     // `value` is whether to join; the group's address.

  kOpenNic = 70,  // The name of a TAP device, as a word.
  kFrame = 71,    // Either way: an Ethernet frame.

  kOpenDescription = 80,  // "DEVICE[:PORT]" as a word, or an empty one for the agent's own.
  kDescribe = 81,         // `value` is a Detail. As description.h has it.
};

// The errno of a verb whose process has crashed.
inline constexpr int kVerbsHaveEnded = EOWNERDEAD;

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

  // The structure at the start of the body, and what follows it. Both throw ProtocolError.
  template <class Plain>
  Plain Head() const {
    Plain plain{};
    std::copy(body.data(), After<Plain>().data(), reinterpret_cast<uint8_t*>(&plain));
    return plain;
  }
  template <class Plain>
  ByteView After() const {
    if (body.size() < sizeof(Plain)) throw ProtocolError("the peer's message is cut short");
    return ByteView(body).subspan(sizeof(Plain));
  }
};

// There is at least one. Throws ProtocolError.
inline std::vector<std::string> WordsIn(ByteView bytes) {
  if (bytes.empty() || bytes.back() != 0) throw ProtocolError("the peer's text has no end");
  std::vector<std::string> words;
  for (size_t at = 0; at < bytes.size(); at += words.back().size() + 1)
    words.emplace_back(reinterpret_cast<const char*>(&bytes[at]));
  return words;
}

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
  uint32_t carrier = 0;
  uint32_t mtu = 0;
  std::array<uint8_t, 16> link_local{};  // Zeros if it has none.
};

}  // namespace ibconform::agent
