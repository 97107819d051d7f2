#include "fuzz/input.h"

#include <map>

#include "conformance/explorer/case.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::fuzz {
namespace {

constexpr unsigned kMostSteps = 64;
constexpr unsigned kMostChanges = 7;

const std::vector<spec::Field>& LeavesOf(const spec::Layout& layout) {
  static std::map<const spec::Layout*, std::vector<spec::Field>> known;
  if (!known.contains(&layout)) known[&layout] = Leaves(layout);
  return known[&layout];
}

}  // namespace

void Change::ApplyTo(std::span<uint8_t> bytes) const {
  if (field.width == 128) {
    Write(bytes, field, value);
  } else {  // Of a longer field, only the start changes.
    spec::Write(bytes, {field.name, field.bit, std::min(field.width, 64 - field.bit % 8)},
                value.guid);
  }
}

uint64_t Input::Number(unsigned width) {
  const uint64_t ones = width >= 64 ? UINT64_MAX : spec::Mask(width) - 1;
  const uint64_t choice = Below(256);
  const uint64_t small = choice % 32;
  switch (choice / 32) {
    case 4:
      return (ones - small) & ones;
    case 5:
      return (ones / 2 - 15 + small) & ones;
    case 6:
      return spec::Mask(Below(std::min(width, 64U)));
    case 7:
      return provider_.ConsumeIntegralInRange<uint64_t>(0, ones);
    default:
      return small & ones;
  }
}

Change Input::ChangeTo(const spec::Field& field) {
  if (field.width >= 64 && Flip()) return {field, OneOf(gids_)};
  return {field, {field.width == 128 ? Number(64) : 0, Guid(Number(field.width))}};
}

Change Input::ChangeTo(const spec::Layout& layout) { return ChangeTo(OneOf(LeavesOf(layout))); }

void Input::Spoil(std::span<uint8_t> bytes, std::initializer_list<spec::Field> fields) {
  for (uint64_t left = Below(4); left > 0; --left) ChangeTo(OneOf(fields)).ApplyTo(bytes);
}

spec::Record Input::Spoilt(spec::Record record) {
  uint64_t components = record.components();
  for (uint64_t left = Below(kMostChanges + 1); left > 0; --left) {
    const Change change = ChangeTo(record.layout());
    change.ApplyTo(record.mutable_bytes());
    components |= change.field.component;
  }
  return record.WithComponents(components);
}

void Input::SpoilMad(std::span<uint8_t> mad) {
  const spec::Record head(FormatOf(static_cast<spec::MadClass>(Read(mad, spec::mad::kClass))), mad);
  const spec::Layout* attribute = explorer::AttributeIn(head);
  const std::span<uint8_t> data = Slice(mad, explorer::DataOf(head));
  if (attribute && attribute->bytes <= data.size() && Flip()) {
    ChangeTo(*attribute).ApplyTo(data);
  } else {
    ChangeTo(head.layout()).ApplyTo(mad);
  }
}

void Input::Walk(std::initializer_list<Step> steps, const Step& after_each) {
  for (unsigned taken = 0; taken < kMostSteps && provider_.remaining_bytes() > 0; ++taken) {
    std::data(steps)[Below(steps.size())]();
    after_each();
  }
}

}  // namespace ibconform::fuzz
