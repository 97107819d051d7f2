#include "conformance/adapters/infiniband_link.h"

#include <utility>

namespace ibconform::adapters {
namespace {

Lid SourceLid(const fabric::Port& port, unsigned path_bits) {
  const unsigned mask = (1U << port.lmc()) - 1;
  return Lid((port.lid() & ~mask) | (path_bits & mask));
}

// An SL that maps to VL15 is for the link to discard, and must not pass for management.
uint8_t DataVl(const fabric::Port& port, uint8_t sl) { return port.VlOf(sl) % kManagementVl; }

}  // namespace

void InfinibandLink::Deliver(const spec::Packet& packet, uint8_t port, transport::QueuePair& qp) {
  const transport::Attributes& own = qp.attributes();
  const bool is_on_alternate_path = own.migration == transport::Migration::kArmed &&
                                    port == own.alternate.port &&
                                    packet.source() == own.alternate.path.destination;
  if (port != own.port && !is_on_alternate_path) return;
  arriving_ = &packet;
  const transport::Validation result =
      qp.OnPacket({.packet = packet.transport(),
                   .grh = packet.is_global() ? packet.grh() : ByteView(),
                   .is_from_peer = port == own.port && packet.source() == own.path.destination,
                   .is_on_alternate_path = is_on_alternate_path});
  arriving_ = nullptr;
  if (result == transport::Validation::kPKeyViolation)
    fabric_.ReportBadPKey(node_.port(port), packet);
  if (result == transport::Validation::kQKeyViolation)
    fabric_.ReportBadQKey(node_.port(port), packet);
}

PKey InfinibandLink::PKeyOf(const transport::Attributes& qp) const {
  return node_.port(qp.port).pkey(qp.pkey_index);
}

void InfinibandLink::Send(const transport::Attributes& qp, const transport::Path& path,
                          const spec::TransportFields& packet) {
  const fabric::Port& port = node_.port(qp.port);
  spec::RoutingHeaders routing{.source = SourceLid(port, path.path_bits),
                               .destination = path.destination,
                               .vl = DataVl(port, path.sl),
                               .sl = path.sl,
                               .global = path.global};
  if (routing.global) routing.global->source = {port.gid().prefix, port.guid(path.gid_index)};
  if (path.static_rate != 0) OnStaticRate(qp.port, path.static_rate);
  Transmit(qp.port, spec::Packet(routing, packet));
}

// Software gives all from the LRH to a place for the ICRC, with only path bits for the SLID.
bool InfinibandLink::SendFrame(const transport::Attributes& qp,
                               const transport::SendRequest& request, Bytes frame) {
  frame.resize(frame.size() + spec::Packet::kVcrcSize);
  spec::Packet packet(std::move(frame));
  if (!packet.HasHeaders() || !packet.LengthsAgree()) return false;
  const fabric::Port& port = node_.port(qp.port);
  if (!request.keeps_source_lid)
    packet.SetInLrh(spec::lrh::kSlid, SourceLid(port, packet.source()));
  packet.SetInLrh(spec::lrh::kVl,
                  request.on_management_vl ? kManagementVl : DataVl(port, packet.sl()));
  Transmit(qp.port, std::move(packet));
  return true;
}

}  // namespace ibconform::adapters
