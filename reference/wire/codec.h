// Typed codecs. A wire structure lists its fields once, in order, in a Transfer function:
//
//   void LinkRecord::Transfer(Codec& codec) {
//     codec.Field("FromLID", from_lid);
//     codec.Field("FromPort", from_port);
//     ...
//     codec.Reserved(16);
//   }
//
// That one list decodes it, encodes it, and numbers its SA components. Byte order exists only here.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "reference/wire/bits.h"
#include "reference/wire/types.h"

namespace ib::wire {

// One entry of a structure's list. Its place in the list is its SA component mask bit.
struct Component {
  std::string_view name;
  unsigned offset = 0;  // In bits.
  unsigned width = 0;
  const void* member = nullptr;  // Where the value is kept. Null if the bits are reserved.
};

class Codec {
 public:
  // Bits past the end of the input read as zero, so no input is too short to be safe.
  static Codec Decoding(ByteView input) { return {Mode::kDecode, input, {}, nullptr}; }
  static Codec Encoding(std::span<uint8_t> output) {
    // What no field writes stays zero, so nothing of our memory leaves in it [sm.unused-bytes]
    // [mad.reserved-zero].
    std::ranges::fill(output, 0);
    return {Mode::kEncode, {}, output, nullptr};
  }
  static Codec Describing(std::vector<Component>& components) {
    return {Mode::kDescribe, {}, {}, &components};
  }

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void Field(std::string_view name, Number& value, unsigned width = 8 * sizeof(Number)) {
    Note(name, &value, width);
    value = static_cast<Number>(Exchange(static_cast<uint64_t>(value), width));
  }
  void Field(std::string_view name, Gid& gid);
  void Flag(std::string_view name, bool& flag) { Field(name, flag, 1); }

  // A run of bytes that is one component.
  void Opaque(std::string_view name, std::span<uint8_t> bytes) {
    const auto width = static_cast<unsigned>(8 * bytes.size());
    Note(name, bytes.data(), width);
    const size_t start = offset_ / 8;
    offset_ += width;
    if (mode_ == Mode::kEncode) {
      std::ranges::copy(bytes, output_.subspan(start, bytes.size()).begin());
    } else if (mode_ == Mode::kDecode && start < input_.size()) {
      std::copy_n(&input_[start], std::min(bytes.size(), input_.size() - start), bytes.begin());
    }
  }

  // Each entry is a component.
  template <class Number, size_t kCount>
  void Table(std::string_view name, std::array<Number, kCount>& entries,
             unsigned width = 8 * sizeof(Number)) {
    if constexpr (std::is_same_v<Number, uint8_t>) {
      // Forwarding tables are most of what an SM sends, so bytes move in one piece.
      if (width == 8 && mode_ != Mode::kDescribe) {
        Opaque(name, entries);
        return;
      }
    }
    for (Number& entry : entries) Field(name, entry, width);
  }

  // Reserved bits are sent as zero and ignored on receipt. No structure keeps them, so no
  // comparison can depend on them [mad.reserved-ignored].
  void Reserved(unsigned width) {
    Note("reserved", nullptr, width);
    offset_ += width;
  }

 private:
  enum class Mode : uint8_t { kDecode, kEncode, kDescribe };

  Codec(Mode mode, ByteView input, std::span<uint8_t> output, std::vector<Component>* components)
      : mode_(mode), input_(input), output_(output), components_(components) {}

  void Note(std::string_view name, const void* member, unsigned width) {
    if (mode_ == Mode::kDescribe) Describe({name, offset_, width, member});
  }
  void Describe(const Component& component);
  // Moves past a field, and returns the value that its member should now have.
  uint64_t Exchange(uint64_t value, unsigned width) {
    if (mode_ == Mode::kDecode) value = ReadBits(input_, offset_, width);
    if (mode_ == Mode::kEncode) WriteBits(output_, offset_, width, value);
    offset_ += width;
    return value;
  }

  Mode mode_;
  unsigned offset_ = 0;
  ByteView input_;
  std::span<uint8_t> output_;
  std::vector<Component>* components_;
};

// Where a Transfer function is in a header, flattening leaves of it one load for each field.
template <class Structure>
[[gnu::flatten]] Structure Decode(ByteView bytes) {
  Structure structure;
  Codec codec = Codec::Decoding(bytes);
  structure.Transfer(codec);
  return structure;
}

// Overwrites the first Structure::kSize bytes of `output`.
template <class Structure>
[[gnu::flatten]] void EncodeInto(std::span<uint8_t> output, Structure structure) {
  Codec codec = Codec::Encoding(output.first(Structure::kSize));
  structure.Transfer(codec);
}

template <class Structure>
Bytes Encode(const Structure& structure) {
  Bytes bytes(Structure::kSize);
  EncodeInto(bytes, structure);
  return bytes;
}

template <class Structure>
std::vector<Component> ComponentsOf(Structure& structure) {
  std::vector<Component> components;
  Codec codec = Codec::Describing(components);
  structure.Transfer(codec);
  return components;
}

}  // namespace ib::wire
