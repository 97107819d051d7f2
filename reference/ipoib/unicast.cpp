#include "reference/ipoib/unicast.h"

#include <algorithm>

namespace ib::ipoib {
namespace {

// A peer that asks for our address may have rebooted, and then has forgotten the connection. So
// address resolution always goes by datagram (RFC 4755, 7) [ipoib.resolution-by-datagram].
bool MayUseConnection(const Frame& frame) {
  return IsIp(frame.At<EthernetHeader>(0).type) && ContentOf(frame) != Content::kDiscovery;
}

}  // namespace

void Unicast::Send(Outgoing outgoing, Instant now) {
  Neighbour* neighbour = neighbours_.Use(outgoing.frame.At<EthernetHeader>(0).destination);
  if (!neighbour) return;
  const Endpoint& peer = neighbour->address.endpoint;
  // One question serves all frames to this neighbour [ipoib.paths-cached].
  if ((!neighbour->path || neighbour->path_is_stale) && !neighbour->path_query)
    neighbour->path_query = services_.FindPath(peer.gid, link_.partition());
  if (!neighbour->path) {
    // Each neighbour has a queue of its own, so the others go on [ipoib.paths-independent].
    neighbour->waiting.Add(std::move(outgoing));
    return;
  }

  // Its address says whether it takes connections [ipoib.connections-are-used]
  // [ipoib.no-needless-request].
  const std::optional<wire::TransportServiceType> mode = connections_.ModeFor(neighbour->address);
  if (mode && MayUseConnection(outgoing.frame)) {
    if (const std::optional<Route> connection = connections_.Use(peer, now)) {
      transmitter_.Send(std::move(outgoing), *connection);
      return;
    }
    if (connections_.Expect(peer, *mode, *neighbour->path, now)) {
      neighbour->waiting.Add(std::move(outgoing));
      return;
    }
  }
  // Every interface takes datagrams, so they serve whenever there is no connection to be had
  // [ipoib.datagrams] [ipoib.outlives-teardown].
  transmitter_.Send(std::move(outgoing), DatagramRoute(*neighbour));
}

void Unicast::OnPathAnswer(SaRequest request, const PathAnswer& answer, Instant now) {
  const auto entry = std::ranges::find(neighbours_.all(), request,
                                       [](const auto& each) { return each.second.path_query; });
  if (entry == neighbours_.all().end()) return;
  Neighbour& neighbour = entry->second;
  neighbour.path_query.reset();
  if (answer.ok() && IsDefined(answer.record.traits.mtu)) {
    neighbour.path = answer.record;
    // The SM's record of our port may be older than its adapter.
    neighbour.path->traits.mtu = std::min(answer.record.traits.mtu, services_.port().mtu);
    neighbour.path_is_stale = false;
    if (neighbour.lid == kNoLid) neighbour.lid = answer.record.dlid;
    SendWaiting(neighbour, now);
  } else if (answer.status || !neighbour.path) {  // The next frame asks again.
    // The failure is not remembered, since the peer may only be late [ipoib.path-asked-again].
    neighbour.path.reset();
    neighbour.waiting.DropAll();
  }
}

void Unicast::OnConnectionChange(const Endpoint& peer, Instant now) {
  if (Neighbour* neighbour = neighbours_.Use(neighbours_.MacOf(peer))) SendWaiting(*neighbour, now);
}

// Nobody tells us when the SM gives a neighbour another LID. The host's next ARP shows it
// [ipoib.follows-moved-peer].
void Unicast::OnHeardFrom(Mac mac, Lid lid) {
  Neighbour* neighbour = neighbours_.Use(mac);
  if (!neighbour || std::exchange(neighbour->lid, lid) == lid) return;
  if (!neighbour->path || neighbour->path->dlid == lid) return;
  neighbour->path.reset();
  connections_.CloseAllWith(neighbour->address.endpoint);
}

void Unicast::MarkPathsStale() {
  for (auto& [mac, neighbour] : neighbours_.all()) neighbour.path_is_stale = true;
}

void Unicast::ForgetPaths() {
  for (auto& [mac, neighbour] : neighbours_.all()) {
    neighbour.path.reset();
    neighbour.path_query.reset();
    neighbour.waiting.DropAll();
  }
}

void Unicast::SendWaiting(Neighbour& neighbour, Instant now) {
  for (Outgoing& outgoing : neighbour.waiting.TakeAll()) Send(std::move(outgoing), now);
}

Route Unicast::DatagramRoute(const Neighbour& neighbour) const {
  const wire::McMemberRecord& link = link_.broadcast().group();
  const wire::PathTraits& traits = neighbour.path->traits;
  // The path gives the way to the port [ipoib.paths], and the address the QP on it
  // [ipoib.address-qpn].
  access::Address to{.lid = neighbour.path->dlid,
                     .qpn = neighbour.address.endpoint.qpn,
                     .qkey = link.qkey,
                     .sl = traits.sl};
  if (LeavesSubnet(traits)) {
    to.global = {.gid = neighbour.path->dgid,
                 .traffic_class = traits.traffic_class,
                 .flow_label = traits.flow_label,
                 .hop_limit = traits.hop_limit};
  }
  return {.qp = link_.qp(), .datagram_to = to, .mtu = IpMtuOf(std::min(link.mtu, traits.mtu))};
}

}  // namespace ib::ipoib
