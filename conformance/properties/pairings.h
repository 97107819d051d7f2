// Which codec of the reference describes the same bytes as which layout of the suite.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "conformance/spec/layouts.h"
#include "conformance/spec/layouts/alternate_path.h"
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
inline const spec::Layout kSaHeader{
    "SAHeader", "", 0, wire::SaHeader::kSize,
    spec::sa::kLayout.fields.first(spec::sa::kLayout.fields.size() - 1)};

inline std::vector<Pairing> Pairings() {
  return {Pair<wire::MadHeader>(spec::mad::kLayout),
          Pair<wire::Smp>(spec::smp::kLayout),
          Pair<wire::DirectedRouteSmp>(spec::dr_smp::kLayout),
          Pair<wire::RmppHeader>(spec::rmpp::kLayout),
          Pair<wire::SaHeader>(kSaHeader),
          Pair<wire::ClassPortInfo>(spec::class_port_info::kLayout),
          Pair<wire::Notice>(spec::notice::kLayout),
          Pair<wire::Trap64Details>(spec::trap64::kLayout),
          Pair<wire::Trap144Details>(spec::trap144::kLayout),
          Pair<wire::InformInfo>(spec::inform_info::kLayout),
          Pair<wire::InformInfoRecord>(spec::inform_record::kLayout),
          Pair<wire::NodeDescription>(spec::node_description::kLayout),
          Pair<wire::NodeInfo>(spec::node_info::kLayout),
          Pair<wire::SwitchInfo>(spec::switch_info::kLayout),
          Pair<wire::SmInfo>(spec::sm_info::kLayout),
          Pair<wire::PortInfo>(spec::port_info::kLayout),
          Pair<wire::GuidInfo>(spec::guid_info::kLayout),
          Pair<wire::PKeyTable>(spec::pkey_table::kLayout),
          Pair<wire::SlToVlMappingTable>(spec::sl_to_vl::kLayout),
          Pair<wire::VlArbitrationTable>(spec::vl_arbitration::kLayout),
          Pair<wire::LinearForwardingTable>(spec::lft::kLayout),
          Pair<wire::MulticastForwardingTable>(spec::mft::kLayout),
          Pair<wire::NodeRecord>(spec::node_record::kLayout),
          Pair<wire::PortInfoRecord>(spec::port_record::kLayout),
          Pair<wire::SlToVlMappingTableRecord>(spec::sl_to_vl_record::kLayout),
          Pair<wire::SwitchInfoRecord>(spec::switch_record::kLayout),
          Pair<wire::LftRecord>(spec::lft_record::kLayout),
          Pair<wire::MftRecord>(spec::mft_record::kLayout),
          Pair<wire::VlArbitrationTableRecord>(spec::vl_arbitration_record::kLayout),
          Pair<wire::SmInfoRecord>(spec::sm_record::kLayout),
          Pair<wire::PKeyTableRecord>(spec::pkey_record::kLayout),
          Pair<wire::LinkRecord>(spec::link_record::kLayout),
          Pair<wire::GuidInfoRecord>(spec::guid_record::kLayout),
          Pair<wire::PathRecord>(spec::path_record::kLayout),
          Pair<wire::MultiPathRecord>(spec::multipath_record::kLayout),
          Pair<wire::McMemberRecord>(spec::mc_member::kLayout),
          Pair<wire::ServiceRecord>(spec::service_record::kLayout),
          Pair<wire::CmPath>(spec::cm_path::kLayout),
          Pair<wire::Req>(spec::cm_req::kLayout),
          Pair<wire::Mra>(spec::cm_mra::kLayout),
          Pair<wire::Rej>(spec::cm_rej::kLayout),
          Pair<wire::Rep>(spec::cm_rep::kLayout),
          Pair<wire::Rtu>(spec::cm_rtu::kLayout),
          Pair<wire::Dreq>(spec::cm_dreq::kLayout),
          Pair<wire::Drep>(spec::cm_drep::kLayout),
          Pair<wire::Lap>(spec::cm_lap::kLayout),
          Pair<wire::Apr>(spec::cm_apr::kLayout),
          Pair<wire::SidrReq>(spec::sidr_req::kLayout),
          Pair<wire::SidrRep>(spec::sidr_rep::kLayout)};
}

template <class Number>
uint64_t Load(const void* member) {
  Number number{};
  std::memcpy(&number, member, sizeof number);
  return number;
}

// A number is kept in the narrowest type that holds it, but Notice shares its Type with InformInfo.
inline uint64_t NumberIn(const wire::Component& component) {
  if (component.name == "Type") return Load<uint16_t>(component.member);
  if (component.width <= 8) return Load<uint8_t>(component.member);
  if (component.width <= 16) return Load<uint16_t>(component.member);
  if (component.width <= 32) return Load<uint32_t>(component.member);
  return Load<uint64_t>(component.member);
}

}  // namespace ibconform
