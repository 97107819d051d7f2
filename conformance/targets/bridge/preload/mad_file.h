// The program's end of an open MAD device.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <span>

#include "conformance/targets/bridge/protocol.h"

namespace ibconform::preload {

// Each call returns what the system call would, and sets errno.
class MadFile {
 public:
  MadFile(int socket, bool nonblocking) : socket_(socket), nonblocking_(nonblocking) {}
  ~MadFile();

  ssize_t Read(std::span<std::byte> buffer);
  ssize_t Write(std::span<const std::byte> buffer);
  int Control(unsigned long request, void* argument);

 private:
  // A message that has left the socket, but that the program has not yet had room for.
  struct Held {
    bridge::Frame frame;
    std::array<std::byte, bridge::kMaxShortMessage> start;
    int memory;  // For a long message.
  };

  size_t HeaderSize() const {
    return has_pkey_index_ ? sizeof(ib_user_mad_hdr) : sizeof(ib_user_mad_hdr_old);
  }
  ssize_t TryRead(std::span<std::byte> buffer);
  int Register(ib_user_mad_reg_req2 request, uint32_t& number);
  int Ask(const bridge::Frame& frame, std::span<const std::byte> body) const;

  int socket_;
  bool nonblocking_;
  bool has_pkey_index_ = false;
  bool used_ = false;
  std::atomic<uint32_t> agents_ = 0;  // A bit for each that is registered.
  std::mutex reading_;
  std::optional<Held> held_;
};

}  // namespace ibconform::preload
