// The suite's layouts and the reference's codecs are written separately. Here each is held against
// the other, one bit at a time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "conformance/spec/layouts.h"
#include "conformance/spec/layouts/cm.h"
#include "reference/wire/cm.h"
#include "reference/wire/mc_member_record.h"
#include "reference/wire/notice.h"
#include "reference/wire/path_record.h"
#include "reference/wire/sa.h"
#include "reference/wire/service_record.h"
#include "reference/wire/smp.h"
#include "reference/wire/topology_records.h"

namespace ibconform {
namespace {

namespace wire = ib::wire;

// What a codec made of some bytes. The components point into `structure`.
struct Decoded {
  std::shared_ptr<void> structure;
  std::vector<wire::Component> components;
  ib::Bytes encoded_again;
};

struct Pairing {
  const spec::Layout* layout;
  size_t size;
  uint16_t attribute;
  Decoded (*decode)(ib::ByteView);
};

template <class Structure>
Pairing Pair(const spec::Layout& layout) {
  uint16_t attribute = 0;
  if constexpr (requires { Structure::kAttribute; }) attribute = Structure::kAttribute;
  return {&layout, Structure::kSize, attribute, [](ib::ByteView bytes) {
            auto structure = std::make_shared<Structure>(wire::Decode<Structure>(bytes));
            return Decoded{structure, wire::ComponentsOf(*structure), wire::Encode(*structure)};
          }};
}

// The suite's layout of an SA MAD goes on to the data, where the reference's header stops.
const spec::Layout kSaHeader{"SAHeader", "", 0, wire::SaHeader::kSize,
                             spec::sa::kLayout.fields.first(spec::sa::kLayout.fields.size() - 1)};

std::vector<Pairing> Pairings() {
  return {Pair<wire::MadHeader>(spec::mad::kLayout),
          Pair<wire::Smp>(spec::smp::kLayout),
          Pair<wire::DirectedSmp>(spec::dr_smp::kLayout),
          Pair<wire::RmppHeader>(spec::rmpp::kLayout),
          Pair<wire::SaHeader>(kSaHeader),
          Pair<wire::ClassPortInfo>(spec::class_port_info::kLayout),
          Pair<wire::Notice>(spec::notice::kLayout),
          Pair<wire::GidDetails>(spec::trap64::kLayout),
          Pair<wire::LocalChangeDetails>(spec::trap144::kLayout),
          Pair<wire::InformInfo>(spec::inform_info::kLayout),
          Pair<wire::InformInfoRecord>(spec::inform_record::kLayout),
          Pair<wire::NodeDescription>(spec::node_description::kLayout),
          Pair<wire::NodeInfo>(spec::node_info::kLayout),
          Pair<wire::SwitchInfo>(spec::switch_info::kLayout),
          Pair<wire::SmInfo>(spec::sm_info::kLayout),
          Pair<wire::PortInfo>(spec::port_info::kLayout),
          Pair<wire::GuidBlock>(spec::guid_info::kLayout),
          Pair<wire::PKeyBlock>(spec::pkey_table::kLayout),
          Pair<wire::SlToVlTable>(spec::sl_to_vl::kLayout),
          Pair<wire::ArbitrationBlock>(spec::vl_arbitration::kLayout),
          Pair<wire::LinearBlock>(spec::lft::kLayout),
          Pair<wire::MulticastBlock>(spec::mft::kLayout),
          Pair<wire::NodeRecord>(spec::node_record::kLayout),
          Pair<wire::PortInfoRecord>(spec::port_record::kLayout),
          Pair<wire::SlToVlRecord>(spec::sl_to_vl_record::kLayout),
          Pair<wire::SwitchInfoRecord>(spec::switch_record::kLayout),
          Pair<wire::LinearRecord>(spec::lft_record::kLayout),
          Pair<wire::MulticastRecord>(spec::mft_record::kLayout),
          Pair<wire::ArbitrationRecord>(spec::vl_arbitration_record::kLayout),
          Pair<wire::SmInfoRecord>(spec::sm_record::kLayout),
          Pair<wire::PKeyRecord>(spec::pkey_record::kLayout),
          Pair<wire::LinkRecord>(spec::link_record::kLayout),
          Pair<wire::GuidRecord>(spec::guid_record::kLayout),
          Pair<wire::PathRecord>(spec::path_record::kLayout),
          Pair<wire::MultiPathRecord>(spec::multipath_record::kLayout),
          Pair<wire::McMemberRecord>(spec::mc_member::kLayout),
          Pair<wire::ServiceRecord>(spec::service_record::kLayout),
          Pair<wire::CmPath>(spec::cm_path::kLayout),
          Pair<wire::ConnectRequest>(spec::cm_req::kLayout),
          Pair<wire::ReceiptAck>(spec::cm_mra::kLayout),
          Pair<wire::ConnectReject>(spec::cm_rej::kLayout),
          Pair<wire::ConnectReply>(spec::cm_rep::kLayout),
          Pair<wire::ReadyToUse>(spec::cm_rtu::kLayout),
          Pair<wire::DisconnectRequest>(spec::cm_dreq::kLayout),
          Pair<wire::DisconnectReply>(spec::cm_drep::kLayout),
          Pair<wire::SidrRequest>(spec::sidr_req::kLayout),
          Pair<wire::SidrReply>(spec::sidr_rep::kLayout)};
}

template <class Number>
uint64_t Load(const void* member) {
  Number number{};
  std::memcpy(&number, member, sizeof number);
  return number;
}

// A number is kept in the narrowest type that holds it, but Notice shares its Type with InformInfo.
uint64_t NumberIn(const wire::Component& component) {
  if (component.name == "Type") return Load<uint16_t>(component.member);
  if (component.width <= 8) return Load<uint8_t>(component.member);
  if (component.width <= 16) return Load<uint16_t>(component.member);
  if (component.width <= 32) return Load<uint32_t>(component.member);
  return Load<uint64_t>(component.member);
}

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
