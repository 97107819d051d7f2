// A network interface, with raw sockets on it.
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <string>

#include "conformance/agent/server/session.h"
#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

constexpr int kSocketBuffer = 32 << 20;
constexpr uint16_t kDiscardPort = 9;
constexpr unsigned kLowerUp = 1U << 16;  // IFF_LOWER_UP, which glibc lacks.

template <class Value>
void SetOption(const Descriptor& socket, int level, int name, const Value& value) {
  OrThrow(setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

template <class Address>
void Bind(const Descriptor& socket, const Address& address) {
  OrThrow(bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
}

Descriptor Socket(int family, int type, int protocol) {
  Descriptor made(OrThrow(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol), "socket"));
  SetOption(made, SOL_SOCKET, SO_SNDBUFFORCE, kSocketBuffer);
  SetOption(made, SOL_SOCKET, SO_RCVBUFFORCE, kSocketBuffer);
  return made;
}

sockaddr_storage AddressOf(ByteView ip) {
  if (ip.size() != 4 && ip.size() != 16) throw ProtocolError("that is no IP address");
  sockaddr_storage address{.ss_family =
                               static_cast<sa_family_t>(ip.size() == 4 ? AF_INET : AF_INET6)};
  const size_t offset =
      ip.size() == 4 ? offsetof(sockaddr_in, sin_addr) : offsetof(sockaddr_in6, sin6_addr);
  std::ranges::copy(ip, reinterpret_cast<uint8_t*>(&address) + offset);
  return address;
}

class Interface : public Session {
 public:
  Interface(const Message& request, Outlet outlet)
      : outlet_(outlet), name_(WordsIn(request.body).at(0)), index_(if_nametoindex(name_.c_str())) {
    Bind(changes_,
         sockaddr_nl{.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK | RTMGRP_IPV6_IFADDR});
    Bind(tap_, sockaddr_ll{.sll_family = AF_PACKET,
                           .sll_protocol = htons(ETH_P_ALL),
                           .sll_ifindex = static_cast<int>(index_)});
    SetOption(tap_, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1);
    // So that the tester's datagrams get no ICMP error in answer. Each interface has one.
    SetOption(discard_, SOL_SOCKET, SO_REUSEADDR, 1);
    Bind(discard_, sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(kDiscardPort)});
    for (const Descriptor* raw : {&ipv4_, &ipv6_})
      SetOption(*raw, SOL_SOCKET, SO_BINDTOIFINDEX, index_);
    SetOption(ipv4_, SOL_SOCKET, SO_BROADCAST, 1);
    SetOption(ipv4_, IPPROTO_IP, IP_MULTICAST_LOOP, 0);
    SetOption(ipv6_, IPPROTO_IPV6, IPV6_MULTICAST_LOOP, 0);
    TellState();
  }

  // Removing the adapter under an open connection is a race in Linux, and no test's subject.
  ~Interface() override {
    ifreq down{};
    name_.copy(down.ifr_name, IFNAMSIZ - 1);
    ioctl(discard_.get(), SIOCSIFFLAGS, &down);
  }

  Bytes Handle(const Message& request) override {
    if (request.kind == Kind::kPacket) Send(request.body);
    if (request.kind == Kind::kMembership) SetMembership(request.body, request.value);
    if (request.kind == Kind::kLink) SetUp(request.value);
    return {};
  }

  std::vector<pollfd> Awaited() const override {
    return {{changes_.get(), POLLIN}, {tap_.get(), POLLIN}};
  }

  void OnReady(int descriptor) override {
    sockaddr_ll from{};
    socklen_t from_size = sizeof from;
    for (ssize_t size = 0; (size = recvfrom(descriptor, buffer_.data(), buffer_.size(), 0,
                                            reinterpret_cast<sockaddr*>(&from), &from_size)) > 0;
         from_size = sizeof from) {
      const bool is_ip =
          from.sll_protocol == htons(ETH_P_IP) || from.sll_protocol == htons(ETH_P_IPV6);
      if (descriptor == tap_.get() && is_ip)
        outlet_.Tell(Message{.kind = Kind::kPacket}.AddBytes(ByteView(buffer_).first(size)));
    }
    if (descriptor == changes_.get()) TellState();
  }

 private:
  void Send(ByteView packet) const {
    if (packet.size() < 20) return;
    const bool is_ipv6 = packet[0] >> 4 == 6 && packet.size() >= 40;
    const sockaddr_storage to = AddressOf(is_ipv6 ? packet.subspan(24, 16) : packet.subspan(16, 4));
    OrThrow(sendto((is_ipv6 ? ipv6_ : ipv4_).get(), packet.data(), packet.size(), 0,
                   reinterpret_cast<const sockaddr*>(&to), sizeof to),
            "sendto");
  }

  void SetMembership(ByteView group, bool member) const {
    SetOption(discard_, group.size() == 4 ? IPPROTO_IP : IPPROTO_IPV6,
              member ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP, group_req{index_, AddressOf(group)});
  }

  ifreq Control(unsigned long what, ifreq request = {}) const {
    name_.copy(request.ifr_name, IFNAMSIZ - 1);
    OrThrow(ioctl(discard_.get(), what, &request), "ioctl");
    return request;
  }

  void SetUp(bool up) const {
    ifreq request = Control(SIOCGIFFLAGS);
    request.ifr_flags = static_cast<short>((request.ifr_flags & ~IFF_UP) | (up ? IFF_UP : 0));
    Control(SIOCSIFFLAGS, request);
  }

  void TellState() const {
    ifreq request{};
    name_.copy(request.ifr_name, IFNAMSIZ - 1);
    if (ioctl(discard_.get(), SIOCGIFMTU, &request) != 0) return;  // It has been removed.
    LinkState state{.mtu = static_cast<uint32_t>(request.ifr_mtu)};
    ifaddrs* list = nullptr;
    OrThrow(getifaddrs(&list), "getifaddrs");
    for (const ifaddrs* entry = list; entry; entry = entry->ifa_next) {
      if (entry->ifa_name != name_) continue;
      state.carrier = (entry->ifa_flags & kLowerUp) != 0;
      const auto* address = reinterpret_cast<const sockaddr_in6*>(entry->ifa_addr);
      if (address && address->sin6_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr))
        std::ranges::copy(address->sin6_addr.s6_addr, state.link_local.begin());
    }
    freeifaddrs(list);
    outlet_.Tell(Message{.kind = Kind::kLink}.Add(state));
  }

  Outlet outlet_;
  std::string name_;
  uint32_t index_;
  Descriptor changes_ = Socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  Descriptor tap_ = Socket(AF_PACKET, SOCK_DGRAM, 0);
  Descriptor discard_ = Socket(AF_INET6, SOCK_DGRAM, 0);
  Descriptor ipv4_ = Socket(AF_INET, SOCK_RAW, IPPROTO_RAW);
  Descriptor ipv6_ = Socket(AF_INET6, SOCK_RAW, IPPROTO_RAW);
  Bytes buffer_ = Bytes(1U << 17);
};

}  // namespace

std::unique_ptr<Session> OpenInterface(const Message& request, Outlet outlet) {
  return std::make_unique<Interface>(request, outlet);
}

}  // namespace ibconform::agent
