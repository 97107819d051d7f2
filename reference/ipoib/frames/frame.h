// An Ethernet frame that lies in pieces. Only this class knows where the cuts are: all other code
// counts from the frame's first byte.
#pragma once

#include <array>
#include <cstdint>

#include "reference/wire/codec.h"

namespace ib::ipoib {

// A frame is a head, which the driver has made, and then fragments of the host's memory. Either
// may be absent. A range that reaches past the frame's end is cut short.
class Frame {
 public:
  static constexpr size_t kToEnd = SIZE_MAX;

  // The first `data_offset` bytes of the fragments are not part of it.
  Frame(std::span<const ByteView> fragments, size_t data_offset);
  explicit Frame(Bytes head) : head_(std::move(head)), size_(head_.size()) {}

  size_t size() const { return size_; }
  size_t head_size() const { return head_.size(); }

  // Where a range lies. No piece is empty.
  std::vector<ByteView> Pieces(size_t from, size_t count = kToEnd) const;
  // Fills as much of `buffer` as it can, and returns that part.
  ByteView CopyTo(std::span<uint8_t> buffer, size_t from) const;
  Bytes Read(size_t from, size_t count = kToEnd) const;

  // Bytes past the end read as zero.
  template <class Header>
  Header At(size_t offset) const {
    std::array<uint8_t, Header::kSize> bytes{};
    return wire::Decode<Header>(CopyTo(bytes, offset));
  }

  // A frame with this head, and then a range of ours. The host's memory is not copied.
  Frame Behind(Bytes head, size_t from, size_t count) const;

 private:
  void Visit(size_t from, size_t count, auto visit) const;

  Bytes head_;
  std::vector<ByteView> fragments_;
  size_t size_ = 0;
};

}  // namespace ib::ipoib
