// Numbers of up to 64 bits at any place in a message, with the most significant bit first.
#pragma once

#include <endian.h>

#include <cstring>

#include "reference/wire/types.h"

namespace ib::wire {

// Most fields lie within one 64-bit word that starts at their first byte, which is far quicker.
inline bool FitsOneWord(size_t size, unsigned offset, unsigned width) {
  return offset % 8 + width <= 64 && offset / 8 + 8 <= size;
}

inline uint64_t LoadWord(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return be64toh(word);
}

[[gnu::pure]] uint64_t ReadBytewise(ByteView input, unsigned offset, unsigned width);
void WriteBytewise(std::span<uint8_t> output, unsigned offset, unsigned width, uint64_t value);

// Bits past the end read as zero.
inline uint64_t ReadBits(ByteView input, unsigned offset, unsigned width) {
  if (!FitsOneWord(input.size(), offset, width)) return ReadBytewise(input, offset, width);
  return LoadWord(input.data() + offset / 8) << offset % 8 >> (64 - width);
}

// The place must be zero.
inline void WriteBits(std::span<uint8_t> output, unsigned offset, unsigned width, uint64_t value) {
  if (offset % 8 != 0 || width % 8 != 0) {
    WriteBytewise(output, offset, width, value);
    return;
  }
  const uint64_t word = htobe64(value << (64 - width));
  std::memcpy(output.subspan(offset / 8, width / 8).data(), &word, width / 8);
}

}  // namespace ib::wire
