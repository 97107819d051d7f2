// What tshark makes of a capture.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/spec/types.h"

namespace ibconform::golden {

// One field, as one description of the packet sees it.
struct Reading {
  std::string name;
  unsigned bit = 0;  // From the start of the packet.
  unsigned width = 0;
  Bytes value;  // Most significant byte first, in as few bytes as hold the width.

  friend bool operator==(const Reading&, const Reading&) = default;
};

Bytes ValueOf(uint64_t number, unsigned width);
// Of a value of at most 64 bits.
uint64_t NumberOf(ByteView value);
std::string ToString(const Reading& reading);

// The InfiniBand fields of each frame, in tshark's order, and named without "infiniband.". Throws
// std::runtime_error if tshark fails.
std::vector<std::vector<Reading>> Dissect(const std::filesystem::path& capture);

}  // namespace ibconform::golden
