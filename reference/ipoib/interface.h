// An IPoIB interface (RFC 4391 and RFC 4755) that its host sees as Ethernet. Start reading here.
//
// It does no I/O and owns no clock. It asks for what it needs through Services, and is told what
// came of that, and the time, through the functions below. NextDeadline may change with any of
// them.
//
//   down -- SetUp, with the port Active and in the partition --> joining
//   joining -- the SA's answer --> carrier
//   carrier -- the port goes down, or gets a new LID or new keys --> joining, once it is usable
//   any -- SetUp(false) --> down
//
// Invariant: frames pass, either way, only while it has a carrier.
#pragma once

#include "reference/ipoib/groups.h"
#include "reference/ipoib/receiver.h"
#include "reference/ipoib/unicast.h"

namespace ib::ipoib {

struct Config {
  static constexpr size_t kLeastMtu = 1280;
  static constexpr size_t kLargestMtu = 65520;  // Linux's: 64 KiB, less 16 for a padded header.

  // An interface lives in one partition, as a VLAN interface does in its VLAN [ipoib.partition].
  PKey partition = kDefaultPKey;
  // Link-local, unless the administrator has made a wider link [ipoib.link-local-scope].
  uint8_t scope = wire::kLinkLocalScope;  // Of the broadcast group.
  bool connected_mode = false;
  size_t mtu = kLargestMtu;  // In connected mode. Otherwise the broadcast group decides it.
};

enum class PortEvent : uint8_t { kActive, kDown, kNewLid, kNewPKeys, kNewSm, kReregister };

class Interface {
 public:
  // It starts down. Throws std::runtime_error for a bad `config`, or if the device has no room.
  Interface(Services& services, Host& host, const Config& config);

  // --- From the host ---

  Mac mac() const { return neighbours_.own_mac(); }
  bool has_carrier() const { return link_.is_up(); }
  size_t mtu() const;
  const Config& config() const { return config_; }

  void SetUp(bool up, Instant now);
  // All IP groups that the host listens to. Their Ethernet addresses would not tell their MGIDs.
  void Listen(std::set<IpAddress> groups) { groups_.Listen(std::move(groups)); }
  // False if the queue is stopped. Otherwise the frame is released once, sent or not. Unless `mss`
  // is zero, it is TCP, and leaves in segments with so much payload.
  [[nodiscard]] bool Send(FrameId id, Frame frame, uint16_t mss, Instant now);

  // --- From below ---

  void OnPortEvent(PortEvent event, Instant now);
  void OnSent(uint64_t id, Qpn qp, bool ok);
  void OnReceived(const Arrival& arrival, Instant now);
  void OnJoinAnswer(SaRequest request, const JoinAnswer& answer, Instant now);
  void OnPathAnswer(SaRequest request, const PathAnswer& answer, Instant now);
  void OnSubscribeAnswer(SaRequest request, bool ok, Instant now);
  void OnNotice(const wire::Notice& notice);
  void OnCmEvent(const cm::Event& event, Instant now);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const;

 private:
  // Outlives all that uses it.
  struct DatagramQp {
    explicit DatagramQp(Services& its_services);
    ~DatagramQp() { services.DestroyQp(number); }

    Services& services;
    Qpn number;
  };

  void FollowPort(Instant now);
  void DropTraffic();

  // In datapath.cpp.
  std::optional<Frame> ForWire(Frame frame) const;
  void Dispatch(Outgoing outgoing, Instant now);
  void Deliver(const Arrival& arrival, const Incoming& incoming, Instant now);
  std::optional<Mac> SourceOf(const Arrival& arrival, const Incoming& incoming, Instant now);
  std::optional<Translated> ForHost(const Frame& frame, Content content);

  Services& services_;
  Host& host_;
  Config config_;
  bool up_ = false;
  DatagramQp qp_{services_};
  Neighbours neighbours_;
  Receiver receiver_{services_, qp_.number, config_.connected_mode};
  Transmitter transmitter_{services_, host_};
  Link link_{services_, host_, qp_.number, config_.partition, config_.scope};
  Groups groups_{services_, host_, link_, transmitter_};
  Connections connections_;
  Unicast unicast_{services_, link_, neighbours_, connections_, transmitter_};
};

}  // namespace ib::ipoib
