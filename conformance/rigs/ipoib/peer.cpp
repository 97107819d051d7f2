#include "conformance/rigs/ipoib/peer.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/layouts/ipoib.h"

namespace ibconform::suites::ipoib {

bool Message::Holds(ByteView part) const { return !std::ranges::search(bytes, part).empty(); }

bool Message::Resolves() const { return type() == ether_type::kArp || NdMessage::Parse(body()); }

Bytes Encapsulated(ByteView packet, uint16_t type) {
  return Joined({Record(ipoib_header::kLayout).Set(ipoib_header::kType, type).bytes(), packet});
}

Gid MgidOf(const IpAddress& group, const Record& broadcast) {
  const uint64_t scope_and_key = broadcast.GetGid(mc_member::kMgid).prefix & 0x000F'0000'FFFF'0000;
  if (FamilyOf(group) == Family::kIpv6)
    return {0xFF10'601B'0000'0000 | scope_and_key | BigAt(group, 6, 2), Guid(BigAt(group, 8, 8))};
  return {0xFF10'401B'0000'0000 | scope_and_key,
          Guid(IsGroup(group) ? BigAt(group, 0, 4) & 0x0FFF'FFFF : 0xFFFF'FFFF)};
}

Record InPartition(const Record& broadcast, PKey pkey) {
  Gid mgid = broadcast.GetGid(mc_member::kMgid);
  mgid.prefix = (mgid.prefix & 0xFFFF'FFFF'0000'FFFF) | uint64_t{Full(pkey)} << 16;
  return broadcast.With(mc_member::kMgid, mgid).Set(mc_member::kPKey, Full(pkey));
}

Peer::Peer(Host& own_host, const Port& tested, Record& broadcast, uint8_t number)
    : host(own_host),
      qp(0xA5'5A00 + number),
      connector(
          own_host, tested, broadcast.Get<PKey>(mc_member::kPKey), qp,
          [this](const Envelope& envelope, Bytes bytes) { Hear({envelope, std::move(bytes)}); }),
      tested_(tested),
      broadcast_(broadcast),
      ipv4_(Ip(fmt::format("192.0.2.{}", number))),
      ipv6_(Ip(fmt::format("2001:db8::c0:{:x}", number))) {
  host.subnet().control().AddObserver(*this);
}

Peer::~Peer() { host.subnet().control().RemoveObserver(*this); }

Record Peer::address() const {
  return Record(ipoib_address::kLayout, Bytes{flags})
      .Set(ipoib_address::kQpn, qp)
      .Set(ipoib_address::kGid, host.gid());
}

Record Peer::Join(const IpAddress& group) {
  Record request = Membership(MgidOf(group, broadcast_), host.gid())
                       .Set(mc_member::kMtuSelector, Selector::kExactly)
                       .Set(mc_member::kRateSelector, Selector::kExactly);
  for (const Field& field :
       {mc_member::kQKey, mc_member::kPKey, mc_member::kSl, mc_member::kMtu, mc_member::kRate,
        mc_member::kTrafficClass, mc_member::kFlowLabel, mc_member::kHopLimit}) {
    request.Set(field, broadcast_.Get(field));
  }
  Reply reply = host.sa().Set(request);
  // The interface under test may have created it in another way, which one test is there to see.
  if (!reply.ok()) reply = host.sa().Set(Membership(request.GetGid(mc_member::kMgid), host.gid()));
  return groups_.insert_or_assign(group, Given("the peer joins the group", reply).record())
      .first->second;
}

void Peer::Leave(const IpAddress& group) {
  LeaveGroup(host, groups_.extract(group).mapped().GetGid(mc_member::kMgid));
}

void Peer::JoinLink() {
  broadcast_ = Join(Ip("255.255.255.255"));  // After a change of SM, another may have created it.
  Join(SolicitedNodeGroup(ipv6_));
}

Envelope Peer::To(Qpn tested_qp) const {
  return {.source = host.lid(),
          .destination = tested_.lid(),
          .pkey = broadcast_.Get<PKey>(mc_member::kPKey),
          .destination_qp = tested_qp,
          .source_qp = qp,
          .qkey = broadcast_.Get<uint32_t>(mc_member::kQKey)};
}

Envelope Peer::ToGroup(const IpAddress& group) const {
  const Record& record = groups_.at(group);
  Envelope envelope = To(kMulticastQp);
  envelope.destination = record.Get<Lid>(mc_member::kMlid);
  envelope.sl = record.Get<uint8_t>(mc_member::kSl);
  envelope.global = {.source = host.gid(), .destination = record.GetGid(mc_member::kMgid)};
  return envelope;
}

void Peer::Send(const Envelope& envelope, ByteView bytes) const {
  host.subnet().control().Send(host.port(), Packet(envelope, bytes));
}

Record Peer::ArpRequest(const IpAddress& target) const {
  return Record(ipoib_arp::kLayout)
      .Set(ipoib_arp::kHardware, ipoib_arp::kInfiniBand)
      .Set(ipoib_arp::kProtocol, ether_type::kIpv4)
      .Set(ipoib_arp::kHardwareLength, ipoib_address::kLayout.bytes)
      .Set(ipoib_arp::kProtocolLength, 4)
      .Set(ipoib_arp::kOperation, ipoib_arp::kRequest)
      .Set(ipoib_arp::kSender, address())
      .SetBytes(ipoib_arp::kSenderIp, ipv4_)
      .SetBytes(ipoib_arp::kTargetIp, target);
}

// It hears datagrams with any QPN and key, so that a test can say what is wrong with them.
void Peer::OnArrived(const Port& destination, const Packet& packet) {
  if (&destination != &host.port() || packet.is_mad() || !tested_.Owns(packet.source())) return;
  if (packet.is_datagram()) {
    Hear({packet.envelope(), Copy(packet.payload())});
  } else {
    connector.OnPacket(packet);
  }
}

void Peer::Hear(Message message) {
  const Message& kept = heard.emplace_back(std::move(message));
  if (!answers) return;
  if (kept.type() == ether_type::kArp) AnswerArp(Record(ipoib_arp::kLayout, kept.body()));
  if (kept.type() == ether_type::kIpv6) AnswerSolicitation(kept.body());
}

void Peer::AnswerArp(const Record& request) {
  if (request.Get(ipoib_arp::kOperation) != ipoib_arp::kRequest) return;
  if (Copy(request.GetBytes(ipoib_arp::kTargetIp)) != ipv4_) return;
  const Record asker = request.Part(ipoib_arp::kSender);
  const Record reply = ArpRequest(Copy(request.GetBytes(ipoib_arp::kSenderIp)))
                           .Set(ipoib_arp::kOperation, ipoib_arp::kReply)
                           .Set(ipoib_arp::kTarget, asker);
  Send(To(asker.Get<Qpn>(ipoib_address::kQpn)), Encapsulated(reply.bytes(), ether_type::kArp));
}

void Peer::AnswerSolicitation(ByteView packet) {
  const std::optional<NdMessage> message = NdMessage::Parse(packet);
  if (!message || message->type != NdType::kSolicitation || message->target() != ipv6_) return;
  const Bytes option = message->Option(ipoib_option::kSource);
  if (option.size() != ipoib_option::kLayout.bytes) return;
  Send(To(Qpn(Read(option, Inside(ipoib_option::kAddress, ipoib_address::kQpn)))),
       Encapsulated(message->Answer(address().bytes()).Packet()));
}

}  // namespace ibconform::suites::ipoib
