#include "reference/ipoib/frames/ip.h"

namespace ib::ipoib {
namespace {

// The Internet checksum, of bytes that come in pieces of any length.
class Checksum {
 public:
  void Add(ByteView bytes) {
    for (const uint8_t byte : bytes) sum_ += count_++ % 2 == 0 ? byte << 8 : byte;
  }
  void AddNumber(uint64_t number) { sum_ += (number >> 32) + (number & 0xFFFF'FFFF); }
  void AddAddress(Ipv4Address address) { AddNumber(Raw(address)); }
  void AddAddress(const Ipv6Address& address) {
    AddNumber(address.high);
    AddNumber(address.low);
  }

  uint16_t Result() const {
    uint64_t sum = sum_;
    while (sum > UINT16_MAX) sum = (sum >> 16) + (sum & UINT16_MAX);
    return static_cast<uint16_t>(~sum);
  }

 private:
  uint64_t sum_ = 0;
  size_t count_ = 0;
};

std::optional<IpPacket> ParseIpv4(const Frame& frame) {
  const auto header = frame.At<Ipv4Header>(kIpStart);
  const size_t header_size = size_t{header.words} * 4;
  if (header_size < Ipv4Header::kSize) return std::nullopt;
  return IpPacket{.source = header.source,
                  .destination = header.destination,
                  .protocol = header.protocol,
                  .transport_start = kIpStart + header_size,
                  .end = kIpStart + header.total_length,
                  .is_fragment = header.more_fragments || header.fragment_offset != 0};
}

IpPacket ParseIpv6(const Frame& frame) {
  const auto header = frame.At<Ipv6Header>(kIpStart);
  IpPacket ip{.source = header.source,
              .destination = header.destination,
              .protocol = header.next_header,
              .transport_start = kIpStart + Ipv6Header::kSize,
              .end = kIpStart + Ipv6Header::kSize + header.payload_length};
  while (ip.transport_start <= frame.size() && (ip.protocol == Protocol::kHopByHopOptions ||
                                                ip.protocol == Protocol::kDestinationOptions)) {
    const auto extension = frame.At<Ipv6Extension>(ip.transport_start);
    ip.protocol = extension.next_header;
    ip.transport_start += (size_t{extension.further_units} + 1) * 8;
  }
  return ip;
}

}  // namespace

std::optional<IpPacket> ParseIp(const Frame& frame) {
  const EtherType type = frame.At<EthernetHeader>(0).type;
  if (!IsIp(type)) return std::nullopt;
  const std::optional<IpPacket> ip = type == EtherType::kIpv4 ? ParseIpv4(frame) : ParseIpv6(frame);
  return ip && ip->transport_start <= frame.size() ? ip : std::nullopt;
}

std::optional<size_t> TcpPayloadStart(const Frame& frame) {
  const std::optional<IpPacket> ip = ParseIp(frame);
  if (!ip || ip->protocol != Protocol::kTcp || ip->is_fragment) return std::nullopt;
  const size_t header_size = size_t{frame.At<TcpHeader>(ip->transport_start).words} * 4;
  const size_t start = ip->transport_start + header_size;
  if (header_size < TcpHeader::kSize || start > frame.size()) return std::nullopt;
  return start;
}

void SealIpHeader(std::span<uint8_t> head, size_t frame_size) {
  if (wire::Decode<EthernetHeader>(head).type == EtherType::kIpv6) {
    Edit<Ipv6Header>(head, kIpStart, [&](Ipv6Header& header) {
      header.payload_length = static_cast<uint16_t>(frame_size - kIpStart - Ipv6Header::kSize);
    });
    return;
  }
  Edit<Ipv4Header>(head, kIpStart, [&](Ipv4Header& header) {
    header.total_length = static_cast<uint16_t>(frame_size - kIpStart);
    header.checksum = 0;
  });
  Edit<Ipv4Header>(head, kIpStart, [&](Ipv4Header& header) {
    header.checksum = ChecksumOf(head.subspan(kIpStart, size_t{header.words} * 4));
  });
}

uint16_t ChecksumOf(ByteView bytes) {
  Checksum checksum;
  checksum.Add(bytes);
  return checksum.Result();
}

uint16_t TransportChecksum(const Frame& frame, const IpPacket& ip) {
  Checksum checksum;
  for (const IpAddress& address : {ip.source, ip.destination})
    std::visit([&](const auto& either) { checksum.AddAddress(either); }, address);
  checksum.AddNumber(Raw(ip.protocol));
  checksum.AddNumber(frame.size() - ip.transport_start);
  for (const ByteView piece : frame.Pieces(ip.transport_start)) checksum.Add(piece);
  return checksum.Result();
}

}  // namespace ib::ipoib
