// The hardware's structures are sparse, and are documented by byte offset.
#pragma once

#include "reference/wire/codec.h"

namespace ib::mthca {

using wire::Codec;

// Skips the bytes from `from` up to `to`, which this driver has no use for.
inline void Gap(Codec& codec, unsigned from, unsigned to) { codec.Reserved(8 * (to - from)); }

// A field in the low bits of a 32-bit word.
template <class Number>
void Word(Codec& codec, std::string_view name, Number& value, unsigned width) {
  codec.Reserved(32 - width);
  codec.Field(name, value, width);
}

}  // namespace ib::mthca
