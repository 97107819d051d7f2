#include "reference/wire/bits.h"

#include <algorithm>

namespace ib::wire {
namespace {

// The part of a field that lies in one byte.
struct Piece {
  size_t byte;
  unsigned width;
  unsigned shift;
};

Piece PieceAt(unsigned offset, unsigned bits_left) {
  const unsigned room = 8 - offset % 8;
  const unsigned width = std::min(room, bits_left);
  return {offset / 8, width, room - width};
}

uint64_t LowBits(uint64_t value, unsigned width) { return value & ((1U << width) - 1); }

}  // namespace

uint64_t ReadBytewise(ByteView input, unsigned offset, unsigned width) {
  uint64_t value = 0;
  while (width > 0) {
    const Piece piece = PieceAt(offset, width);
    const uint8_t byte = piece.byte < input.size() ? input[piece.byte] : 0;
    value = value << piece.width | LowBits(byte >> piece.shift, piece.width);
    offset += piece.width;
    width -= piece.width;
  }
  return value;
}

void WriteBytewise(std::span<uint8_t> output, unsigned offset, unsigned width, uint64_t value) {
  while (width > 0) {
    const Piece piece = PieceAt(offset, width);
    offset += piece.width;
    width -= piece.width;
    output[piece.byte] |= LowBits(value >> width, piece.width) << piece.shift;
  }
}

}  // namespace ib::wire
