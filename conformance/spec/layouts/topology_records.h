// SA records that show the subnet's nodes, ports, links and tables.
#pragma once

#include <array>

#include "conformance/spec/field.h"
#include "conformance/spec/layouts/node.h"
#include "conformance/spec/layouts/port_info.h"
#include "conformance/spec/layouts/tables.h"

namespace ibconform::spec {

namespace node_record {
inline constexpr Field kLid{"LID", 0, 16, Mask(0)};
inline constexpr Field kReserved1{"reserved", 16, 16, Mask(1)};
inline constexpr Field kInfo{"NodeInfo", 32, 320, Mask(2), 1, &node_info::kLayout};
inline constexpr Field kDescription{"NodeDescription", 352, 512,
                                    Mask(14),          1,   &node_description::kLayout};
inline constexpr std::array kFields{kLid, kReserved1, kInfo, kDescription};
inline constexpr Layout kLayout{"NodeRecord", "15.2.5.2", 0x0011, 108, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace node_record

namespace port_record {
// clang-format off
inline constexpr Field kLid     {"EndportLID",    0,   16, Mask(0)};
inline constexpr Field kPort    {"PortNum",      16,    8, Mask(1)};
inline constexpr Field kOptions {"Options",      24,    8, Mask(2)};
inline constexpr Field kInfo    {"PortInfo",     32,  512, Mask(3), 1, &port_info::kLayout};
// clang-format on
inline constexpr std::array kFields{kLid, kPort, kOptions, kInfo};
inline constexpr Layout kLayout{"PortInfoRecord", "15.2.5.3", 0x0012, 68, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace port_record

namespace sl_to_vl_record {
inline constexpr Field kLid{"LID", 0, 16, Mask(0)};
inline constexpr Field kInputPort{"InputPortNum", 16, 8, Mask(1)};
inline constexpr Field kOutputPort{"OutputPortNum", 24, 8, Mask(2)};
inline constexpr Field kReserved1{"reserved", 32, 32, Mask(3)};
inline constexpr Field kTable{"SLtoVLMappingTable", 64, 64, Mask(4), 1, &sl_to_vl::kLayout};
inline constexpr std::array kFields{kLid, kInputPort, kOutputPort, kReserved1, kTable};
inline constexpr Layout kLayout{"SLtoVLMappingTableRecord", "15.2.5.4", 0x0013, 16, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sl_to_vl_record

namespace switch_record {
// clang-format off
inline constexpr Field kLid       {"LID",           0,   16, Mask(0)};
inline constexpr Field kReserved1 {"reserved",     16,   16, Mask(1)};
inline constexpr Field kInfo      {"SwitchInfo",   32,  160, Mask(2), 1, &switch_info::kLayout};
// clang-format on
inline constexpr std::array kFields{kLid, kReserved1, kInfo};
inline constexpr Layout kLayout{"SwitchInfoRecord", "15.2.5.5", 0x0014, 24, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace switch_record

namespace lft_record {
// clang-format off
inline constexpr Field kLid       {"LID",                      0,   16, Mask(0)};
inline constexpr Field kBlock     {"BlockNum",                16,   16, Mask(1)};
inline constexpr Field kReserved1 {"reserved",                32,   32, Mask(2)};
inline constexpr Field kTable     {"LinearForwardingTable",   64,  512, Mask(3), 1, &lft::kLayout};
// clang-format on
inline constexpr std::array kFields{kLid, kBlock, kReserved1, kTable};
inline constexpr Layout kLayout{"LinearForwardingTableRecord", "15.2.5.6", 0x0015, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace lft_record

namespace mft_record {
inline constexpr Field kLid{"LID", 0, 16, Mask(0)};
inline constexpr Field kPosition{"Position", 16, 4, Mask(1)};
inline constexpr Field kReserved1{"reserved", 20, 3, Mask(2)};
inline constexpr Field kBlock{"BlockNum", 23, 9, Mask(3)};
inline constexpr Field kReserved2{"reserved", 32, 32, Mask(4)};
inline constexpr Field kTable{"MulticastForwardingTable", 64, 512, Mask(5), 1, &mft::kLayout};
inline constexpr std::array kFields{kLid, kPosition, kReserved1, kBlock, kReserved2, kTable};
inline constexpr Layout kLayout{"MulticastForwardingTableRecord", "15.2.5.8", 0x0017, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace mft_record

namespace vl_arbitration_record {
inline constexpr Field kLid{"LID", 0, 16, Mask(0)};
inline constexpr Field kOutputPort{"OutputPortNum", 16, 8, Mask(1)};
inline constexpr Field kBlock{"BlockNum", 24, 8, Mask(2)};
inline constexpr Field kReserved1{"reserved", 32, 32, Mask(3)};
inline constexpr Field kTable{"VLArbitrationTable", 64, 512, Mask(4), 1, &vl_arbitration::kLayout};
inline constexpr std::array kFields{kLid, kOutputPort, kBlock, kReserved1, kTable};
inline constexpr Layout kLayout{"VLArbitrationTableRecord", "15.2.5.9", 0x0036, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace vl_arbitration_record

namespace sm_record {
// clang-format off
inline constexpr Field kLid       {"LID",         0,   16, Mask(0)};
inline constexpr Field kReserved1 {"reserved",   16,   16, Mask(1)};
inline constexpr Field kInfo      {"SMInfo",     32,  192, Mask(2), 1, &sm_info::kLayout};
// clang-format on
inline constexpr std::array kFields{kLid, kReserved1, kInfo};
inline constexpr Layout kLayout{"SMInfoRecord", "15.2.5.10", 0x0018, 28, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace sm_record

namespace pkey_record {
// clang-format off
inline constexpr Field kLid       {"LID",           0,   16, Mask(0)};
inline constexpr Field kBlock     {"BlockNum",     16,   16, Mask(1)};
inline constexpr Field kPort      {"PortNum",      32,    8, Mask(2)};
inline constexpr Field kReserved1 {"reserved",     40,   24, Mask(3)};
inline constexpr Field kTable     {"P_KeyTable",   64,  512, Mask(4), 1, &pkey_table::kLayout};
// clang-format on
inline constexpr std::array kFields{kLid, kBlock, kPort, kReserved1, kTable};
inline constexpr Layout kLayout{"P_KeyTableRecord", "15.2.5.11", 0x0033, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace pkey_record

namespace link_record {
// clang-format off
inline constexpr Field kFromLid   {"FromLID",     0,   16, Mask(0)};
inline constexpr Field kFromPort  {"FromPort",   16,    8, Mask(1)};
inline constexpr Field kToPort    {"ToPort",     24,    8, Mask(2)};
inline constexpr Field kToLid     {"ToLID",      32,   16, Mask(3)};
inline constexpr Field kReserved1 {"reserved",   48,   16, Mask(4)};
// clang-format on
inline constexpr std::array kFields{kFromLid, kFromPort, kToPort, kToLid, kReserved1};
inline constexpr Layout kLayout{"LinkRecord", "15.2.5.13", 0x0020, 8, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace link_record

namespace guid_record {
// clang-format off
inline constexpr Field kLid       {"LID",         0,   16, Mask(0)};
inline constexpr Field kBlock     {"BlockNum",   16,    8, Mask(1)};
inline constexpr Field kReserved1 {"reserved",   24,    8, Mask(2)};
inline constexpr Field kReserved2 {"reserved",   32,   32, Mask(3)};
inline constexpr Field kTable     {"GUIDInfo",   64,  512, Mask(4), 1, &guid_info::kLayout};
// clang-format on
inline constexpr std::array kFields{kLid, kBlock, kReserved1, kReserved2, kTable};
inline constexpr Layout kLayout{"GUIDInfoRecord", "15.2.5.18", 0x0030, 72, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace guid_record

}  // namespace ibconform::spec
