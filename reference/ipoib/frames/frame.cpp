#include "reference/ipoib/frames/frame.h"

#include <algorithm>

#include "reference/ipoib/frames/headers.h"

namespace ib::ipoib {
namespace {

// Takes from `piece` what belongs to a range, and leaves the range as the next piece sees it.
ByteView TakeRange(ByteView piece, size_t& from, size_t& count) {
  const size_t skipped = std::min(from, piece.size());
  const size_t taken = std::min(count, piece.size() - skipped);
  from -= skipped;
  count -= taken;
  return piece.subspan(skipped, taken);
}

}  // namespace

Frame::Frame(std::span<const ByteView> fragments, size_t data_offset) {
  size_t count = kToEnd;
  for (const ByteView fragment : fragments) {
    fragments_.push_back(TakeRange(fragment, data_offset, count));
    size_ += fragments_.back().size();
  }
}

void Frame::Visit(size_t from, size_t count, auto visit) const {
  const auto offer = [&](ByteView whole) {
    if (const ByteView piece = TakeRange(whole, from, count); !piece.empty()) visit(piece);
  };
  offer(head_);
  for (auto next = fragments_.begin(); next != fragments_.end() && count > 0; ++next) offer(*next);
}

std::vector<ByteView> Frame::Pieces(size_t from, size_t count) const {
  std::vector<ByteView> pieces;
  Visit(from, count, [&](ByteView piece) { pieces.push_back(piece); });
  return pieces;
}

ByteView Frame::CopyTo(std::span<uint8_t> buffer, size_t from) const {
  size_t filled = 0;
  Visit(from, buffer.size(), [&](ByteView piece) {
    std::copy_n(piece.data(), piece.size(), &buffer[filled]);
    filled += piece.size();
  });
  return buffer.first(filled);
}

Bytes Frame::Read(size_t from, size_t count) const {
  Bytes bytes;
  Visit(from, count, [&](ByteView piece) { Append(bytes, piece); });
  return bytes;
}

Frame Frame::Behind(Bytes head, size_t from, size_t count) const {
  // Our own head may not live as long as the new frame, so its share is copied.
  const ByteView of_head = TakeRange(head_, from, count);
  Append(head, of_head);
  Frame frame(std::move(head));
  frame.fragments_ = Pieces(head_.size() + from, count);
  for (const ByteView fragment : frame.fragments_) frame.size_ += fragment.size();
  return frame;
}

}  // namespace ib::ipoib
