#include "conformance/suites/cm/ip_site.h"

#include "conformance/rigs/cm/messages.h"
#include "conformance/spec/layouts/ip_cm.h"
#include "conformance/spec/roce.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kMappedPrefix = uint64_t{0xFFFF} << 32;

// The CM is opened first, so that a test that does not apply ends at once.
ipoib::LinkPlan OpeningTheCm(ipoib::LinkPlan plan, std::unique_ptr<CmUser>& user) {
  plan.before_start = [&user](Subnet& subnet) {
    Port& port = subnet.port("host0");
    user = subnet.stack(port).OpenCm(port);
    ChannelOrSkip(*user);
  };
  return plan;
}

}  // namespace

Gid Mapped(const IpAddress& address) {
  if (address.size() == 4) return {0, Guid(kMappedPrefix | ipoib::BigAt(address, 0, 4))};
  return {ipoib::BigAt(address, 0, 8), Guid(ipoib::BigAt(address, 8, 8))};
}

Bytes IpHeaderOf(const Endpoint& caller, const Gid& called) {
  const auto bare = [](const Gid& ip) {
    return IsIpv4(ip) ? Gid{0, Guid(ip.guid & ~kMappedPrefix)} : ip;
  };
  Bytes header(ip_cm::kSize);
  Write(header, ip_cm::kIpVersion, IsIpv4(called) ? 4 : 6);
  Write(header, ip_cm::kSourcePort, caller.port);
  Write(header, ip_cm::kSource, bare(caller.ip));
  Write(header, ip_cm::kDestination, bare(called));
  return header;
}

IpPeer::IpPeer(ipoib::Peer& its_peer, const Port& tested, PKey pkey)
    : peer(its_peer), tested_(tested), pkey_(pkey) {
  // IPoIB's own connector would refuse the service ids of the RDMA CM, which start with a zero.
  peer.connector.blocks.push_back(0);
  peer.connector.policy = ipoib::Connector::Policy::kIgnore;
}

Record IpPeer::Request(const Layout& layout, PortSpace space, const Endpoint& to, ByteView data) {
  const Endpoint from{ip(IsIpv4(to.ip) ? Family::kIpv4 : Family::kIpv6), kCallersPort};
  ++own_id_;
  tid_ = peer.host.subnet().NewTid();
  return CmMessage(layout, {peer.host.port(), qp()}, {tested_, Qpn()},
                   {.service = ServiceOf(space, to.port)})
      .Set(cm_req::kLocalId, own_id_)
      .Set(&layout == &cm_req::kLayout ? cm_req::kPKey : sidr_req::kPKey, pkey_)
      .SetBytes(layout.fields.back(), ipoib::Joined({IpHeaderOf(from, to.ip), data}));
}

Record IpPeer::Answer(const Layout& layout) const {
  const uint64_t tested_id = last->mad.Part(gmp::kData, cm_rtu::kLayout).Get(cm_rtu::kLocalId);
  Record message = CmMessage(layout, {peer.host.port(), qp()}, {tested_, Qpn()}, {});
  if (&layout == &sidr_rep::kLayout) return message.Set(sidr_rep::kRequestId, tested_id);
  return message.Set(cm_rtu::kLocalId, own_id_).Set(cm_rtu::kRemoteId, tested_id);
}

void IpPeer::Send(const Record& message, uint32_t modifier) {
  peer.host.Send(
      {.lid = tested_.lid(), .pkey = pkey_},
      peer.host
          .NewRequest(MadClass::kCommunication, Method::kSend, message.layout().attribute, modifier)
          .Set(mad::kTid, tid_)
          .Set(gmp::kData, message));
}

Record IpPeer::Await(const Check& check, const Layout& layout) {
  const std::deque<Arrival>& inbox = peer.host.inbox();
  const auto fits = [&](const Record& mad) {
    return mad.Get<MadClass>(mad::kClass) == MadClass::kCommunication &&
           mad.Get(mad::kAttribute) == layout.attribute;
  };
  const auto has_come = [&] {
    while (next_ < inbox.size() && !fits(inbox[next_].mad)) ++next_;
    return next_ < inbox.size();
  };
  if (!Expect(check, peer.host.subnet().WaitFor(has_come), "it did not come")) StopAfterFailure();
  last = &inbox[next_++];
  tid_ = last->mad.Get(mad::kTid);
  if (&layout == &cm_req::kLayout) ++own_id_;
  return last->mad.Part(gmp::kData, layout);
}

IpSite::IpSite(Scenario& test, ipoib::LinkPlan plan)
    : link(test, OpeningTheCm(std::move(plan), user_)),
      program(link.subnet, *user_),
      peer(link.peer(), link.port, kDefaultPKey) {}

void IpSite::Intercept(const Layout& attribute,
                       std::function<fabric::Disposition(std::span<uint8_t>)> meddle) {
  const Port& port = link.port;
  link.subnet.control().Intercept(
      fabric::Stage::kLeavingSource,
      [&port, &attribute, meddle = std::move(meddle)](const Port& from, Packet& packet) {
        const bool fits = (&from == &port || port.Owns(packet.destination())) && packet.is_mad() &&
                          packet.mad().Get<MadClass>(mad::kClass) == MadClass::kSubnAdm &&
                          packet.mad().Get(mad::kAttribute) == attribute.attribute;
        return fits ? meddle(packet.EditPayload()) : fabric::Disposition{};
      });
}

}  // namespace ibconform::suites
