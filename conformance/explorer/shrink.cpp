#include "conformance/explorer/shrink.h"

#include <algorithm>

#include "conformance/explorer/minimal.h"
#include "conformance/spec/codes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::explorer {
namespace {

using spec::Field;

// Without these a MAD reaches no SM, or is another request.
bool IsEssential(const Field& field) {
  return field.bit < spec::mad::kStatus.bit || field.bit == spec::mad::kTid.bit ||
         field.bit == spec::mad::kAttribute.bit;
}

// The fields of a MAD that are not zero and might be. Each bit of a component mask is one.
std::vector<Field> Oddities(const spec::Record& head) {
  std::vector<Field> fields;
  const Field& data = DataOf(head);
  const spec::Layout* attribute = AttributeIn(head);
  for (const Field& field : Leaves(head.layout())) {
    if (field.name == spec::sa::kComponentMask.name) {
      for (unsigned bit = 0; bit < field.width; ++bit) fields.push_back({"", field.bit + bit, 1});
    } else if (field.bit == data.bit && attribute) {
      for (const Field& inner : Leaves(*attribute)) fields.push_back(Inside(data, inner));
      const unsigned used = std::min(data.width, 8 * attribute->bytes);
      fields.push_back({"", data.bit + used, data.width - used});
    } else if (!IsEssential(field)) {
      fields.push_back(field);
    }
  }
  std::erase_if(fields, [&](const Field& field) { return head.IsZero(field); });
  return fields;
}

Message WithOnly(const Message& message, const std::vector<Field>& kept) {
  const spec::Record full = HeadOf(message);
  spec::Record head = full;
  for (const Field& field : Oddities(full))
    head = head.WithFieldOf(spec::Record(full.layout()), field);
  for (const Field& field : kept) head = head.WithFieldOf(full, field);
  Message plainer = message;
  std::ranges::copy(head.bytes(), plainer.mad.begin());
  if (!Read(plainer.mad, spec::rmpp::kActive)) plainer.mad.resize(spec::kMadSize);
  return plainer;
}

}  // namespace

Case Shrink(Case messages, const std::function<bool(const Case&)>& still_fails) {
  // Most failures need only the last message, and each trial of a hang takes long.
  if (messages.size() > 1 && still_fails({messages.back()})) messages = {messages.back()};
  messages =
      Minimal(messages, [&](const Case& rest) { return !rest.empty() && still_fails(rest); });

  for (Message& message : messages) {
    const Message full = message;
    const auto suffices = [&](const std::vector<Field>& kept) {
      message = WithOnly(full, kept);
      return still_fails(messages);
    };
    message = WithOnly(full, Minimal(Oddities(HeadOf(full)), suffices));
  }
  return messages;
}

}  // namespace ibconform::explorer
