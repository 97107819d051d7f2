// The RDMA CM: connections, lookups and groups that are named by IP addresses, as librdmacm offers
// them. Enumerators have the values that it gives them.
#pragma once

#include <deque>

#include "conformance/harness/cm_user.h"
#include "conformance/harness/verbs_types.h"

namespace ibconform::rdma {

using Id = uint32_t;
using Membership = uint32_t;

// Bits 16 to 31 of a service id.
enum class PortSpace : uint16_t { kIpoib = 0x0002, kTcp = 0x0106, kUdp = 0x0111 };
enum class Option : uint8_t { kTypeOfService, kReuseAddress, kOneFamily, kAckTimeout };

struct Endpoint {
  Gid ip{};  // An IPv4 address is mapped, as in a GID of RoCE.
  uint16_t port = 0;

  friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

// Enhanced connection establishment: a vendor's options, which the CM only carries.
struct Ece {
  uint32_t vendor = 0;
  uint32_t options = 0;

  friend bool operator==(const Ece&, const Ece&) = default;
};

// What one side tells the other.
struct Offer {
  Qpn qp{};
  Bytes private_data{};
  Ece ece{};
};

enum class News : uint8_t {
  kAddressResolved,
  kAddressError,
  kRouteResolved,
  kRouteError,
  kConnectRequest,
  kConnectResponse,
  kConnectError,
  kUnreachable,
  kRejected,
  kEstablished,
  kDisconnected,
  kDeviceRemoval,
  kJoined,
  kMulticastError,
  kAddressChange,
  kTimeWaitExit,
};

struct Event {
  News news{};
  Id id = 0;     // A new one for a request, and the Membership for news of a group.
  Id owner = 0;  // The listener, or the id that has joined. Otherwise the same as `id`.
  int status = 0;
  Offer offer{};
  // For datagrams, to the peer or the group.
  uint32_t qkey = 0;
  verbs::AddressVector address{};
};

// All that an id tells of itself.
struct Route {
  Endpoint source;
  Endpoint destination;
  Guid ca;
  uint8_t port = 0;
  PKey pkey;
  Gid source_gid;
  Gid destination_gid;
  std::vector<spec::Record> paths;
};

// A call that can be refused returns whether it was taken. The others are preconditions.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual Id Create(PortSpace space) = 0;
  virtual void Destroy(Id id) = 0;
  virtual bool Set(Id id, Option option, uint8_t value) = 0;

  virtual bool Bind(Id id, const Endpoint& own) = 0;
  virtual bool Listen(Id id) = 0;
  virtual bool ResolveAddress(Id id, const Endpoint& peer, Duration timeout) = 0;
  virtual bool ResolveRoute(Id id, Duration timeout) = 0;

  virtual bool Connect(Id id, const Offer& offer) = 0;
  virtual bool Accept(Id id, const Offer& offer) = 0;
  // Of the active side, which has been told of the response.
  virtual bool Establish(Id id) = 0;
  // The QP has received a packet, so the peer must have had the REP.
  virtual bool NotifyOfTraffic(Id id) = 0;

  virtual std::optional<Membership> Join(Id id, const Gid& group_ip, bool only_sends) = 0;
  virtual void Leave(Membership membership) = 0;

  virtual Route RouteOf(Id id) = 0;
  // What takes the id's QP to this state. Nothing if the CM does not tell.
  virtual std::optional<verbs::QpAttributes> AttributesFor(Id id, verbs::QpState state) = 0;

  virtual const std::deque<Event>& events() = 0;
};

// A CmUser that is one has ids for its connections, and the channel has their events too.
class ChannelOwner {
 public:
  virtual ~ChannelOwner() = default;
  virtual Channel& channel() = 0;
};

// Null if the CM's interface is another.
inline Channel* ChannelOf(harness::CmUser& user) {
  auto* const owner = dynamic_cast<ChannelOwner*>(&user);
  return owner ? &owner->channel() : nullptr;
}

}  // namespace ibconform::rdma
