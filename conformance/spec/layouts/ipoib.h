// What RFC 4391 and RFC 4755 put into packets and CM messages.
#pragma once

#include <array>

#include "conformance/spec/field.h"

namespace ibconform::spec {

namespace ether_type {
inline constexpr uint16_t kIpv4 = 0x0800;
inline constexpr uint16_t kArp = 0x0806;
inline constexpr uint16_t kRarp = 0x8035;
inline constexpr uint16_t kIpv6 = 0x86DD;
}  // namespace ether_type

namespace ipoib_header {
// clang-format off
inline constexpr Field kType      {"Type",        0,   16};
inline constexpr Field kReserved1 {"reserved",   16,   16};
// clang-format on
inline constexpr std::array kFields{kType, kReserved1};
inline constexpr Layout kLayout{"IPoIBHeader", "RFC 4391 6", 0, 4, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace ipoib_header

namespace ipoib_address {
// clang-format off
inline constexpr Field kRc        {"RC",          0,    1};
inline constexpr Field kUc        {"UC",          1,    1};
inline constexpr Field kReserved1 {"reserved",    2,    6};
inline constexpr Field kQpn       {"QPN",         8,   24};
inline constexpr Field kGid       {"GID",        32,  128};
// clang-format on
inline constexpr std::array kFields{kRc, kUc, kReserved1, kQpn, kGid};
inline constexpr Layout kLayout{"IPoIBAddress", "RFC 4755 3.1", 0, 20, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace ipoib_address

namespace ipoib_arp {
inline constexpr uint16_t kInfiniBand = 32;
inline constexpr uint16_t kRequest = 1;
inline constexpr uint16_t kReply = 2;
// clang-format off
inline constexpr Field kHardware       {"HardwareType",      0,   16};
inline constexpr Field kProtocol       {"ProtocolType",     16,   16};
inline constexpr Field kHardwareLength {"HardwareLength",   32,    8};
inline constexpr Field kProtocolLength {"ProtocolLength",   40,    8};
inline constexpr Field kOperation      {"Operation",        48,   16};
inline constexpr Field kSender         {"Sender",           64,  160, 0, 1, &ipoib_address::kLayout};
inline constexpr Field kSenderIp       {"SenderIP",        224,   32};
inline constexpr Field kTarget         {"Target",          256,  160, 0, 1, &ipoib_address::kLayout};
inline constexpr Field kTargetIp       {"TargetIP",        416,   32};
// clang-format on
inline constexpr std::array kFields{kHardware,       kProtocol,  kHardwareLength,
                                    kProtocolLength, kOperation, kSender,
                                    kSenderIp,       kTarget,    kTargetIp};
inline constexpr Layout kLayout{"ARP", "RFC 4391 9.2", 0, 56, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace ipoib_arp

// The option of neighbour discovery that holds a link-layer address.
namespace ipoib_option {
inline constexpr uint8_t kSource = 1;
inline constexpr uint8_t kTarget = 2;
// clang-format off
inline constexpr Field kType      {"Type",        0,    8};
inline constexpr Field kLength    {"Length",      8,    8};
inline constexpr Field kReserved1 {"reserved",   16,   16};
inline constexpr Field kAddress   {"Address",    32,  160, 0, 1, &ipoib_address::kLayout};
// clang-format on
inline constexpr std::array kFields{kType, kLength, kReserved1, kAddress};
inline constexpr Layout kLayout{"LinkLayerOption", "RFC 4391 9.3", 0, 24, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace ipoib_option

namespace ipoib_service {
inline constexpr uint8_t kIetf = 0x01;
// What Linux and the Windows driver have in its place.
inline constexpr uint8_t kOfed = 0x10;
// clang-format off
inline constexpr Field kBlock     {"Block",       0,    8};
inline constexpr Field kType      {"Type",        8,    8};
inline constexpr Field kReserved1 {"reserved",   16,   24};
inline constexpr Field kQpn       {"QPN",        40,   24};
// clang-format on
inline constexpr std::array kFields{kBlock, kType, kReserved1, kQpn};
inline constexpr Layout kLayout{"ServiceID", "RFC 4755 3.5", 0, 8, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace ipoib_service

namespace ipoib_private {
// clang-format off
inline constexpr Field kReserved1  {"reserved",      0,    8};
inline constexpr Field kQpn        {"QPN",           8,   24};
inline constexpr Field kReceiveMtu {"ReceiveMTU",   32,   32};
// clang-format on
inline constexpr std::array kFields{kReserved1, kQpn, kReceiveMtu};
inline constexpr Layout kLayout{"IPoIBPrivateData", "RFC 4755 6", 0, 8, kFields};
static_assert(TilesExactly(kLayout));
}  // namespace ipoib_private

}  // namespace ibconform::spec
