#include "conformance/targets/hosts/roce/gateway.h"

#include <fmt/format.h>

#include "conformance/harness/checks.h"

namespace ibconform::roce {
namespace {

using checkers::CheckId;
using harness::FrameFault;

constexpr int kLongestFrame = 65535;

// With an LRH, and with the IP header as its GRH. The bits that RoCE leaves to vendors are cleared.
spec::Packet OnInfiniband(const spec::RocePacket& packet, Lid source, Lid destination) {
  const Bytes room(packet.transport().size() - spec::bth::kLayout.bytes);
  const spec::Packet frame(spec::RoutingHeaders{source, destination, 0, 0, packet.route},
                           {.opcode = 0, .payload = room});
  Bytes bytes(frame.bytes().begin(), frame.bytes().end());
  const std::span<uint8_t> transport =
      std::span(bytes).subspan(frame.bth().data() - frame.bytes().data());
  std::ranges::copy(packet.transport(), transport.begin());
  transport[4] &= ~spec::kVendorBitsOfByte4;
  transport[8] &= ~spec::kVendorBitsOfByte8;
  spec::Packet result(std::move(bytes));
  result.SetInLrh(spec::lrh::kSlid, source);  // Which also mends the CRCs.
  return result;
}

// From the BTH to the padding.
Bytes TransportOf(const spec::Packet& packet, std::optional<FrameFault> fault) {
  const ByteView bytes = packet.bytes();
  Bytes transport(packet.bth().data(),
                  bytes.last(spec::Packet::kIcrcSize + spec::Packet::kVcrcSize).data());
  if (fault == FrameFault::kLacksLastWord) transport.resize(transport.size() - 4);
  if (fault == FrameFault::kClaimsPadding) spec::Write(transport, spec::bth::kPadCount, 3);
  return transport;
}

void AddressToAllNodes(spec::RoceRoute& route, const Gid& group) {
  route.ip.destination = group;
  route.destination =
      spec::IsIpv4(group) ? spec::Mac{1, 0, 0x5E, 0, 0, 1} : spec::Mac{0x33, 0x33, 0, 0, 0, 1};
}

}  // namespace

Gateway::Gateway(fabric::Fabric& fabric, std::unique_ptr<Adapter> adapter,
                 const std::filesystem::path& capture)
    : fabric_(fabric),
      adapter_(std::move(adapter)),
      way_(adapter_->wiring().ways.begin()->second),
      format_(pcap_open_dead(DLT_EN10MB, kLongestFrame), pcap_close),
      capture_(pcap_dump_open(format_.get(), capture.c_str()), pcap_dump_close) {
  if (!capture_) throw std::runtime_error(pcap_geterr(format_.get()));
  adapter_->on_frame = std::bind_front(&Gateway::OnFrame, this);
}

bool Gateway::Use(harness::Framing framing) {
  const auto found = adapter_->wiring().ways.find(framing);
  if (found == adapter_->wiring().ways.end()) return false;
  way_ = found->second;
  return true;
}

void Gateway::Route(Qpn qp, fabric::Port& from, Lid to) { exits_[qp] = latest_exit_ = {&from, to}; }

bool Gateway::SpoilNextFrame(FrameFault fault) {
  if (fault == FrameFault::kSourceAddress && !adapter_->wiring().spare_address) return false;
  next_fault_ = fault;
  return true;
}

// An adapter's host is in that group without being told. Only a simulated wire has a spare address.
std::optional<Gid> Gateway::MulticastNextFrame() {
  if (!adapter_->wiring().spare_address) return std::nullopt;
  next_group_ = spec::GidOfIpText(spec::IsIpv4(way_.route.ip.source) ? "224.0.0.1" : "ff02::1");
  return next_group_;
}

void Gateway::Send(const spec::Packet& packet) {
  const std::optional<FrameFault> fault = std::exchange(next_fault_, std::nullopt);
  spec::RoceRoute route = way_.route;
  route.ipv4_id = static_cast<uint16_t>(++frames_sent_);
  if (packet.is_global()) route.ip.traffic_class = packet.envelope().global->traffic_class;
  if (fault == FrameFault::kSourceAddress) route.ip.source = *adapter_->wiring().spare_address;
  if (const auto group = std::exchange(next_group_, std::nullopt)) AddressToAllNodes(route, *group);
  Bytes frame = RoceFrame(route, TransportOf(packet, fault));
  if (fault == FrameFault::kIcrc) {
    const ByteView rest = spec::RocePacket::In(spec::PayloadOfEthernet(frame).value()).value().rest;
    frame[&rest.back() - frame.data()] ^= 1;
  }
  Record(frame, fabric_.now());
  adapter_->Send(frame);
}

void Gateway::OnFrame(ByteView frame, Instant at) {
  const std::optional<spec::EtherPayload> payload = spec::PayloadOfEthernet(frame);
  const std::optional<spec::RocePacket> packet =
      payload ? spec::RocePacket::In(*payload) : std::nullopt;
  if (is_finished_ || !packet || packet->udp.empty() ||
      packet->route.source != way_.route.ip.destination ||
      packet->route.destination != way_.route.ip.source) {
    return;
  }
  Record(frame, at);
  traffic_.Inspect({.number = frames_recorded_,
                    .time = at.time_since_epoch(),
                    .bytes = packet->rest,
                    .wire_size = packet->size,
                    .roce = packet});
  // A wrong ICRC is told of, and need not hide all else that the test could find.
  const bool is_sound = packet->is_whole() && packet->size % 4 == 0 &&
                        packet->size >= spec::bth::kLayout.bytes + spec::kRoceIcrcSize;
  const bool is_on_its_vlan = !way_.route.vlan || payload->vlan == way_.route.vlan;
  if (is_sound && is_on_its_vlan) Forward(*packet, at);
}

void Gateway::Forward(const spec::RocePacket& packet, Instant at) {
  const auto routed = exits_.find(Qpn(Read(packet.rest, spec::bth::kDestinationQp)));
  const Exit exit = routed == exits_.end() ? latest_exit_ : routed->second;
  if (!exit.port) return;
  fabric_.scheduler().At(at, [&fabric = fabric_, port = exit.port,
                              framed = OnInfiniband(packet, exit.port->lid(), exit.destination)] {
    fabric.Send(*port, framed);
  });
}

void Gateway::Record(ByteView frame, Instant at) {
  const Duration time = at.time_since_epoch();
  const auto size = static_cast<uint32_t>(frame.size());
  const pcap_pkthdr header{.ts = {time / 1s, time % 1s / 1us}, .caplen = size, .len = size};
  pcap_dump(reinterpret_cast<u_char*>(capture_.get()), &header, frame.data());
  ++frames_recorded_;
}

// The fabric's checkers judge all from the BTH on. In a test, nothing excuses an ICRC of zero.
std::optional<std::string> Gateway::Finish() {
  if (std::exchange(is_finished_, true)) return std::nullopt;
  pcap_dump_flush(capture_.get());
  const auto fail = [](CheckId id, const std::string& detail) {
    const checkers::Check& check = checkers::AllChecks()[static_cast<size_t>(id)];
    harness::Fail({check.rule, std::string(check.claim)}, {{.actual = detail}});
  };
  for (const CheckId id : {CheckId::kIcrc, CheckId::kLengths, CheckId::kCnp}) {
    for (const checkers::Breach& breach : traffic_.results()[id].first)
      fail(id, fmt::format("Ethernet frame {}, {}", breach.frame, breach.detail));
  }
  if (traffic_.results().without_crcs > 0) fail(CheckId::kIcrc, "a frame has none that is right");
  return adapter_->Finish();
}

}  // namespace ibconform::roce
