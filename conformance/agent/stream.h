// Messages as a stream of bytes. Each is a header of 20 bytes, with its numbers in little-endian
// order, and then its body:
//
//   0 "IBCA"   4 version (16 bits)   6 kind (16)   8 handle (32)   12 value (32)   16 size (32)
//
// Every header has the version, so neither end keeps any state of the other.
#pragma once

#include <optional>

#include "conformance/agent/protocol.h"

namespace ibconform::agent {

// It changes with the meaning of any message.
inline constexpr uint16_t kProtocolVersion = 1;
inline constexpr size_t kLongestBody = size_t{64} << 20;

// Bytes that wait for their reader.
class ByteQueue {
 public:
  void Append(ByteView bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  ByteView bytes() const { return ByteView(bytes_).subspan(start_); }
  void Drop(size_t count);

 private:
  Bytes bytes_;
  size_t start_ = 0;
};

class Stream : public ByteQueue {
 public:
  void Put(const Message& message);
  // Nothing until a whole one is there. Throws ProtocolError, and does so ever after, if the bytes
  // are of another version or of no version.
  std::optional<Message> Take();
};

}  // namespace ibconform::agent
