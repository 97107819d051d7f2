#include "conformance/spec/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

namespace ibconform::spec {
namespace {

// A field of any width as pieces that Read and Write can take.
std::vector<Field> Pieces(const Field& field) {
  std::vector<Field> pieces;
  for (unsigned done = 0; done < field.width; done += 32) {
    pieces.push_back({field.name, field.bit + done, std::min(32U, field.width - done)});
  }
  return pieces;
}

}  // namespace

Record::Record(const Layout& layout, ByteView bytes) : Record(layout) {
  std::copy_n(bytes.begin(), std::min(bytes.size(), bytes_.size()), bytes_.begin());
}

std::string Record::GetText(const Field& field) const {
  const ByteView text = GetBytes(field);
  return {text.begin(), std::ranges::find(text, 0)};
}

Record& Record::SetBytes(const Field& field, ByteView value) {
  const std::span<uint8_t> place = Slice(mutable_bytes(), field);
  const auto end = std::copy_n(value.begin(), std::min(value.size(), place.size()), place.begin());
  std::fill(end, place.end(), 0);
  components_ |= field.component;
  return *this;
}

Record& Record::SetText(const Field& field, std::string_view text) {
  return SetBytes(field, Bytes(text.begin(), text.end()));
}

Record Record::WithFieldOf(const Record& other, const Field& field) const {
  Record copy = WithComponents(components_ | field.component);
  for (const Field& piece : Pieces(field)) copy.Set(piece, other.Get(piece));
  return copy;
}

Record Record::WithComponents(uint64_t mask) const {
  Record copy = *this;
  copy.components_ = mask;
  return copy;
}

Record Record::Unmasked(const Field& field) const {
  return WithComponents(components_ & ~field.component);
}

Record Record::WithBitFlipped(const Field& field, unsigned bit) const {
  assert(bit < field.width);
  const Field one{field.name, field.bit + field.width - 1 - bit, 1, field.component};
  return With(one, Get(one) ^ 1);
}

Record Record::WithOnes(const Field& field) const {
  Record copy = *this;
  for (const Field& piece : Pieces(field)) copy.Set(piece, ~uint64_t{0});
  return copy;
}

Record Record::WithReservedBitsSet() const {
  Record copy = *this;
  for (const Field& field : Leaves(*layout_)) {
    if (field.reserved()) copy = copy.WithOnes(field);
  }
  return copy;
}

bool Record::SameIn(const Record& other, const Field& field) const {
  return std::ranges::all_of(Pieces(field),
                             [&](const Field& piece) { return Get(piece) == other.Get(piece); });
}

std::string Record::Show(const Field& field) const {
  if (field.width <= 64) {
    const uint64_t value = Get(field);
    return value < 10 ? fmt::format("{}", value) : fmt::format("{:#x}", value);
  }
  if (field.width == 128 && field.name.find("GID") != std::string_view::npos) {
    return ibconform::ToString(GetGid(field));
  }
  return ToHex(GetBytes(field));
}

std::string ToString(const Record& record) {
  std::vector<std::string> parts;
  for (const Field& field : record.layout().fields) {
    if (record.IsZero(field)) continue;
    parts.push_back(field.part ? ToString(record.Part(field))
                               : fmt::format("{}={}", field.name, record.Show(field)));
  }
  return fmt::format("{}{{{}}}", record.layout().name, fmt::join(parts, " "));
}

std::ostream& operator<<(std::ostream& out, const Record& record) {
  return out << ToString(record);
}

}  // namespace ibconform::spec
