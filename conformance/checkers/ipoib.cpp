#include "conformance/checkers/ipoib.h"

#include <algorithm>

#include "conformance/spec/layouts/ipoib.h"

namespace ibconform::checkers {
namespace {

namespace arp = spec::ipoib_arp;
namespace ether_type = spec::ether_type;
namespace option = spec::ipoib_option;
using spec::Field;

constexpr size_t kIpoibHeaderSize = spec::ipoib_header::kLayout.bytes;
constexpr size_t kIpv4HeaderSize = 20;
constexpr size_t kIpv6HeaderSize = 40;
constexpr size_t kEthernetHeaderSize = 14;
constexpr uint8_t kIcmpv6 = 58;
constexpr uint8_t kRouterSolicitation = 133;
constexpr uint8_t kNeighbourAdvertisement = 136;
// Where the options start in the five messages of neighbour discovery.
constexpr std::array<size_t, 5> kOptionOffsets{8, 16, 24, 24, 40};

constexpr Field kIpv4Length{"length", 16, 16};
constexpr Field kIpv4Destination{"destination", 128, 32};
constexpr Field kIpv6Length{"length", 32, 16};
constexpr Field kIpv6NextHeader{"next header", 48, 8};
constexpr Field kIpv6Destination{"destination", 192, 128};
constexpr uint64_t kIpv4Signature = 0x401B;
constexpr uint64_t kIpv6Signature = 0x601B;
constexpr uint64_t kBroadcastGroup = 0xFFFF'FFFF;
constexpr uint64_t kAllRoutersGroup = 2;

uint64_t TypeOf(const Seen& seen) { return Read(seen.payload, spec::ipoib_header::kType); }
ByteView BodyOf(const Seen& seen) { return seen.payload.subspan(kIpoibHeaderSize); }

// What its header says, or zero if it has no header of this type.
size_t IpLength(uint64_t type, ByteView packet) {
  if (packet.size() < kIpv4HeaderSize) return 0;
  if (type == ether_type::kIpv4 && packet[0] >> 4 == 4) return Read(packet, kIpv4Length);
  if (type == ether_type::kIpv6 && packet[0] >> 4 == 6)
    return kIpv6HeaderSize + Read(packet, kIpv6Length);
  return 0;
}

bool HasIpoibMgid(const Seen& seen) {
  if (seen.grh.empty()) return false;
  const uint64_t prefix = ReadGid(seen.grh, spec::grh::kDgid).prefix;
  const uint64_t signature = prefix >> 32 & 0xFFFF;
  return prefix >> 56 == 0xFF && (signature == kIpv4Signature || signature == kIpv6Signature);
}

bool IsUnmistakable(const Seen& seen) {
  const ByteView body = BodyOf(seen);
  const size_t size = seen.payload_size - kIpoibHeaderSize;
  if (TypeOf(seen) != ether_type::kArp) return size > 0 && IpLength(TypeOf(seen), body) == size;
  return body.size() == arp::kLayout.bytes && Read(body, arp::kHardware) == arp::kInfiniBand;
}

void CheckFlags(const Seen& seen, ByteView address) {
  seen.ExpectField(CheckId::kIpoibAddressFlags, address, spec::ipoib_address::kReserved1, 0);
}

void ExpectDatagram(const Seen& seen, const char* what) {
  seen.Expect(CheckId::kIpoibResolution, seen.service == spec::Service::kUd,
              "{} travels over a connection", what);
}

void CheckArp(const Seen& seen) {
  const ByteView body = BodyOf(seen);
  const size_t size = seen.payload_size - kIpoibHeaderSize;
  if (!seen.Expect(CheckId::kIpoibArp, size >= arp::kLayout.bytes, "it has {} bytes", size) ||
      body.size() < arp::kLayout.bytes ||
      !seen.ExpectField(CheckId::kIpoibArp, body, arp::kHardware, arp::kInfiniBand) ||
      !seen.ExpectField(CheckId::kIpoibArp, body, arp::kHardwareLength,
                        spec::ipoib_address::kLayout.bytes)) {
    return;
  }
  CheckFlags(seen, Slice(body, arp::kSender));
  if (Read(body, arp::kOperation) == arp::kReply) ExpectDatagram(seen, "an ARP reply");
}

void CheckDiscovery(const Seen& seen, ByteView packet) {
  if (packet.size() <= kIpv6HeaderSize || Read(packet, kIpv6NextHeader) != kIcmpv6) return;
  const ByteView message = packet.subspan(kIpv6HeaderSize);
  const size_t kind = message[0] - size_t{kRouterSolicitation};
  if (kind >= kOptionOffsets.size()) return;
  if (message[0] == kNeighbourAdvertisement) ExpectDatagram(seen, "a neighbour advertisement");
  for (size_t at = kOptionOffsets[kind]; at + 8 <= message.size(); at += 8 * message[at + 1]) {
    const ByteView rest = message.subspan(at);
    if (rest[0] != option::kSource && rest[0] != option::kTarget) {
      if (rest[1] == 0) return;
      continue;
    }
    if (!seen.ExpectField(CheckId::kIpoibNd, rest, option::kLength, 3)) return;
    seen.ExpectField(CheckId::kIpoibNd, rest, option::kReserved1, 0);
    CheckFlags(seen, rest.subspan(option::kAddress.bit / 8));
  }
}

// A packet for a group that does not exist may go to the routers, or to all.
void CheckMgid(const Seen& seen, ByteView packet) {
  const Gid mgid = ReadGid(seen.grh, spec::grh::kDgid);
  const uint64_t scope = mgid.prefix & 0x000F'0000'0000'0000;
  const uint64_t key = Full(PKey(Read(seen.bth, spec::bth::kPKey)));
  const auto group = [&](uint64_t signature, uint64_t high, uint64_t low) {
    return Gid{0xFF10'0000'0000'0000 | scope | signature << 32 | key << 16 | high, Guid(low)};
  };
  const Gid broadcast = group(kIpv4Signature, 0, kBroadcastGroup);
  const bool ipv4 = TypeOf(seen) == ether_type::kIpv4;
  Gid own = broadcast;
  if (ipv4 && Read(packet, kIpv4Destination) >> 28 == 0xE) {
    own = group(kIpv4Signature, 0, Read(packet, kIpv4Destination) & 0x0FFF'FFFF);
  } else if (!ipv4) {
    if (packet.size() < kIpv6HeaderSize) return;
    const Gid address = ReadGid(packet, kIpv6Destination);
    own = group(kIpv6Signature, address.prefix & 0xFFFF, address.guid);
  }
  const Gid routers = group(ipv4 ? kIpv4Signature : kIpv6Signature, 0, kAllRoutersGroup);
  seen.Expect(CheckId::kIpoibMgid, mgid == own || mgid == broadcast || mgid == routers,
              "it is {:016x}:{:016x}, not {:016x}:{:016x}", mgid.prefix, mgid.guid.value(),
              own.prefix, own.guid.value());
}

void CheckIp(const Seen& seen) {
  const ByteView body = BodyOf(seen);
  const size_t size = seen.payload_size - kIpoibHeaderSize;
  if (body.size() < std::min(size, kEthernetHeaderSize + kIpv4HeaderSize)) return;
  const size_t length = IpLength(TypeOf(seen), body);
  const bool goes_on = seen.operation == spec::Operation::kSendFirst;
  const bool fits = length > 0 && (goes_on || length <= size);
  if (!fits && body.size() > kEthernetHeaderSize &&
      IpLength(TypeOf(seen), body.subspan(kEthernetHeaderSize)) > 0) {
    seen.Expect(CheckId::kIpoibHeader, false, "14 stray bytes come before the IP header: {:02x}",
                fmt::join(body.first(kEthernetHeaderSize), " "));
    return;
  }
  if (!seen.Expect(CheckId::kIpoibHeader, fits,
                   "{} bytes follow, and no whole packet of type {:#06x}", size, TypeOf(seen))) {
    return;
  }
  const ByteView packet = body.first(std::min(body.size(), std::max(length, kIpv4HeaderSize)));
  if (HasIpoibMgid(seen)) CheckMgid(seen, packet);
  if (TypeOf(seen) == ether_type::kIpv6) CheckDiscovery(seen, packet);
}

}  // namespace

bool CheckIpoibService(const Seen& seen, ByteView service) {
  namespace id = spec::ipoib_service;
  const uint64_t block = Read(service, id::kBlock);
  if ((block != id::kIetf && block != id::kOfed) || Read(service, id::kType) != 0 ||
      Read(service, id::kReserved1) != 0) {
    return false;
  }
  seen.Expect(CheckId::kIpoibServiceId, block == id::kIetf, "it is 0x{:02x}",
              fmt::join(service, ""));
  return true;
}

void CheckIpoibPrivateData(const Seen& seen, const char* message, ByteView data) {
  namespace fields = spec::ipoib_private;
  const bool right = Read(data, fields::kReserved1) == 0 && Read(data, fields::kQpn) > kGsiQp &&
                     Read(data, fields::kReceiveMtu) > kIpoibHeaderSize;
  seen.Expect(CheckId::kIpoibPrivateData, right, "that of the {} starts {:02x}", message,
              fmt::join(data.first(fields::kLayout.bytes), " "));
}

void IpoibChecker::Know(Lid port, Qpn qp, bool is_ipoib) { qps_[{port, qp}] = is_ipoib; }

bool IpoibChecker::IsKnown(Lid port, uint64_t qp) {
  const bool* is_ipoib = qps_.Find({port, qp});
  return is_ipoib && *is_ipoib;
}

bool IpoibChecker::IsIpoib(const Seen& seen) {
  const bool shows_it = HasIpoibMgid(seen) || IsUnmistakable(seen);
  if (seen.deth.empty()) {
    if (shows_it) Know(seen.destination, seen.qp, true);
    return IsKnown(seen.destination, seen.qp);
  }
  const Qpn source_qp(Read(seen.deth, spec::deth::kSourceQp));
  if (shows_it) Know(seen.source, source_qp, true);
  return IsKnown(seen.source, source_qp) || IsKnown(seen.destination, seen.qp);
}

bool IpoibChecker::MayHaveForgotten(const Seen& seen) {
  const auto is_lost = [&](const Key& qp) { return !qps_.Find(qp) && qps_.MayHaveForgotten(qp); };
  return is_lost({seen.destination, seen.qp}) ||
         (!seen.deth.empty() && is_lost({seen.source, Read(seen.deth, spec::deth::kSourceQp)}));
}

void IpoibChecker::Inspect(const Seen& seen) {
  const bool starts_message =
      seen.operation == spec::Operation::kSendOnly || seen.operation == spec::Operation::kSendFirst;
  if (!starts_message || seen.payload.size() < kIpoibHeaderSize) return;
  // Other types are allowed, and the RFC says nothing of them.
  const uint64_t type = TypeOf(seen);
  if (type != ether_type::kIpv4 && type != ether_type::kIpv6 && type != ether_type::kArp) return;
  if (!IsIpoib(seen)) {
    const Seen stranger = seen.InDoubtIf(MayHaveForgotten(seen));
    stranger.CannotJudge({CheckId::kIpoibHeader, CheckId::kIpoibAddressFlags,
                          CheckId::kIpoibResolution,
                          type == ether_type::kArp ? CheckId::kIpoibArp : CheckId::kIpoibNd});
    return;
  }
  seen.ExpectField(CheckId::kIpoibHeader, seen.payload, spec::ipoib_header::kReserved1, 0);
  type == ether_type::kArp ? CheckArp(seen) : CheckIp(seen);
}

}  // namespace ibconform::checkers
