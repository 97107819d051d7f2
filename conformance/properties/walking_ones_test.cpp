// The suite's layouts and the reference's codecs are written separately. Here each is held against
// the other, one bit at a time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "conformance/properties/pairings.h"

namespace ibconform {
namespace {

// Whether the decoded member has the value that the layout reads from the same bytes.
bool Agrees(const wire::Component& component, const spec::Field& field, ib::ByteView bytes) {
  if (field.width <= 64) return NumberIn(component) == spec::Read(bytes, field);
  if (field.name.find("GID") != std::string_view::npos) {
    const auto& gid = *static_cast<const ib::Gid*>(component.member);
    const Gid expected = spec::ReadGid(bytes, field);
    return gid.prefix == expected.prefix &&
           ib::Raw(gid.guid) == static_cast<uint64_t>(expected.guid);
  }
  return std::memcmp(component.member, &bytes[field.bit / 8], field.width / 8) == 0;
}

// The codec takes each of a directed route's two paths as one run of bytes, not as a table.
std::vector<spec::Field> FieldsOf(const spec::Layout& layout) {
  if (&layout == &spec::dr_smp::kLayout) return {layout.fields.begin(), layout.fields.end()};
  return spec::Leaves(layout);
}

class WalkingOnes : public testing::TestWithParam<Pairing> {
 protected:
  const spec::Layout& layout_ = *GetParam().layout;
  const std::vector<spec::Field> fields_ = FieldsOf(layout_);
};

TEST_P(WalkingOnes, SizeAndAttributeAgree) {
  EXPECT_EQ(GetParam().size, layout_.bytes);
  EXPECT_EQ(GetParam().attribute, layout_.attribute);
}

TEST_P(WalkingOnes, NamesPositionsAndMaskBitsAgree) {
  const Decoded decoded = GetParam().decode({});
  ASSERT_EQ(decoded.components.size(), fields_.size());
  for (unsigned i = 0; i < fields_.size(); ++i) {
    const spec::Field& field = fields_[i];
    SCOPED_TRACE(field.name);
    EXPECT_EQ(decoded.components[i].name, field.name);
    EXPECT_EQ(decoded.components[i].offset, field.bit);
    EXPECT_EQ(decoded.components[i].width, field.width);
    if (field.component != 0 && i < 64) {
      EXPECT_EQ(spec::Mask(i), field.component);
    }
  }
}

TEST_P(WalkingOnes, EachBitLandsInItsFieldOrIsDropped) {
  ASSERT_EQ(GetParam().decode({}).components.size(), fields_.size());
  for (const spec::Field& owner : fields_) {
    for (unsigned bit = owner.bit; bit < owner.bit + owner.width; ++bit) {
      ib::Bytes bytes(layout_.bytes);
      spec::Write(bytes, {"", bit, 1}, 1);
      const Decoded decoded = GetParam().decode(bytes);

      for (unsigned i = 0; i < fields_.size(); ++i) {
        ASSERT_TRUE(fields_[i].reserved() || Agrees(decoded.components[i], fields_[i], bytes))
            << fields_[i].name << " with bit " << bit << " set";
      }
      ASSERT_EQ(decoded.encoded_again, owner.reserved() ? ib::Bytes(layout_.bytes) : bytes)
          << "bit " << bit << " of " << owner.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Layouts, WalkingOnes, testing::ValuesIn(Pairings()),
                         [](const auto& test) { return std::string(test.param.layout->name); });

}  // namespace
}  // namespace ibconform
