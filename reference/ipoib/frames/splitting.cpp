#include "reference/ipoib/frames/splitting.h"

#include <algorithm>

namespace ib::ipoib {
namespace {

// The segment that has `count` bytes, from `done` bytes into the payload. It gets the headers that
// the host would have given it [ipoib.segmentation].
Frame TcpSegment(const Frame& frame, const IpPacket& ip, Bytes head, uint16_t index, size_t done,
                 size_t count) {
  const size_t from = head.size() + done;
  if (ip.is_v4()) Edit<Ipv4Header>(head, kIpStart, [&](Ipv4Header& header) { header.id += index; });
  SealIpHeader(head, head.size() + count);
  Edit<TcpHeader>(head, ip.transport_start, [&](TcpHeader& tcp) {
    tcp.sequence += static_cast<uint32_t>(done);
    // These flags are about one point in the stream, so only the first or the last segment keeps
    // them.
    if (done > 0) tcp.flags &= ~TcpHeader::kWindowReduced;
    if (from + count < frame.size()) tcp.flags &= ~(TcpHeader::kFin | TcpHeader::kPush);
    tcp.checksum = 0;
  });
  const uint16_t checksum = TransportChecksum(frame.Behind(head, from, count), ip);
  Edit<TcpHeader>(head, ip.transport_start, [&](TcpHeader& tcp) { tcp.checksum = checksum; });
  return frame.Behind(std::move(head), from, count);
}

// Fragments after the first keep only the options that have the "copied" flag
// [ipoib.fragment-headers].
Bytes HeadOfLaterFragments(ByteView first_head) {
  constexpr uint8_t kEndOfOptions = 0;
  constexpr uint8_t kNoOperation = 1;
  constexpr uint8_t kCopied = 0x80;
  Bytes head(first_head.begin(), first_head.begin() + kIpStart + Ipv4Header::kSize);
  ByteView options = first_head.subspan(head.size());
  while (options.size() >= 2 && options[0] != kEndOfOptions) {
    const size_t length =
        options[0] == kNoOperation ? 1 : std::clamp<size_t>(options[1], 2, options.size());
    if (options[0] & kCopied) Append(head, options.first(length));
    options = options.subspan(length);
  }
  while ((head.size() - kIpStart) % 4 != 0) head.push_back(kEndOfOptions);
  Edit<Ipv4Header>(head, kIpStart, [&](Ipv4Header& header) {
    header.words = static_cast<uint8_t>((head.size() - kIpStart) / 4);
  });
  return head;
}

// An ICMP error quotes as much as fits into a packet that every host takes.
Bytes IcmpError(const Frame& cause, ByteView ip_header, const IcmpHeader& icmp, size_t largest) {
  const auto ethernet = cause.At<EthernetHeader>(0);
  Bytes reply = wire::Encode(EthernetHeader{ethernet.source, ethernet.destination, ethernet.type});
  Append(reply, ip_header);
  const size_t icmp_start = reply.size();
  Append(reply, wire::Encode(icmp));
  Append(reply, cause.Read(kIpStart, largest - (reply.size() - kIpStart)));
  SealIpHeader(reply, reply.size());

  const Frame unsealed(reply);
  const uint16_t checksum = ethernet.type == EtherType::kIpv4
                                ? ChecksumOf(ByteView(reply).subspan(icmp_start))
                                : TransportChecksum(unsealed, *ParseIp(unsealed));
  Edit<IcmpHeader>(reply, icmp_start, [&](IcmpHeader& header) { header.checksum = checksum; });
  return reply;
}

std::optional<Bytes> FragmentationNeeded(const Frame& frame, uint32_t mtu) {
  const auto header = frame.At<Ipv4Header>(kIpStart);
  // ICMP has no error about a packet to a group, nor about any fragment but the first.
  if (IsMulticast(frame.At<EthernetHeader>(0).destination) || header.fragment_offset != 0)
    return std::nullopt;
  const Ipv4Header back{
      .protocol = Protocol::kIcmp, .source = header.destination, .destination = header.source};
  return IcmpError(frame, wire::Encode(back), {.type = 3, .code = 4, .detail = mtu}, 576);
}

// IPv6 allows it for multicast too. A group can be no source, so the host then hears from itself.
Bytes PacketTooBig(const Frame& frame, uint32_t mtu) {
  const auto header = frame.At<Ipv6Header>(kIpStart);
  const bool to_group = IsMulticast(header.destination);
  const Ipv6Header back{.next_header = Protocol::kIcmpv6,
                        .source = to_group ? header.source : header.destination,
                        .destination = header.source};
  Bytes reply = IcmpError(frame, wire::Encode(back), {.type = 2, .detail = mtu}, 1280);
  if (to_group) Edit<EthernetHeader>(reply, 0, [](EthernetHeader& e) { e.source = e.destination; });
  return reply;
}

}  // namespace

std::vector<Frame> SegmentTcp(const Frame& frame, uint16_t mss) {
  const std::optional<size_t> payload_start = TcpPayloadStart(frame);
  if (!payload_start || mss == 0) return {};
  const IpPacket ip = *ParseIp(frame);
  const Bytes head = frame.Read(0, *payload_start);
  const size_t payload = frame.size() - *payload_start;

  std::vector<Frame> segments;
  for (size_t done = 0; done < payload || segments.empty(); done += mss) {
    segments.push_back(TcpSegment(frame, ip, head, static_cast<uint16_t>(segments.size()), done,
                                  std::min<size_t>(mss, payload - done)));
  }
  return segments;
}

std::vector<Frame> FragmentIpv4(const Frame& frame, size_t mtu) {
  constexpr size_t kUnit = 8;
  const std::optional<IpPacket> ip = ParseIp(frame);
  if (!ip || !ip->is_v4() || frame.At<Ipv4Header>(kIpStart).dont_fragment) return {};
  if (ip->end > frame.size() || kIpStart + mtu < ip->transport_start + kUnit) return {};
  const Bytes first_head = frame.Read(0, ip->transport_start);
  const Bytes later_head = HeadOfLaterFragments(first_head);

  std::vector<Frame> fragments;
  for (size_t from = ip->transport_start; from < ip->end;) {
    Bytes head = fragments.empty() ? first_head : later_head;
    const size_t room = kIpStart + mtu - head.size();
    const bool is_last = ip->end - from <= room;
    const size_t count = is_last ? ip->end - from : room / kUnit * kUnit;
    // The packet may itself be a fragment.
    Edit<Ipv4Header>(head, kIpStart, [&](Ipv4Header& header) {
      header.fragment_offset += static_cast<uint16_t>((from - ip->transport_start) / kUnit);
      header.more_fragments = header.more_fragments || !is_last;
    });
    SealIpHeader(head, head.size() + count);
    fragments.push_back(frame.Behind(std::move(head), from, count));
    from += count;
  }
  return fragments;
}

std::optional<Bytes> TooBigReply(const Frame& frame, size_t mtu) {
  const std::optional<IpPacket> ip = ParseIp(frame);
  if (!ip) return std::nullopt;
  if (ip->is_v4()) return FragmentationNeeded(frame, static_cast<uint32_t>(mtu));
  return PacketTooBig(frame, static_cast<uint32_t>(mtu));
}

}  // namespace ib::ipoib
