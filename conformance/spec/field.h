// Layouts as data: each field has an absolute bit offset, counted from the first bit on the wire.
#pragma once

#include <cassert>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "conformance/spec/types.h"

namespace ibconform::spec {

struct Layout;

// The SA component mask bit with this number.
constexpr uint64_t Mask(unsigned bit) { return uint64_t{1} << bit; }

struct Field {
  std::string_view name;
  unsigned bit = 0;
  unsigned width = 0;
  uint64_t component = 0;        // For a table or an embedded attribute: its first mask bit.
  unsigned entries = 1;          // A table has this many entries of equal width.
  const Layout* part = nullptr;  // The attribute that is embedded here.

  constexpr bool reserved() const { return name == "reserved"; }

  // One entry of a table.
  constexpr Field operator[](unsigned index) const {
    assert(index < entries);
    const unsigned entry_width = width / entries;
    return {name, bit + index * entry_width, entry_width, component << (index % 64)};
  }
};

struct Layout {
  std::string_view name;
  std::string_view section;  // Of IBA volume 1.
  uint16_t attribute = 0;    // The AttributeID, if this is an attribute.
  unsigned bytes = 0;
  std::span<const Field> fields;
};

// A field of an embedded attribute, as seen from the record around it.
constexpr Field Inside(const Field& outer, const Field& inner) {
  Field field = inner;
  field.bit += outer.bit;
  field.component *= outer.component;
  return field;
}

constexpr bool TilesExactly(const Layout& layout) {
  unsigned next = 0;
  for (const Field& field : layout.fields) {
    if (field.bit != next) return false;
    next += field.width;
  }
  return next == layout.bytes * 8;
}

// All fields in wire order, with embedded attributes and tables opened up.
std::vector<Field> Leaves(const Layout& layout);

// Reads a field of at most 64 bits. Inlined with a constant field, this is a load and a shift. Left
// as a call, it could be linked to the unoptimised copy from a suite.
[[gnu::always_inline]] constexpr uint64_t Read(ByteView bytes, const Field& field) {
  const unsigned end = field.bit + field.width;
  assert(field.bit % 8 + field.width <= 64 && end <= bytes.size() * 8);
  uint64_t value = 0;
  for (unsigned byte = field.bit / 8; byte * 8 < end; ++byte) value = value << 8 | bytes[byte];
  value >>= (8 - end % 8) % 8;
  return field.width == 64 ? value : value & (Mask(field.width) - 1);
}

// Writes a field of at most 64 bits. Bits of `value` that do not fit are dropped.
[[gnu::always_inline]] constexpr void Write(std::span<uint8_t> bytes, const Field& field,
                                            uint64_t value) {
  const unsigned end = field.bit + field.width;
  assert(field.bit % 8 + field.width <= 64 && end <= bytes.size() * 8);
  const unsigned shift = (8 - end % 8) % 8;
  uint64_t mask = (field.width == 64 ? ~uint64_t{0} : Mask(field.width) - 1) << shift;
  value <<= shift;
  for (unsigned byte = (end + 7) / 8; byte-- > field.bit / 8; mask >>= 8, value >>= 8) {
    bytes[byte] = static_cast<uint8_t>((bytes[byte] & ~mask) | (value & mask));
  }
}

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr void Write(std::span<uint8_t> bytes, const Field& field, Enum value) {
  Write(bytes, field, static_cast<uint64_t>(value));
}

constexpr Gid ReadGid(ByteView bytes, const Field& field) {
  assert(field.width == 128);
  return {Read(bytes, {"", field.bit, 64}), Guid(Read(bytes, {"", field.bit + 64, 64}))};
}

constexpr void Write(std::span<uint8_t> bytes, const Field& field, const Gid& gid) {
  assert(field.width == 128);
  Write(bytes, {"", field.bit, 64}, gid.prefix);
  Write(bytes, {"", field.bit + 64, 64}, gid.guid);
}

// The bytes of a field that starts and ends on byte boundaries.
template <class Byte, size_t kExtent>
constexpr std::span<Byte> Slice(std::span<Byte, kExtent> bytes, const Field& field) {
  assert(field.bit % 8 == 0 && field.width % 8 == 0);
  return bytes.subspan(field.bit / 8, field.width / 8);
}

}  // namespace ibconform::spec
