// Three protocols carry link addresses inside their packets. Those have 6 bytes on the host's side
// and 20 on the wire, so their frames are rewritten on the way. Each result is an Ethernet frame.
#pragma once

#include "reference/ipoib/frames/ip.h"

namespace ib::ipoib {

// Pairs the two kinds of address.
class AddressBook {
 public:
  virtual ~AddressBook() = default;

  virtual LinkAddress own_address() const = 0;
  virtual Mac own_mac() const = 0;
  // Makes up an Ethernet address, if this one has none yet.
  virtual Mac Learn(const LinkAddress& address) = 0;
  virtual std::optional<LinkAddress> LookUp(Mac mac) const = 0;
};

// How ARP and DHCP number the kinds of address.
enum class Hardware : uint8_t { kEthernet = 1, kInfiniband = 32 };

enum class Content : uint8_t { kArp, kDiscovery, kDhcp, kOther };
Content ContentOf(const Frame& frame);

struct Translated {
  Bytes frame;
  std::optional<LinkAddress> sender{};  // If the packet names it.
};

// Each gives nothing for a packet that is malformed, or has a wrong checksum.

// ARP and RARP (RFC 4391, 9.2).
std::optional<Bytes> ArpForWire(const Frame& frame, const AddressBook& book);
std::optional<Translated> ArpForHost(const Frame& frame, AddressBook& book);

// IPv6 neighbour discovery (RFC 4391, 9.3).
std::optional<Bytes> DiscoveryForWire(const Frame& frame, const AddressBook& book);
std::optional<Translated> DiscoveryForHost(const Frame& frame, AddressBook& book);

// DHCP (RFC 4390), whether the host is the client or the server.
std::optional<Bytes> DhcpForWire(const Frame& frame, const AddressBook& book, PKey partition);
std::optional<Translated> DhcpForHost(const Frame& frame, const AddressBook& book, PKey partition);

}  // namespace ib::ipoib
