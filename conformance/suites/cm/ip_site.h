// A program on a host whose IPoIB is under test too, and peers that a test speaks for.
#pragma once

#include "conformance/rigs/ipoib/link.h"
#include "conformance/suites/cm/program.h"

namespace ibconform::suites {

using ipoib::Family;

inline constexpr std::array kFamilies{Family::kIpv4, Family::kIpv6};
inline constexpr uint16_t kServerPort = 7471;
inline constexpr uint16_t kCallersPort = 0xC123;
inline constexpr uint32_t kUdpQKey = 0x0123'4567;

inline Needs IpCmNeeds() { return ipoib::IpoibNeeds(Role::kCm); }

Gid Mapped(const IpAddress& address);
inline Gid MappedIp(const std::string& text) { return Mapped(ipoib::Ip(text)); }
inline uint64_t ServiceOf(PortSpace space, uint16_t port) {
  return uint64_t{static_cast<uint16_t>(space)} << 16 | port;
}
// What stands before the user's private data.
Bytes IpHeaderOf(const Endpoint& caller, const Gid& called);

// The CM of an IPoIB peer. It sends only what it is told to.
class IpPeer {
 public:
  IpPeer(ipoib::Peer& peer, const Port& tested, PKey pkey);

  Gid ip(Family family) const { return Mapped(peer.ip(family)); }
  // A REQ or a SIDR_REQ with new numbers, from kCallersPort.
  Record Request(const Layout& layout, PortSpace space, const Endpoint& to, ByteView data = {});
  // A message of the exchange that the last one to come belongs to.
  Record Answer(const Layout& layout) const;
  void Send(const Record& message, uint32_t modifier = 0);
  // The next message of this kind. Without one the test ends.
  Record Await(const Check& check, const Layout& layout);

  ipoib::Peer& peer;
  const Arrival* last = nullptr;

 private:
  Qpn qp() const { return Qpn(own_id_ & 0xFF'FFFF); }

  const Port& tested_;
  PKey pkey_;
  uint32_t own_id_ = 0x7E57'0000;  // Of the latest exchange.
  uint64_t tid_ = 0;
  size_t next_ = 0;  // In the host's inbox.
};

class IpSite {
 private:
  std::unique_ptr<CmUser> user_;

 public:
  explicit IpSite(Scenario& test, ipoib::LinkPlan plan = {});

  Endpoint own(Family family, uint16_t port = 0) const { return {Mapped(link.ip(family)), port}; }
  // Until the test ends, `meddle` sees each SA MAD of this attribute to or from the host.
  void Intercept(const Layout& attribute,
                 std::function<fabric::Disposition(std::span<uint8_t> mad)> meddle);

  ipoib::Link link;
  Program program;
  rdma::Channel& cm = program.cm;
  IpPeer peer;
};

inline bool IsAnswer(ByteView mad) { return Read(mad, mad::kMethod) & 0x80; }

}  // namespace ibconform::suites
