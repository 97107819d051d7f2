// An IPoIB interface that a test speaks for, on the wire. It answers ARP and neighbour discovery.
#pragma once

#include <deque>

#include "conformance/harness/host.h"
#include "conformance/harness/subnet.h"
#include "conformance/rigs/ipoib/connector.h"
#include "conformance/rigs/ipoib/ip.h"

namespace ibconform::suites::ipoib {

// A datagram, or a whole message of a connection.
struct Message {
  spec::Envelope envelope;  // Of its last packet.
  Bytes bytes;              // With the IPoIB header.

  bool is_datagram() const { return envelope.opcode == spec::kUdSendOnly; }
  uint64_t type() const { return bytes.size() < 4 ? 0 : BigAt(bytes, 0, 2); }
  ByteView body() const { return ByteView(bytes).subspan(std::min<size_t>(bytes.size(), 4)); }
  bool Holds(ByteView part) const;
  // Whether it is ARP or neighbour discovery.
  bool Resolves() const;
};

// The IPoIB header, and then the packet.
Bytes Encapsulated(ByteView packet, uint16_t type);
inline Bytes Encapsulated(ByteView packet) { return Encapsulated(packet, EtherTypeOf(packet)); }

// The MGID of an IP group, or of the broadcast address, on the link of this broadcast group.
Gid MgidOf(const IpAddress& group, const spec::Record& broadcast);

// The broadcast group of a like link in another partition.
spec::Record InPartition(const spec::Record& broadcast, PKey pkey);

class Peer : private fabric::Observer {
 public:
  // All peers share `broadcast`, the record of the link's group. `number` ends its IP addresses.
  Peer(harness::Host& own_host, const fabric::Port& tested, spec::Record& broadcast,
       uint8_t number);
  ~Peer() override;

  const IpAddress& ip(Family family) const { return family == Family::kIpv4 ? ipv4_ : ipv6_; }
  spec::Record address() const;

  // These are preconditions. Join creates the group if need be, and returns its record.
  spec::Record Join(const IpAddress& group);
  void Leave(const IpAddress& group);
  // Joins the groups in which ARP and neighbour discovery ask for it.
  void JoinLink();

  spec::Envelope To(Qpn tested_qp) const;
  spec::Envelope ToGroup(const IpAddress& group) const;  // One that it has joined.
  void Send(const spec::Envelope& envelope, ByteView bytes) const;

  spec::Record ArpRequest(const IpAddress& target) const;

  harness::Host& host;
  Qpn qp;
  uint8_t flags = 0;    // The first byte of its address.
  bool answers = true;  // ARP and neighbour discovery.
  std::deque<Message> heard;
  Connector connector;

 private:
  void OnSent(const fabric::Port& /*source*/, const spec::Packet& /*packet*/) override {}
  void OnArrived(const fabric::Port& destination, const spec::Packet& packet) override;
  void Hear(Message message);
  void AnswerArp(const spec::Record& request);
  void AnswerSolicitation(ByteView packet);

  const fabric::Port& tested_;
  spec::Record& broadcast_;
  IpAddress ipv4_;
  IpAddress ipv6_;
  std::map<IpAddress, spec::Record> groups_;
};

}  // namespace ibconform::suites::ipoib
