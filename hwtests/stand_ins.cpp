#include "hwtests/stand_ins.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"

namespace ibconform::hardware {
namespace {

using spec::Field;
using spec::Layout;

constexpr Field kWord{"word", 0, 64};
constexpr Field kMark{"mark", 0, 16};
constexpr uint16_t kMarkOfStandIns = 0x57A1;
constexpr size_t kBitsOfANearMiss = 6;

std::optional<Field> KeyIn(const Layout* layout, ByteView attribute) {
  if (layout == &spec::port_info::kLayout) return spec::port_info::kMKey;
  if (layout == &spec::sm_info::kLayout) return spec::sm_info::kSmKey;
  if (layout == &spec::port_record::kLayout)
    return Inside(spec::port_record::kInfo, spec::port_info::kMKey);
  if (layout == &spec::sm_record::kLayout)
    return Inside(spec::sm_record::kInfo, spec::sm_info::kSmKey);
  if (layout == &spec::service_record::kLayout) return spec::service_record::kKey;
  if (layout == &spec::notice::kLayout &&
      spec::Record(*layout, attribute).Get<spec::Trap>(spec::notice::kTrapNumber) ==
          spec::Trap::kBadMKey)
    return Inside(spec::notice::kDetails, spec::trap256::kMKey);
  return std::nullopt;
}

// Those of the header, and of each record.
std::vector<Field> KeysIn(ByteView mad) {
  const spec::Record header(spec::sa::kLayout, mad);
  const auto mad_class = header.Get<spec::MadClass>(spec::mad::kClass);
  const bool is_sa = mad_class == spec::MadClass::kSubnAdm;
  if (!is_sa && mad_class != spec::MadClass::kSubnDirected &&
      mad_class != spec::MadClass::kSubnLidRouted)
    return {};
  const Layout* layout = AttributeOf(mad_class, header.Get<uint16_t>(spec::mad::kAttribute));
  const bool is_table = is_sa && !header.IsZero(spec::sa::kAttributeOffset) &&
                        header.Get<spec::Method>(spec::mad::kMethod) == spec::Method::kGetTableResp;
  const size_t stride = is_table ? 8 * header.Get(spec::sa::kAttributeOffset) : mad.size();

  std::vector<Field> keys{is_sa ? spec::sa::kSmKey : spec::smp::kMKey};
  for (size_t at = (is_sa ? spec::sa::kData : spec::smp::kData).bit / 8; at < mad.size();
       at += stride) {
    if (const std::optional<Field> key = KeyIn(layout, mad.subspan(at)))
      keys.push_back(Inside({"record", static_cast<unsigned>(8 * at)}, *key));
  }
  std::erase_if(keys, [&](const Field& key) { return key.bit + key.width > 8 * mad.size(); });
  return keys;
}

bool IsZero(ByteView key) { return std::ranges::count(key, 0) == std::ssize(key); }

Bytes Xor(Bytes a, const Bytes& b) {
  std::ranges::transform(a, b, a.begin(), std::bit_xor());
  return a;
}

// All but a few bits are the same, or all but a few are inverted.
bool IsNearMiss(const Bytes& a, const Bytes& b) {
  size_t distance = 0;
  for (const uint8_t byte : Xor(a, b)) distance += std::popcount(byte);
  return std::min(distance, 8 * a.size() - distance) <= kBitsOfANearMiss;
}

}  // namespace

uint64_t StandIns::For(const Field& field, uint64_t key) {
  Bytes bytes(sizeof key);
  Write(bytes, kWord, key);
  Conceal(bytes, {field.name, 0, kWord.width});
  return Read(bytes, kWord);
}

spec::Record StandIns::Concealed(spec::Record attribute) {
  if (const std::optional<Field> key = KeyIn(&attribute.layout(), attribute.bytes()))
    Conceal(attribute.mutable_bytes(), *key);
  return attribute;
}

void StandIns::Conceal(std::span<uint8_t> mad) {
  for (const Field& key : KeysIn(mad)) Conceal(mad, key);
}

Bytes StandIns::Revealed(ByteView mad) {
  Bytes copy(mad.begin(), mad.end());
  for (const Field& key : KeysIn(mad)) Reveal(copy, key);
  return copy;
}

void StandIns::Conceal(std::span<uint8_t> bytes, const Field& field) {
  const std::span<uint8_t> place = Slice(bytes, field);
  if (IsZero(place)) return;
  Kind& kind = kinds_[field.name];
  const Bytes key(place.begin(), place.end());
  if (!kind.stand_in_of.contains(key)) {
    const Bytes& stand_in = kind.made.emplace_back(NewStandIn(key.size()));
    kind.stand_in_of[key] = stand_in;
    kind.key_of[stand_in] = key;
    NoteSecret(key);
  }
  std::ranges::copy(kind.stand_in_of.at(key), place.begin());
}

void StandIns::Reveal(std::span<uint8_t> bytes, const Field& field) {
  const std::span<uint8_t> place = Slice(bytes, field);
  if (IsZero(place)) return;
  Kind& kind = kinds_[field.name];
  const Bytes shown(place.begin(), place.end());
  if (!kind.key_of.contains(shown)) {
    const auto near = std::ranges::find_if(kind.made, std::bind_front(IsNearMiss, shown));
    Bytes key = near == kind.made.end() ? shown : Xor(Xor(shown, *near), kind.key_of.at(*near));
    // The test takes it for a value that nobody has, so it must not hit one by chance.
    if (IsZero(key) || kind.stand_in_of.contains(key)) key = NewStandIn(key.size());
    if (near != kind.made.end()) NoteSecret(key);
    kind.stand_in_of[key] = shown;
    kind.key_of[shown] = key;
  }
  std::ranges::copy(kind.key_of.at(shown), place.begin());
}

Bytes StandIns::NewStandIn(size_t size) {
  Bytes stand_in(size);
  std::ranges::generate(stand_in, [this] { return static_cast<uint8_t>(random_()); });
  Write(stand_in, kMark, kMarkOfStandIns);
  return stand_in;
}

// A word of few bits, such as the usual key 1, also occurs as a LID or a mask. So does its inverse.
void StandIns::NoteSecret(ByteView key) {
  for (; !key.empty(); key = key.subspan(sizeof(uint64_t))) {
    const ByteView word = key.first(sizeof(uint64_t));
    const auto is_plain = [](uint8_t byte) { return byte == 0 || byte == 0xFF; };
    if (std::ranges::count_if(word, is_plain) > 4) continue;
    secret_words_.insert({Read(word, kWord), Read(Bytes(word.rbegin(), word.rend()), kWord)});
  }
}

Bytes StandIns::Scrubbed(ByteView mad) const {
  Bytes copy(mad.begin(), mad.end());
  for (size_t at = spec::mad::kLayout.bytes; at + sizeof(uint64_t) <= mad.size(); ++at) {
    if (secret_words_.contains(Read(mad.subspan(at), kWord)))
      Write(std::span(copy).subspan(at), kWord, uint64_t{kMarkOfStandIns} << 48);
  }
  return copy;
}

}  // namespace ibconform::hardware
