#include "conformance/spec/classes.h"

#include <fmt/format.h>

#include <array>

#include "conformance/spec/layouts.h"
#include "conformance/spec/layouts/alternate_path.h"
#include "conformance/spec/layouts/cm.h"

namespace ibconform::spec {
namespace {

constexpr std::array kSmpAttributes{&notice::kLayout,
                                    &node_description::kLayout,
                                    &node_info::kLayout,
                                    &switch_info::kLayout,
                                    &guid_info::kLayout,
                                    &port_info::kLayout,
                                    &pkey_table::kLayout,
                                    &sl_to_vl::kLayout,
                                    &vl_arbitration::kLayout,
                                    &lft::kLayout,
                                    &mft::kLayout,
                                    &sm_info::kLayout,
                                    &led_info::kLayout};

constexpr std::array kSaAttributes{&class_port_info::kLayout, &notice::kLayout,
                                   &inform_info::kLayout,     &node_record::kLayout,
                                   &port_record::kLayout,     &sl_to_vl_record::kLayout,
                                   &switch_record::kLayout,   &lft_record::kLayout,
                                   &mft_record::kLayout,      &sm_record::kLayout,
                                   &link_record::kLayout,     &guid_record::kLayout,
                                   &service_record::kLayout,  &pkey_record::kLayout,
                                   &path_record::kLayout,     &vl_arbitration_record::kLayout,
                                   &mc_member::kLayout,       &multipath_record::kLayout,
                                   &inform_record::kLayout};

constexpr std::array kPmaAttributes{&class_port_info::kLayout, &port_counters::kLayout,
                                    &extended_counters::kLayout};

constexpr std::array kCmAttributes{&class_port_info::kLayout, &cm_req::kLayout,  &cm_mra::kLayout,
                                   &cm_rej::kLayout,          &cm_rep::kLayout,  &cm_rtu::kLayout,
                                   &cm_dreq::kLayout,         &cm_drep::kLayout, &sidr_req::kLayout,
                                   &sidr_rep::kLayout,        &cm_lap::kLayout,  &cm_apr::kLayout};

std::string NameOfClass(MadClass mad_class) {
  switch (mad_class) {
    case MadClass::kSubnLidRouted:
    case MadClass::kSubnDirected:
      return "Subn";
    case MadClass::kSubnAdm:
      return "SubnAdm";
    case MadClass::kPerformance:
      return "Perf";
    case MadClass::kCommunication:
      return "ComMgt";
    default:
      return fmt::format("Class{:#04x}", static_cast<unsigned>(mad_class));
  }
}

std::string RmppSummary(const Record& mad) {
  constexpr std::array kTypes{"type 0", "DATA", "ACK", "STOP", "ABORT"};
  const uint64_t type = mad.Get(rmpp::kType);
  return fmt::format(" RMPP {} {}", type < kTypes.size() ? kTypes[type] : "of unknown type",
                     mad.Get(rmpp::kSegment));
}

}  // namespace

std::span<const Layout* const> AttributesOf(MadClass mad_class) {
  switch (mad_class) {
    case MadClass::kSubnLidRouted:
    case MadClass::kSubnDirected:
      return kSmpAttributes;
    case MadClass::kSubnAdm:
      return kSaAttributes;
    case MadClass::kPerformance:
      return kPmaAttributes;
    case MadClass::kCommunication:
      return kCmAttributes;
    default:
      return {};
  }
}

const Layout& FormatOf(MadClass mad_class) {
  switch (mad_class) {
    case MadClass::kSubnLidRouted:
      return smp::kLayout;
    case MadClass::kSubnDirected:
      return dr_smp::kLayout;
    case MadClass::kSubnAdm:
      return sa::kLayout;
    case MadClass::kPerformance:
      return pma::kLayout;
    default:
      return gmp::kLayout;
  }
}

const Layout* AttributeOf(MadClass mad_class, uint16_t attribute) {
  for (const Layout* layout : AttributesOf(mad_class)) {
    if (layout->attribute == attribute) return layout;
  }
  return nullptr;
}

std::string Summary(const Packet& packet) {
  if (!packet.HasHeaders()) return fmt::format("{} bytes without transport headers", packet.size());
  if (!packet.is_mad()) {
    return fmt::format("opcode {:#04x} to QP {:#x}, PSN {}, {} bytes", packet.opcode(),
                       packet.destination_qp().value(), Read(packet.bth(), bth::kPsn),
                       packet.payload().size());
  }
  const Record mad = packet.mad();
  const auto mad_class = mad.Get<MadClass>(mad::kClass);
  const auto id = mad.Get<uint16_t>(mad::kAttribute);
  const Layout* attribute = AttributeOf(mad_class, id);
  std::string text =
      fmt::format("{} {}({})", NameOfClass(mad_class), ToString(mad.Get<Method>(mad::kMethod)),
                  attribute ? std::string(attribute->name) : fmt::format("{:#06x}", id));
  const auto status =
      mad.Get<Status>(mad_class == MadClass::kSubnDirected ? dr_smp::kStatus : mad::kStatus);
  if (status != Status::kOk) text += " status " + ToString(status);
  if (mad_class == MadClass::kSubnAdm && mad.Get(rmpp::kActive)) text += RmppSummary(mad);
  return text;
}

}  // namespace ibconform::spec
