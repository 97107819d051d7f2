// How an interface comes up and goes down, and which of its parts hears of which event.
#include "reference/ipoib/interface.h"

#include <stdexcept>

#include "reference/access/deadlines.h"

namespace ib::ipoib {
namespace {

Config Checked(const Config& config) {
  if (!IsValid(config.partition)) throw std::runtime_error("the P_Key names no partition");
  if (config.connected_mode && (config.mtu < Config::kLeastMtu || config.mtu > Config::kLargestMtu))
    throw std::runtime_error("the MTU must be from 1,280 to 65,520");
  return config;
}

}  // namespace

Interface::DatagramQp::DatagramQp(Services& its_services) : services(its_services) {
  const std::optional<Qpn> created = services.CreateDatagramQp(Receiver::kDatagramBuffers);
  if (!created) throw std::runtime_error("the device has no QP to spare");
  number = *created;
}

Interface::Interface(Services& services, Host& host, const Config& config)
    : services_(services),
      host_(host),
      config_(Checked(config)),
      // Our address has the port's GID, and flags that tell peers how to call us
      // [ipoib.address-gid] [ipoib.mode-flags].
      neighbours_({config.connected_mode,
                   {qp_.number, services.port().gid},
                   config.connected_mode && services.device().has_uc}),
      connections_(services, link_, transmitter_,
                   config.connected_mode ? std::optional(config.mtu) : std::nullopt) {}

size_t Interface::mtu() const {
  if (config_.connected_mode) return config_.mtu;
  // A datagram is one packet, and every member must be able to take it [ipoib.mtu].
  return IpMtuOf(link_.is_up() ? link_.broadcast().group().mtu : wire::Mtu::k2048);
}

void Interface::SetUp(bool up, Instant now) {
  if (std::exchange(up_, up) == up) return;
  if (up) {
    FollowPort(now);
    return;
  }
  // Peers and the SA hold state for us, and would keep it if they were not told [ipoib.teardown]
  // [ipoib.leaves-when-down].
  DropTraffic();
  groups_.LeaveAll();
  link_.Leave();
}

// A new SM takes over a fabric that works, so traffic goes on while we make ourselves known to it.
// After any other event, our addresses or our keys are no longer what they were [ipoib.rejoins]
// [ipoib.follows-the-key-table].
void Interface::OnPortEvent(PortEvent event, Instant now) {
  if (event == PortEvent::kNewSm || event == PortEvent::kReregister) {
    unicast_.MarkPathsStale();
  } else {
    DropTraffic();
    groups_.Suspend();
    link_.Suspend();
  }
  FollowPort(now);
}

void Interface::FollowPort(Instant now) {
  const PortStatus port = services_.port();
  // Without the partition's key, the port can neither join nor send [ipoib.partition].
  if (!up_ || !port.active || !port.in_partition) return;
  if (port.gid != neighbours_.own_address().endpoint.gid) {  // Memberships are under the old one.
    groups_.LeaveAll();
    link_.Leave();
    DropTraffic();
    neighbours_.SetOwnGid(port.gid);
  }
  link_.Register(now);
}

// What waits would otherwise be held for an answer that may never come
// [ipoib.waiting-frames-flushed].
void Interface::DropTraffic() {
  unicast_.ForgetPaths();
  connections_.CloseAll();
  transmitter_.Forget(qp_.number);
}

void Interface::OnJoinAnswer(SaRequest request, const JoinAnswer& answer, Instant now) {
  const bool was_up = link_.is_up();
  link_.OnJoinAnswer(request, answer, now);
  if (link_.is_up() && link_.broadcast().request() == request) groups_.OnLinkUp();
  if (was_up && !link_.is_up()) DropTraffic();
  groups_.OnJoinAnswer(request, answer, now);
}

void Interface::OnPathAnswer(SaRequest request, const PathAnswer& answer, Instant now) {
  unicast_.OnPathAnswer(request, answer, now);
}

void Interface::OnSubscribeAnswer(SaRequest request, bool ok, Instant now) {
  link_.OnSubscribeAnswer(request, ok, now);
}

void Interface::OnNotice(const wire::Notice& notice) {
  const Gid mgid = wire::Decode<wire::Trap64Details>(notice.data_details).gid;
  link_.OnGroupTrap(mgid);
  groups_.OnGroupTrap(notice.trap, mgid);
}

void Interface::OnCmEvent(const cm::Event& event, Instant now) {
  const std::optional<Endpoint> peer = connections_.OnEvent(event, now);
  if (!peer) return;
  // A caller has that mode, whether or not we have seen its address.
  if (const auto* request = std::get_if<wire::Req>(&event.message)) {
    LinkAddress address = neighbours_.LookUp(neighbours_.MacOf(*peer)).value();
    (request->transport == wire::TransportServiceType::kRc ? address.takes_rc : address.takes_uc) =
        true;
    neighbours_.Learn(address);
  }
  unicast_.OnConnectionChange(*peer, now);
}

void Interface::OnTimer(Instant now) {
  link_.OnTimer(now);
  groups_.OnTimer(now);
  connections_.OnTimer(now);
}

std::optional<Instant> Interface::NextDeadline() const {
  return access::Earlier(link_.NextDeadline(),
                         access::Earlier(groups_.NextDeadline(), connections_.NextDeadline()));
}

}  // namespace ib::ipoib
