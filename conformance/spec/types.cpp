#include "conformance/spec/types.h"

#include <arpa/inet.h>
#include <endian.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <ostream>

namespace ibconform {

std::string ToString(const Gid& gid) {
  const std::array<uint64_t, 2> address{htobe64(gid.prefix), htobe64(gid.guid)};
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

std::string ToHex(ByteView bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::ostream& operator<<(std::ostream& out, const Gid& gid) { return out << ToString(gid); }

}  // namespace ibconform
