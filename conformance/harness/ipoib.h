// The upper side of an IPoIB interface under test. Its lower side is a port of the fabric.
//
// No call waits for the fabric. A test waits for what it expects, and polls the getters after each
// event, so they must be cheap.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "conformance/spec/types.h"

namespace ibconform::harness {

// 4 bytes or 16, as on the wire.
using IpAddress = Bytes;
using MacAddress = std::array<uint8_t, 6>;

enum class IpoibMode : uint8_t { kDatagram, kConnected };

struct IpoibPlan {
  IpoibMode mode = IpoibMode::kDatagram;
  PKey pkey = kDefaultPKey;
  // Of the broadcast group. Zero leaves it to the interface, and not every one can be told.
  uint8_t scope = 0;
  // The largest IP packet, in connected mode. In datagram mode the broadcast group decides it.
  uint32_t mtu = 65520;

  // For an interface with an IpStack. The prefixes are /24 and /64.
  IpAddress ipv4{};
  IpAddress ipv6{};

  // For an interface with an EthernetSide: the device below it. Zero is the device's own figure.
  unsigned gather_limit = 0;  // Segments in one send, the IPoIB header's included.
  unsigned send_queue = 0;    // Sends that may be outstanding on one QP.
  bool offload = false;       // Whether the device segments TCP itself.
};

// A host's own IP layer, which does ARP and neighbour discovery.
class IpStack {
 public:
  virtual ~IpStack() = default;

  // Sends a whole IPv4 or IPv6 packet out of the interface, as a raw socket with the header
  // included would. Its destination is on the link, a multicast group, or a broadcast address.
  virtual void Send(ByteView packet) = 0;
  // Each IP packet that has come up from the interface, oldest first, before any reassembly.
  virtual const std::vector<Bytes>& received() = 0;

  virtual void Join(const IpAddress& group) = 0;
  virtual void Leave(const IpAddress& group) = 0;

  // The link-local IPv6 address that the host made for itself, once it has one.
  virtual std::optional<IpAddress> LinkLocalAddress() { return std::nullopt; }
};

// An Ethernet frame as a host's stack hands it down.
struct OutgoingFrame {
  uint64_t id = 0;  // Comes back when the frame is released.
  // Each lies in a buffer of its own, and may be empty. The frame starts `data_offset` bytes into
  // the first, and goes on to the end of the last.
  std::vector<Bytes> fragments{};
  size_t data_offset = 0;
  // Unless zero, the frame is TCP and goes out in segments with so much payload. That is only for
  // a driver that offers large sends. Its IP length and its checksums are those of the whole frame.
  uint16_t mss = 0;
};

// Whether a driver takes frames with an MSS, in its mode and on its device.
struct LargeSends {
  bool ipv4 = false;
  bool ipv6 = false;
};

// A driver that shows its host an Ethernet interface. The tester plays that host.
class EthernetSide {
 public:
  // These may run inside Send. They do not call back into the driver.
  struct Host {
    std::function<void(ByteView frame)> on_frame;
    // Once for each frame that Send took, also for one that was then refused or dropped.
    std::function<void(uint64_t id)> on_release;
    // Send would take a frame again.
    std::function<void()> on_wake;
  };

  virtual ~EthernetSide() = default;

  // Called once, before time passes.
  virtual void Attach(Host host) = 0;
  virtual MacAddress mac() = 0;
  virtual LargeSends large_sends() = 0;

  // False if the queue is stopped: the frame is then not taken, and a wake follows.
  virtual bool Send(OutgoingFrame frame) = 0;

  // All IP multicast groups that the host listens to. They are not given as Ethernet addresses,
  // which keep only 23 bits of an IPv4 group and 32 of an IPv6 one.
  virtual void SetMulticastFilter(const std::vector<IpAddress>& groups) = 0;
};

// It starts up: it joins the broadcast group as soon as it can.
class IpoibEndpoint {
 public:
  virtual ~IpoibEndpoint() = default;

  // Exactly one of these is not null.
  virtual IpStack* ip() { return nullptr; }
  virtual EthernetSide* ethernet() { return nullptr; }

  // Whether the interface tells its host that the link works.
  virtual bool carrier() = 0;
  // The largest IP packet that it takes from its host.
  virtual uint32_t mtu() = 0;
  // Datagram mode, if the plan asked for connected mode and the implementation has none.
  virtual IpoibMode mode() = 0;

  // As an administrator does. Addresses and groups are as before when it is up again.
  virtual void SetUp(bool up) = 0;
};

}  // namespace ibconform::harness
