#include "conformance/targets/bridge/rdma_cm/cm_host.h"

#include <infiniband/ib.h>

namespace ibconform::bridge {
namespace {

// librdmacm keeps its ids in a table of this size.
constexpr uint32_t kMostIds = 65535;
// Linux's default range of ports that it chooses.
constexpr uint32_t kFirstChosenPort = 32768;
constexpr uint32_t kChosenPorts = 28232;

}  // namespace

CmHost::CmHost(targets::PortStacks& stacks, const IpAddresses& addresses, Adapter& adapter)
    : stacks_(stacks),
      addresses_(addresses),
      node_(adapter.node()),
      port_events_(adapter.Listen(std::bind_front(&CmHost::OnPortEvent, this))) {}

PortServices& CmHost::ServicesAt(fabric::Port& port) try {
  return services_
      .try_emplace(port.number(), stacks_.At(port), stacks_.fabric().scheduler(),
                   [this, &port](const ib::cm::Event& event) { OnCmEvent(port, event); })
      .first->second;
} catch (const std::runtime_error&) {
  throw Refusal(EBUSY, "rdma_cm: a program on this port serves the CM's class of MADs itself");
}

fabric::Port* CmHost::PortWith(const Endpoint& endpoint) const {
  if (endpoint.is_loopback()) return &node_.first_end_port();
  if (endpoint.ipv4()) return addresses_.PortWith(*endpoint.ipv4());
  if (endpoint.family != AF_IB) return nullptr;
  for (fabric::NodeIndex i = 0; i < stacks_.fabric().node_count(); ++i) {
    const fabric::Node& node = stacks_.fabric().node(i);
    for (unsigned port = 1; !node.is_switch() && port <= node.port_count(); ++port) {
      if (node.port(port).gid() == endpoint.address) return &node.port(port);
    }
  }
  return nullptr;
}

CmId& CmHost::NewId(CmEvents& events, uint16_t space, uint8_t qp_type) {
  Require(ids_.size() < kMostIds, ENOMEM);
  do last_id_ = last_id_ % kMostIds + 1;
  while (ids_.contains(last_id_));
  return *(ids_[last_id_] = std::make_shared<CmId>(*this, events, last_id_, space, qp_type));
}

CmId& CmHost::At(uint32_t number) const {
  const auto found = ids_.find(number);
  Require(found != ids_.end(), ENOENT);
  return *found->second;
}

std::vector<CmId*> CmHost::IdsOf(const CmEvents& events) const {
  std::vector<CmId*> found;
  for (const auto& [number, id] : ids_) {
    if (&id->events() == &events) found.push_back(id.get());
  }
  return found;
}

// A request that the program has not read ends with its listener.
uint32_t CmHost::Destroy(CmId& id) {
  for (const CmEvent& unread : id.TakeBackEvents()) {
    if (unread.event != CmEventType::kConnectRequest || !ids_.contains(unread.id)) continue;
    At(unread.id).End();
    ids_.erase(unread.id);
  }
  id.End();
  return ids_.extract(id.number()).mapped()->events_raised();
}

bool CmHost::IsTaken(const CmId& id, const Endpoint& wanted, bool listens) const {
  return std::ranges::any_of(ids_, [&](const auto& entry) {
    const CmId& other = *entry.second;
    const Endpoint& held = other.source();
    if (&other == &id || !other.holds_port() || held.port != wanted.port ||
        other.space() != id.space())
      return false;
    if (id.options.reuses_address && other.options.reuses_address && !listens && !other.listens())
      return false;
    if (held.family != wanted.family && id.IsOfOneFamily(wanted) && other.IsOfOneFamily(held))
      return false;
    return held.is_wildcard() || wanted.is_wildcard() || held.address == wanted.address;
  });
}

uint16_t CmHost::ClaimPort(const CmId& id, const Endpoint& wanted, bool listens) {
  if (wanted.port != 0) {
    Require(!IsTaken(id, wanted, listens), EADDRINUSE);
    return wanted.port;
  }
  Endpoint chosen = wanted;
  for (uint32_t tries = 0; tries < kChosenPorts; ++tries) {
    chosen.port = static_cast<uint16_t>(kFirstChosenPort + ports_chosen_++ % kChosenPorts);
    if (!IsTaken(id, chosen, true)) return chosen.port;
  }
  throw Refusal(EADDRNOTAVAIL);
}

void CmHost::Route(const fabric::Port& port, ib::cm::CommId connection, const CmId& id) {
  connections_[{port.number(), connection}] = ids_.at(id.number());
}

void CmHost::OnCmEvent(fabric::Port& port, const ib::cm::Event& event) {
  using enum ib::cm::Event::Kind;
  if (event.kind == kRequested || event.kind == kSidrRequested) {
    OnRequest(port, event);
    return;
  }
  const auto connection = connections_.find({port.number(), event.id});
  if (connection == connections_.end()) return;
  if (const std::shared_ptr<CmId> id = connection->second.lock()) id->OnCmEvent(event);
  if (event.kind == kClosed || event.kind == kSidrReplied) connections_.erase(connection);
}

void CmHost::OnRequest(fabric::Port& port, const ib::cm::Event& event) {
  const auto* req = std::get_if<ib::wire::Req>(&event.message);
  const auto* sidr = std::get_if<ib::wire::SidrReq>(&event.message);
  const ByteView data = req ? ByteView(req->private_data) : ByteView(sidr->private_data);
  const std::optional<IpHeader> header = IpHeader::In(data);
  CmId* listener = ListenerFor(port, ib::Raw(req ? req->service : sidr->service), !req, header);
  if (listener && ids_.size() < kMostIds) {
    uint8_t qp_type = listener->qp_type();
    if (qp_type == 0) qp_type = req ? IBV_QPT_RC : IBV_QPT_UD;
    NewId(listener->events(), listener->space(), qp_type)
        .Arrive(*listener, port, event, listener->source().family == AF_IB ? std::nullopt : header);
    return;
  }
  // The manager goes on offering each service that has ever had a listener.
  ib::cm::ConnectionManager& cm = ServicesAt(port).cm();
  cm.AnswerSidr(event.id, {.status = ib::wire::SidrStatus::kUnsupported});
  cm.With(event.id, [&](ib::cm::Connection& connection) {
    return connection.Reject({.reason = ib::wire::RejectReason::kInvalidServiceId}, now());
  });
}

CmId* CmHost::ListenerFor(const fabric::Port& port, uint64_t service, bool is_datagram,
                          const std::optional<IpHeader>& header) const {
  for (const auto& [number, id] : ids_) {
    const Endpoint& own = id->source();
    // As in Linux, a listener with no QP type takes both connections and lookups.
    if (!id->listens() || ServiceIdOf(id->space(), own.port) != service ||
        (id->qp_type() != 0 && id->is_datagram() != is_datagram))
      continue;
    if (own.family == AF_IB) {
      if (own.is_wildcard() || id->port() == &port) return id.get();
    } else if (header && own.family != header->destination.family) {
      if (own.is_wildcard() && own.family == AF_INET6 && !id->options.is_ipv6_only) return id.get();
    } else if (header && (own.is_wildcard() || own.address == header->destination.address)) {
      return id.get();
    }
  }
  return nullptr;
}

// The SA may have forgotten the port's memberships, so it is for programs to join again.
void CmHost::OnPortEvent(uint8_t port, ibv_event_type event) {
  if (event != IBV_EVENT_PORT_ERR && event != IBV_EVENT_LID_CHANGE &&
      event != IBV_EVENT_CLIENT_REREGISTER)
    return;
  for (const auto& [number, id] : ids_) {
    if (id->port() == &node_.port(port)) id->LoseGroups();
  }
}

}  // namespace ibconform::bridge
