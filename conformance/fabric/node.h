// The true state of nodes and ports. Tests take their expected values from here.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "conformance/fabric/topology.h"
#include "conformance/spec/layouts/node.h"
#include "conformance/spec/layouts/port_info.h"
#include "conformance/spec/packet.h"

namespace ibconform::fabric {

class Node;
struct NodeHardware;
struct PortHardware;

// What a port counts, in the order of PortCounters. Data is counted in words of four bytes.
enum class Counter : uint8_t {
  kSymbolErrors,
  kLinkErrorRecoveries,
  kLinkDowned,
  kRcvErrors,
  kRcvRemotePhysicalErrors,
  kRcvSwitchRelayErrors,
  kXmitDiscards,
  kXmitConstraintErrors,
  kRcvConstraintErrors,
  kLocalLinkIntegrityErrors,
  kExcessiveBufferOverruns,
  kVl15Dropped,
  kXmitData,
  kRcvData,
  kXmitPackets,
  kRcvPackets,
  kXmitWait,
  kQp1Dropped,
  kUnicastXmitPackets,
  kUnicastRcvPackets,
  kMulticastXmitPackets,
  kMulticastRcvPackets,
};
inline constexpr size_t kCounterCount = static_cast<size_t>(Counter::kMulticastRcvPackets) + 1;

// The software behind an end port.
class Receiver {
 public:
  virtual ~Receiver() = default;
  // The packet has passed the port's checks. On a switch, `arrival_port` is where it came in.
  virtual void OnPacket(const spec::Packet& packet, uint8_t arrival_port) = 0;
  // An SM or the link has changed the port's PortInfo, P_Keys or GUIDs.
  virtual void OnPortChange() {}
  // An SM has set ClientReregister.
  virtual void OnClientReregister() {}
  // The port's SMA is about to send a trap. True if the receiver sends it instead.
  virtual bool TakesOwnTrap(const spec::Packet& /*trap*/) { return false; }
};

class Port {
 public:
  Node& node() const { return *node_; }
  uint8_t number() const { return number_; }
  // The other end of the cable, while it is plugged in.
  Port* peer() const { return peer_; }
  // Whether it has a LID and a GUID of its own: any port but a switch's external ones.
  bool is_end_port() const;
  // The port itself, or port 0 of its switch. Addresses below are those of this port.
  Port& end_port() const;
  // Of the ports of this adapter that share its GUID, the first. Any other port gives itself.
  Port& first_plane() const;
  std::string Name() const;  // Such as `"leaf0" port 3`.

  Guid guid() const;
  Gid gid() const;
  Lid lid() const;
  uint8_t lmc() const;
  bool Owns(Lid lid) const;
  spec::PortState state() const;
  spec::LinkRate rate() const;  // The active width and speed.

  // PortInfo as the SMA holds it, M_Key included.
  spec::Record info() const { return {spec::port_info::kLayout, info_}; }
  [[gnu::always_inline]] uint64_t Get(const spec::Field& field) const {
    return spec::Read(info_, field);
  }
  // Changes PortInfo with no checks and no effects, to stand for another make of device.
  template <class Value>
  void Set(const spec::Field& field, Value value) {
    spec::Write(info_, field, value);
    if (field.bit == spec::port_info::kLid.bit || field.bit == spec::port_info::kLmc.bit) Index();
  }

  // Table entries. Those past the table's capacity read as zero.
  PKey pkey(unsigned index) const;
  unsigned pkey_capacity() const;
  // Whether a packet with this key would be let in.
  bool Admits(PKey key) const;
  Guid guid(unsigned index) const;
  // Changes the P_Key table as Set does PortInfo, to stand for what an earlier SM left.
  void SetPKey(unsigned index, PKey key);

  // The VL on which a packet leaves by this port. On a switch, it came in by `input_port`.
  uint8_t VlOf(uint8_t sl, uint8_t input_port = 0) const;
  unsigned operational_vls() const;  // How many data VLs are in use.
  // Whether the end port's CapabilityMask has all these bits.
  bool Can(uint32_t capabilities) const;

  // What the host's programs may do with the port. A multi-plane port and a virtual function may
  // have no QP0, and a virtual function may need a GRH in each address.
  bool has_smi() const;
  bool needs_grh() const;

  uint64_t counter(Counter counter) const;
  void SetCounter(Counter counter, uint64_t value);

  PortHardware& hardware() const { return *hardware_; }  // For the fabric's own parts.

 private:
  friend class Links;
  friend class Node;

  void Index();

  Node* node_ = nullptr;
  Port* peer_ = nullptr;
  PortHardware* hardware_ = nullptr;
  uint8_t number_ = 0;
  std::array<uint8_t, spec::port_info::kLayout.bytes> info_{};
};

class LidIndex;

class Node {
 public:
  Node(NodeIndex index, const NodePlan& plan, LidIndex& lids);
  ~Node();

  NodeIndex index() const;
  spec::NodeType type() const;
  bool is_switch() const { return type() == spec::NodeType::kSwitch; }
  bool is_aggregation_node() const;
  const std::string& id() const;
  const std::string& description() const;
  Guid guid() const;

  uint8_t port_count() const;
  // Ports count from 1, and a switch has a port 0 too.
  Port& port(unsigned number) const;
  // Port 0 of a switch. Of any other node, the first port with a cable, or else port 1.
  Port& first_end_port() const;

  // NodeInfo as it reads through this port.
  spec::Record InfoAt(const Port& port) const;
  spec::Record switch_info() const;
  // Changes SwitchInfo as Port::Set does.
  void SetSwitchInfo(const spec::Field& field, uint64_t value);
  // Of each end port. It is for a node that nobody has looked at yet.
  void SetPKeyCapacity(uint16_t capacity);

  // Any SMA attribute as a Get through `port` would give it, but with no M_Key check and no
  // effects. Nothing if the SMA would answer with an error.
  std::optional<spec::Record> Attribute(const Port& port, const spec::Layout& layout,
                                        uint32_t modifier = 0) const;

  // Where a switch sends a unicast LID, if anywhere.
  std::optional<uint8_t> RouteOf(Lid lid) const;
  std::vector<uint8_t> MulticastPortsOf(Lid mlid) const;

  NodeHardware& hardware() const { return *hardware_; }  // For the fabric's own parts.

 private:
  std::unique_ptr<NodeHardware> hardware_;
};

}  // namespace ibconform::fabric
