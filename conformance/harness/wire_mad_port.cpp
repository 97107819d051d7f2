#include "conformance/harness/wire_mad_port.h"

#include "conformance/spec/layouts/mad.h"

namespace ibconform::harness {
namespace {

namespace rmpp = spec::rmpp;

constexpr size_t kSaHeaders = spec::sa::kData.bit / 8;
constexpr size_t kSaData = spec::kMadSize - kSaHeaders;
constexpr size_t kRmppPayload = spec::kMadSize - rmpp::kLayout.bytes;
constexpr uint64_t kReceiveWindow = 32;

spec::MadClass ClassOf(ByteView mad) {
  return static_cast<spec::MadClass>(Read(mad, spec::mad::kClass));
}

bool IsSaTransfer(ByteView mad) {
  return mad.size() >= kSaHeaders && ClassOf(mad) == spec::MadClass::kSubnAdm &&
         Read(mad, rmpp::kActive);
}

// Neither end need be QP1 then.
bool IsOfRedirectedSa(const spec::Packet& packet) {
  return packet.HasHeaders() && packet.is_datagram() && packet.payload().size() == spec::kMadSize &&
         ClassOf(packet.payload()) == spec::MadClass::kSubnAdm;
}

uint64_t SegmentsOf(ByteView message) {
  return std::max<uint64_t>(1, (message.size() - kSaHeaders + kSaData - 1) / kSaData);
}

}  // namespace

PKey DefaultKeyOf(const fabric::Port& port) {
  if (port.Admits(Limited(kDefaultPKey))) return kDefaultPKey;
  return port.Admits(kDefaultPKey) ? Limited(kDefaultPKey) : port.pkey(0);
}

Address ReturnAddress(const Address& from) {
  Address to = from;
  // The sender's key may be a full member's, and ours a limited one's.
  if (to.pkey && Full(*to.pkey) == kDefaultPKey) to.pkey.reset();
  if (to.global) std::swap(to.global->source, to.global->destination);
  return to;
}

spec::Packet MadPacket(const fabric::Port& port, const Address& to, ByteView mad) {
  spec::Envelope envelope{.source = Lid(port.lid() | to.path_bits),
                          .destination = to.lid,
                          .sl = to.sl,
                          .global = to.global};
  if (ClassOf(mad) == spec::MadClass::kSubnLidRouted ||
      ClassOf(mad) == spec::MadClass::kSubnDirected) {
    envelope.vl = kManagementVl;
    if (to.lid == kPermissiveLid) envelope.source = kPermissiveLid;
    return {envelope, mad};
  }
  envelope.pkey = to.pkey.value_or(DefaultKeyOf(port));
  envelope.destination_qp = to.qp;
  envelope.source_qp = to.local_qp;
  envelope.qkey = to.qkey;
  return {envelope, mad};
}

WireMadPort::WireMadPort(fabric::Fabric& fabric, fabric::Port& port)
    : fabric_(fabric), port_(port) {
  fabric.Detach(port);  // An SM that has ended may have left its access layer there.
  fabric.Attach(port, *this, fabric::Management::kByFabric);
}

WireMadPort::~WireMadPort() { fabric_.Detach(port_); }

void WireMadPort::Send(const Address& to, ByteView mad) {
  if (!IsSaTransfer(mad) || Read(mad, rmpp::kType) != 0) {
    SendOne(to, mad);
    return;
  }
  Outbound& transfer = outbound_[Read(mad, spec::mad::kTid)] = {to, {mad.begin(), mad.end()}};
  SendSegments(transfer, 1);
}

void WireMadPort::SendOne(const Address& to, ByteView mad) {
  if (ClassOf(mad) == spec::MadClass::kSubnDirected) {
    fabric_.SendSmp(port_, MadPacket(port_, to, mad));
  } else {
    fabric_.Send(port_, MadPacket(port_, to, mad));
  }
}

void WireMadPort::SendSegments(Outbound& transfer, uint64_t window_last) {
  const ByteView data = ByteView(transfer.message).subspan(kSaHeaders);
  const uint64_t count = SegmentsOf(transfer.message);
  while (transfer.sent < std::min(count, window_last)) {
    const uint64_t number = ++transfer.sent;
    const uint64_t counted = number == 1 ? count : 1;
    const bool has_length = number == 1 || number == count;
    const spec::Record segment =
        spec::Record(spec::sa::kLayout, transfer.message)
            .SetBytes(spec::sa::kData, data.subspan((number - 1) * kSaData))
            .Set(rmpp::kVersion, 1)
            .Set(rmpp::kType, spec::RmppType::kData)
            .Set(rmpp::kFirst, number == 1)
            .Set(rmpp::kLast, number == count)
            .Set(rmpp::kSegment, number)
            .Set(rmpp::kLengthOrWindow,
                 has_length ? counted * kRmppPayload - (count * kSaData - data.size()) : 0);
    SendOne(transfer.to, segment.bytes());
  }
}

void WireMadPort::OnPacket(const spec::Packet& packet, uint8_t /*arrival_port*/) {
  if (!(packet.is_mad() || IsOfRedirectedSa(packet)) || !handler_) return;
  const spec::Envelope envelope = packet.envelope();
  const bool to_own_lid = port_.Owns(envelope.destination);
  const Address from{
      .lid = envelope.source,
      .qp = envelope.source_qp,
      .sl = envelope.sl,
      .qkey = envelope.qkey,
      .pkey = envelope.pkey,
      .path_bits = static_cast<uint8_t>(to_own_lid ? envelope.destination - port_.lid() : 0),
      .global = envelope.global,
      .local_qp = envelope.destination_qp};
  Arrival arrival{
      fabric_.now(), from, packet.mad(), {packet.payload().begin(), packet.payload().end()}};
  const auto type = arrival.mad.Get<spec::RmppType>(rmpp::kType);
  if (IsSaTransfer(arrival.whole) && type == spec::RmppType::kData) {
    OnSegment(arrival);
  } else if (IsSaTransfer(arrival.whole) && type == spec::RmppType::kAck) {
    OnAck(arrival);
  } else {
    handler_(std::move(arrival));
  }
}

void WireMadPort::OnAck(const Arrival& ack) {
  const auto transfer = outbound_.find(ack.mad.Get(spec::mad::kTid));
  if (transfer == outbound_.end()) return;
  if (ack.mad.Get(rmpp::kSegment) < SegmentsOf(transfer->second.message)) {
    SendSegments(transfer->second, ack.mad.Get(rmpp::kLengthOrWindow));
    return;
  }
  outbound_.erase(transfer);
  Acknowledge(ack, 0, 1);  // Turns the transfer round for the response.
}

void WireMadPort::OnSegment(const Arrival& segment) {
  const uint64_t tid = segment.mad.Get(spec::mad::kTid);
  const uint64_t number = segment.mad.Get(rmpp::kSegment);
  if (number == 1) inbound_.insert_or_assign(tid, Inbound{segment});
  const auto found = inbound_.find(tid);
  if (found == inbound_.end() || number != found->second.received + 1) return;

  Inbound& transfer = found->second;
  const bool last = segment.mad.Get(rmpp::kLast);
  const size_t length =
      last ? rmpp::kLayout.bytes + segment.mad.Get(rmpp::kLengthOrWindow) : spec::kMadSize;
  const ByteView data = segment.mad.GetBytes(spec::sa::kData)
                            .first(std::clamp(length, kSaHeaders, spec::kMadSize) - kSaHeaders);
  Bytes& whole = transfer.arrival.whole;
  if (number == 1) whole.resize(kSaHeaders);
  whole.insert(whole.end(), data.begin(), data.end());

  const bool window_is_used = ++transfer.received == transfer.window_last;
  if (window_is_used) transfer.window_last += kReceiveWindow;
  if (last || window_is_used) Acknowledge(segment, number, transfer.window_last);
  if (last) handler_(std::move(inbound_.extract(found).mapped().arrival));
}

void WireMadPort::Acknowledge(const Arrival& packet, uint64_t segment, uint64_t window_last) {
  const spec::Record ack = spec::Record(spec::sa::kLayout, packet.mad.bytes().first(kSaHeaders))
                               .Set(spec::mad::kMethod, packet.mad.Get(spec::mad::kMethod) ^ 0x80)
                               .Set(rmpp::kType, spec::RmppType::kAck)
                               .Set(rmpp::kFirst, 0)
                               .Set(rmpp::kLast, 0)
                               .Set(rmpp::kSegment, segment)
                               .Set(rmpp::kLengthOrWindow, window_last);
  SendOne(ReturnAddress(packet.from), ack.bytes());
}

}  // namespace ibconform::harness
