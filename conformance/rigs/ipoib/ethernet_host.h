// The host above a driver that shows an Ethernet interface: ARP, neighbour discovery and a queue.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "conformance/fabric/scheduler.h"
#include "conformance/rigs/ipoib/ip.h"

namespace ibconform::suites::ipoib {

class EthernetHost : public harness::IpStack {
 public:
  // The driver may outlive it.
  EthernetHost(fabric::Scheduler& scheduler, harness::EthernetSide& driver,
               const harness::IpoibPlan& plan);

  void Send(ByteView packet) override;
  const std::vector<Bytes>& received() override { return packets_; }
  void Join(const IpAddress& group) override;
  void Leave(const IpAddress& group) override;

  // Nothing while the destination's Ethernet address is not known.
  std::optional<Bytes> FrameOf(ByteView packet) const;
  std::optional<Bytes> MacOf(const IpAddress& address) const;
  // Gives the frame its id, and hands it to the driver as soon as that takes it.
  void Offer(harness::OutgoingFrame frame);

  const Bytes& mac() const { return mac_; }
  const std::vector<Bytes>& frames() const { return frames_; }  // All that have come up.
  size_t waiting() const { return queue_.size(); }
  size_t held() const;  // How many frames the driver has taken and not released.
  // The frames that were not released exactly once. Empty if there are none.
  std::string WrongReleases() const;

 private:
  void OnFrame(ByteView frame);
  void OnArp(ByteView arp);
  void OnDiscovery(ByteView packet);
  void Solicit(const IpAddress& address);
  void SendArp(uint16_t operation, ByteView to, ByteView target_mac, const IpAddress& target);
  void Work();

  fabric::Scheduler& scheduler_;
  harness::EthernetSide& driver_;
  Bytes mac_;
  IpAddress ipv4_;
  IpAddress ipv6_;
  std::vector<IpAddress> groups_;
  std::map<IpAddress, Bytes> neighbours_;
  std::map<IpAddress, Instant> last_solicited_;
  std::vector<Bytes> unresolved_;
  std::deque<harness::OutgoingFrame> queue_;
  bool stopped_ = false;
  uint64_t taken_ = 0;                     // Ids count from 1.
  std::map<uint64_t, unsigned> releases_;  // By id.
  std::vector<Bytes> frames_;
  size_t frames_read_ = 0;
  std::vector<Bytes> packets_;
  fabric::Timer worker_;  // The driver's callbacks must not call it back.
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace ibconform::suites::ipoib
