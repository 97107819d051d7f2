// The codec of each header, attribute and CM message, held against the suite's layout of it.
#include "conformance/properties/pairings.h"
#include "fuzz/input.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

spec::Record WithoutReservedBits(spec::Record record) {
  for (const spec::Field& field : Leaves(record.layout())) {
    if (field.reserved()) record = record.WithFieldOf(spec::Record(record.layout()), field);
  }
  return record;
}

void DecodeAttribute(ByteView bytes) {
  static const std::vector<Pairing> kPairings = Pairings();
  Input input(bytes);
  const Pairing pairing = input.OneOf(kPairings);
  const Bytes attribute = input.Rest();  // It may be too short, or too long.
  const spec::Record record(*pairing.layout, attribute);

  const Decoded decoded = pairing.decode(attribute);
  Require(std::ranges::equal(decoded.encoded_again, WithoutReservedBits(record).bytes()),
          "decoding and encoding keep all but the reserved bits");
  for (const wire::Component& component : decoded.components) {
    if (!component.member || component.width > 64 || component.name == "Type") continue;
    Require(NumberIn(component) == record.Get({"", component.offset, component.width}),
            "a member holds the bits of its field");
  }
  Require(ToString(record).starts_with(record.layout().name), "a record can be shown");
}

const Target kAttributes("attributes", DecodeAttribute);

}  // namespace
}  // namespace ibconform::fuzz
