#include "conformance/agent/stream.h"

#include <bit>
#include <cctype>
#include <utility>

namespace ibconform::agent {
namespace {

constexpr std::array<uint8_t, 4> kMagic{'I', 'B', 'C', 'A'};
constexpr size_t kBytesQuoted = 60;

struct Header {
  std::array<uint8_t, 4> magic = kMagic;
  uint16_t version = kProtocolVersion;
  Kind kind{};
  uint32_t handle = 0;
  int32_t value = 0;
  uint32_t size = 0;
};
static_assert(sizeof(Header) == 20 && std::endian::native == std::endian::little);

// What a login script or a shell has printed in place of a message tells the user most.
std::string Quoted(ByteView bytes) {
  std::string text;
  for (const uint8_t byte : bytes.first(std::min(bytes.size(), kBytesQuoted)))
    text += std::isprint(byte) ? static_cast<char>(byte) : '.';
  return '"' + text + '"';
}

}  // namespace

void ByteQueue::Drop(size_t count) {
  start_ += count;
  if (start_ < bytes_.size() / 2) return;
  bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(std::exchange(start_, 0)));
}

void Stream::Put(const Message& message) {
  const Header header{.kind = message.kind,
                      .handle = message.handle,
                      .value = message.value,
                      .size = static_cast<uint32_t>(message.body.size())};
  Append(std::bit_cast<std::array<uint8_t, sizeof header>>(header));
  Append(message.body);
}

std::optional<Message> Stream::Take() {
  Header header;
  std::copy_n(bytes().begin(), std::min(bytes().size(), sizeof header),
              reinterpret_cast<uint8_t*>(&header));
  if (header.magic != kMagic)
    throw ProtocolError("the peer does not speak ibconform's protocol; it said " + Quoted(bytes()));
  if (bytes().size() < sizeof header) return std::nullopt;
  if (header.version != kProtocolVersion) {
    throw ProtocolError("the peer speaks version " + std::to_string(header.version) +
                        " of the protocol, and this is version " +
                        std::to_string(kProtocolVersion) + "; use one release at both ends");
  }
  if (header.size > kLongestBody)
    throw ProtocolError("the peer announces a message of " + std::to_string(header.size) +
                        " bytes");
  if (bytes().size() < sizeof header + header.size) return std::nullopt;
  Message message{header.kind, header.handle, header.value};
  message.AddBytes(bytes().subspan(sizeof header, header.size));
  Drop(sizeof header + header.size);
  return message;
}

}  // namespace ibconform::agent
