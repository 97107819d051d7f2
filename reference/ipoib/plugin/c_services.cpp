#include "reference/ipoib/plugin/c_services.h"

#include <new>

namespace ib::ipoib {
namespace {

Bytes BytesOf(const Gid& gid) { return wire::Encode(wire::BareGid{gid}); }

template <class Number>
std::optional<Number> UnlessZero(uint32_t number) {
  return number == 0 ? std::nullopt : std::optional(Number{number});
}

ibc_address InC(const access::Address& address) {
  const access::GlobalRoute global = address.global.value_or(access::GlobalRoute{});
  ibc_address result{.lid = Raw(address.lid),
                     .sl = address.sl,
                     .qpn = Raw(address.qpn),
                     .qkey = Raw(address.qkey),
                     .has_grh = address.global.has_value(),
                     .traffic_class = global.traffic_class,
                     .hop_limit = global.hop_limit,
                     .flow_label = global.flow_label};
  wire::EncodeInto(result.gid, wire::BareGid{global.gid});
  return result;
}

}  // namespace

PortStatus CServices::port() const {
  ibc_port port{};
  table_.query_port(host_, &port);
  return {port.active, port.in_partition, wire::Decode<wire::BareGid>(port.gid).gid,
          wire::Mtu{port.mtu}};
}

std::span<uint8_t> CServices::Allocate(size_t size) {
  uint8_t* const memory = table_.allocate(host_, size);
  if (!memory) throw std::bad_alloc();
  return {memory, size};
}

std::optional<Qpn> CServices::CreateDatagramQp(size_t receives) {
  return UnlessZero<Qpn>(table_.create_datagram_qp(host_, receives));
}

bool CServices::StartDatagramQp(Qpn qp, PKey partition, QKey qkey) {
  return table_.start_datagram_qp(host_, Raw(qp), Raw(partition), Raw(qkey));
}

bool CServices::CreateSharedQueue(size_t receives) {
  return table_.create_shared_queue(host_, receives);
}

std::optional<Qpn> CServices::CreateConnectedQp(wire::TransportServiceType transport) {
  const bool is_reliable = transport == wire::TransportServiceType::kRc;
  return UnlessZero<Qpn>(is_reliable ? table_.create_connected_qp(host_)
                                     : table_.create_uc_qp(host_));
}

bool CServices::PostSend(Qpn qp, uint64_t id, const WorkRequest& request,
                         const std::optional<access::Address>& to) {
  std::vector<ibc_bytes> segments;
  for (const ByteView segment : request.segments)
    segments.push_back({segment.data(), segment.size()});
  const ibc_address address = to ? InC(*to) : ibc_address{};
  const ibc_send send{
      .id = id,
      .segments = segments.data(),
      .segment_count = segments.size(),
      .to = to ? &address : nullptr,
      .offload_headers = {request.offload_headers.data(), request.offload_headers.size()},
      .mss = request.mss};
  return table_.post_send(host_, Raw(qp), &send);
}

bool CServices::PostReceive(std::optional<Qpn> qp, uint64_t id, std::span<uint8_t> buffer) {
  return table_.post_receive(host_, qp ? Raw(*qp) : IBC_SHARED_QUEUE, id, buffer.data(),
                             buffer.size());
}

bool CServices::Attach(Qpn qp, const Gid& group, Lid mlid) {
  return table_.attach(host_, Raw(qp), BytesOf(group).data(), Raw(mlid));
}

void CServices::Detach(Qpn qp, const Gid& group) {
  table_.detach(host_, Raw(qp), BytesOf(group).data());
}

SaRequest CServices::FindPath(const Gid& destination, PKey partition) {
  return SaRequest{table_.find_path(host_, BytesOf(destination).data(), Raw(partition))};
}

SaRequest CServices::Join(const wire::McMemberRecord& record, uint64_t mask) {
  return SaRequest{table_.join(host_, wire::Encode(record).data(), mask)};
}

SaRequest CServices::Subscribe(const wire::InformInfo& info) {
  return SaRequest{table_.subscribe(host_, wire::Encode(info).data())};
}

std::optional<cm::CommId> CServices::Connect(const wire::Req& request) {
  return UnlessZero<cm::CommId>(table_.connect(host_, wire::Encode(request).data()));
}

bool CServices::Accept(cm::CommId id, const wire::Rep& reply) {
  return table_.cm_send(host_, Raw(id), IBC_REP, wire::Encode(reply).data());
}

bool CServices::Confirm(cm::CommId id, const wire::Rtu& ready) {
  return table_.cm_send(host_, Raw(id), IBC_RTU, wire::Encode(ready).data());
}

void CServices::Reject(cm::CommId id, const wire::Rej& reject) {
  table_.cm_send(host_, Raw(id), IBC_REJ, wire::Encode(reject).data());
}

void CServices::Disconnect(cm::CommId id) {
  table_.cm_send(host_, Raw(id), IBC_DREQ, wire::Encode(wire::Dreq{}).data());
}

}  // namespace ib::ipoib
