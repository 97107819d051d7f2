// Bytes seen through a layout: what tests build, send and compare.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/spec/field.h"

namespace ibconform::spec {

class Record {
 public:
  // All zeros.
  explicit Record(const Layout& layout) : layout_(&layout), bytes_(layout.bytes) {}
  // A copy of `bytes`, cut or padded with zeros to the layout's size.
  Record(const Layout& layout, ByteView bytes);

  const Layout& layout() const { return *layout_; }
  ByteView bytes() const { return bytes_; }
  std::span<uint8_t> mutable_bytes() { return bytes_; }

  // The component mask bits of all fields that were set, so a query names just what it says.
  uint64_t components() const { return components_; }

  template <class T = uint64_t>
  T Get(const Field& field) const {
    return static_cast<T>(Read(bytes_, field));
  }
  Gid GetGid(const Field& field) const { return ReadGid(bytes_, field); }
  ByteView GetBytes(const Field& field) const { return Slice(bytes(), field); }
  std::string GetText(const Field& field) const;  // Up to the first NUL.

  // The attribute at `field`. A field that can hold several kinds needs to be told which.
  Record Part(const Field& field) const { return Part(field, *field.part); }
  Record Part(const Field& field, const Layout& layout) const { return {layout, GetBytes(field)}; }

  // Takes an integer, an enum or a Gid.
  template <class T>
  Record& Set(const Field& field, const T& value) {
    Write(bytes_, field, value);
    components_ |= field.component;
    return *this;
  }
  Record& Set(const Field& field, const Record& part) { return SetBytes(field, part.bytes()); }
  Record& SetBytes(const Field& field, ByteView value);  // Cut or padded with zeros.
  Record& SetText(const Field& field, std::string_view text);

  // These return a changed copy.
  template <class T>
  [[nodiscard]] Record With(const Field& field, const T& value) const {
    return Record(*this).Set(field, value);
  }
  [[nodiscard]] Record WithFieldOf(const Record& other, const Field& field) const;
  [[nodiscard]] Record WithComponents(uint64_t mask) const;
  // Keeps the field's value, but takes it out of the component mask.
  [[nodiscard]] Record Unmasked(const Field& field) const;
  // Inverts one bit of a field of any width; bit 0 is the least significant.
  [[nodiscard]] Record WithBitFlipped(const Field& field, unsigned bit = 0) const;
  // Sets all bits of a field of any width, without naming it in the component mask.
  [[nodiscard]] Record WithOnes(const Field& field) const;
  [[nodiscard]] Record WithReservedBitsSet() const;

  bool SameIn(const Record& other, const Field& field) const;
  bool IsZero(const Field& field) const { return SameIn(Record(*layout_), field); }
  std::string Show(const Field& field) const;

  friend bool operator==(const Record& a, const Record& b) { return a.bytes_ == b.bytes_; }

 private:
  const Layout* layout_;
  Bytes bytes_;
  uint64_t components_ = 0;
};

// The layout's name and each field that is not zero.
std::string ToString(const Record& record);
std::ostream& operator<<(std::ostream& out, const Record& record);

}  // namespace ibconform::spec
