// The InfiniHost's structures are rows of big-endian 32-bit words, and are described as such.
#pragma once

#include "conformance/spec/field.h"

namespace ibconform::infinihost {

using spec::Field;

// Bits `high` down to `low` of the word at this byte offset.
constexpr Field Bits(std::string_view name, unsigned offset, unsigned high, unsigned low) {
  return {name, offset * 8 + 31 - high, high - low + 1};
}

constexpr Field Octets(std::string_view name, unsigned offset, unsigned count) {
  return {name, offset * 8, count * 8};
}

template <class Value = uint32_t>
[[gnu::always_inline]] constexpr Value Get(ByteView bytes, const Field& field) {
  return static_cast<Value>(spec::Read(bytes, field));
}

}  // namespace ibconform::infinihost
