#include "conformance/targets/bridge/rdma_cm/cm_id.h"

#include <endian.h>
#include <infiniband/ib.h>

#include "conformance/targets/bridge/rdma_cm/cm_host.h"

namespace ibconform::bridge {
namespace {

// librdmacm's RDMA_UDP_QKEY, and the one that SMs give IPoIB's broadcast group.
constexpr uint32_t kUdpQKey = 0x01234567;
constexpr uint32_t kIpoibQKey = 0x0B1B;

bool IsActive(const fabric::Port& port) { return port.state() == spec::PortState::kActive; }

bool Reaches(const fabric::Port* own, const fabric::Port* far) {
  return own && far && (own == far || (IsActive(*own) && IsActive(*far)));
}

}  // namespace

CmId::CmId(CmHost& host, CmEvents& events, uint32_t number, uint16_t space, uint8_t qp_type)
    : host_(host),
      events_(&events),
      number_(number),
      space_(space),
      qp_type_(qp_type),
      qkey_(space == RDMA_PS_IPOIB ? kIpoibQKey : kUdpQKey) {}

bool CmId::is_datagram() const { return qp_type_ == IBV_QPT_UD; }

bool CmId::IsOfOneFamily(const Endpoint& own) const {
  return own.family == AF_INET || (own.family == AF_INET6 && options.is_ipv6_only);
}

PortServices& CmId::services() const { return host_.ServicesAt(*port_); }

// An IP interface is in the partition of the port's first key.
PKey CmId::pkey() const {
  if (path_) return PKey(ib::Raw(path_->traits.pkey));
  return Full(IsValid(source_.pkey) ? source_.pkey : port_->pkey(0));
}

uint16_t CmId::pkey_index() const {
  const std::optional<uint16_t> index = IndexOfPartition(*port_, pkey());
  Require(index.has_value(), ENOENT, "rdma_cm: the port is not in the partition");
  return *index;
}

void CmId::Bind(Endpoint address) {
  Require(state_ == State::kIdle);
  Require(address.family != AF_UNSPEC, EAFNOSUPPORT);
  fabric::Port* port = address.is_wildcard() ? nullptr : host_.PortWith(address);
  Require(address.is_wildcard() || (port && &port->node() == &host_.node()), EADDRNOTAVAIL);
  if (address.space != 0) space_ = address.space;
  address.space = space_;
  address.port = host_.ClaimPort(*this, address, false);
  source_ = address;
  port_ = port;
  state_ = State::kBound;
}

void CmId::Listen() {
  if (state_ == State::kIdle) Bind({AF_INET});
  Require(state_ == State::kBound);
  host_.ClaimPort(*this, source_, true);
  const ib::wire::ServiceId service{ServiceIdOf(space_, source_.port)};
  for (unsigned port = 1; port <= host_.node().port_count(); ++port)
    host_.ServicesAt(host_.node().port(port)).cm().Listen(service);
  state_ = State::kListening;
}

// The answer that ARP would give is known, so none is asked for.
void CmId::ResolveAddress(Endpoint source, const Endpoint& destination) {
  if (source.family == AF_UNSPEC) source = {.family = destination.family, .pkey = destination.pkey};
  if (state_ == State::kIdle) Bind(source);
  Require(state_ == State::kBound && source_.family == destination.family);
  fabric::Port* far = host_.PortWith(destination);
  if (destination.is_any() || destination.is_multicast())
    far = port_ ? port_ : &host_.node().first_end_port();
  fabric::Port* own = port_;
  if (!own && far) own = &far->node() == &host_.node() ? far : &host_.node().first_end_port();
  // From a port that is chosen already, Linux takes any GID on trust.
  const bool is_on_trust = !far && own && destination.family == AF_IB;
  if (!is_on_trust && !Reaches(own, far)) {
    Raise(CmEventType::kAddressError, -EHOSTUNREACH);
    return;
  }
  port_ = own;
  far_gid_ = far ? far->gid() : destination.address;
  destination_ = destination;
  if (destination_.space == 0) destination_.space = space_;
  const auto address_of = [&](const fabric::Port& port) {
    if (source_.family == AF_IB) return port.gid();
    const uint64_t mapping = source_.family == AF_INET6 ? uint64_t{0xFFFF} << 32 : 0;
    return Gid{0, Guid(mapping | host_.addresses().Of(port))};
  };
  if (destination_.is_any()) destination_.address = address_of(*far);
  if (source_.is_wildcard())
    source_.address = destination.is_loopback() ? destination.address : address_of(*own);
  state_ = State::kAddressResolved;
  Raise(CmEventType::kAddressResolved);
}

void CmId::ResolveRoute() {
  Require(state_ == State::kAddressResolved);
  services().sa().FindPath(ForReference(port_->gid()), ForReference(far_gid_),
                           ib::PKey{pkey().value()}, [weak = weak_from_this()](const auto& result) {
                             if (const auto id = weak.lock()) id->OnPath(result);
                           });
  state_ = State::kResolvingRoute;
}

void CmId::OnPath(const ib::access::SaResult<ib::wire::PathRecord>& result) {
  state_ = State::kAddressResolved;
  if (result.ok()) {
    SetRoute(result.record);
  } else {
    Raise(CmEventType::kRouteError, result.status ? -EINVAL : -ETIMEDOUT);
  }
}

void CmId::SetRoute(const ib::wire::PathRecord& path) {
  Require(state_ == State::kAddressResolved);
  path_ = path;
  state_ = State::kRouteResolved;
  Raise(CmEventType::kRouteResolved);
}

rdma_ucm_query_addr_resp CmId::Addresses(bool as_gids) const {
  rdma_ucm_query_addr_resp response{.ibdev_index = ~0U};
  if (port_) {
    response.node_guid = htobe64(host_.node().guid().value());
    response.port_num = port_->number();
    response.pkey = htobe16(pkey().value());
  }
  const auto put = [&](Endpoint endpoint, const Gid& gid, auto& place) {
    if (as_gids) endpoint = {AF_IB, gid, endpoint.port, space_, port_ ? pkey() : PKey()};
    const Bytes bytes = SocketAddressOf(endpoint);
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(&place));
    return static_cast<uint16_t>(bytes.size());
  };
  response.src_size = put(source_, port_ ? port_->gid() : Gid(), response.src_addr);
  response.dst_size = put(destination_, far_gid_, response.dst_addr);
  return response;
}

void CmId::Raise(uint32_t type, int status, CmEvent event) {
  if (uid == 0) return;
  event.uid = uid;
  event.id = number_;
  event.event = type;
  event.status = status;
  Push(event);
}

void CmId::Push(const CmEvent& event) {
  events_->Push(event);
  ++events_raised_;
}

// A request is an event of the listener, though it has the number of the new id.
std::vector<CmEvent> CmId::TakeBackEvents() {
  if (events_raised_ == 0) return {};
  std::vector<CmEvent> unread = events_->TakeBack([this](const CmEvent& event) {
    return event.event == CmEventType::kConnectRequest ? event.uid == uid : event.id == number_;
  });
  events_raised_ -= unread.size();
  return unread;
}

uint32_t CmId::MoveTo(CmEvents& events) {
  const std::vector<CmEvent> unread = TakeBackEvents();
  events_ = &events;
  for (const CmEvent& event : unread) {
    if (event.event == CmEventType::kConnectRequest) host_.At(event.id).events_ = &events;
    Push(event);
  }
  return events_raised_ - static_cast<uint32_t>(unread.size());
}

}  // namespace ibconform::bridge
