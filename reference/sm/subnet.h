// The SM's record of the subnet. Each heavy sweep makes a new one.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reference/wire/node_info.h"
#include "reference/wire/port_info.h"
#include "reference/wire/tables.h"

namespace ib::sm {

// The port to leave by at each hop from the SM.
using DirectedRoute = std::vector<uint8_t>;

// Multicast forwarding blocks, by their attribute modifier.
using MulticastTable = std::map<uint32_t, wire::MulticastForwardingTable>;

struct Node;

struct LidRange {
  Lid base = kNoLid;
  uint8_t lmc = 0;

  unsigned size() const { return base == kNoLid ? 0 : 1U << lmc; }
};

// The tables that share a link among its VLs.
struct VlTables {
  wire::SlToVlMappingTable sl_to_vl;  // The same for each input port.
  std::map<uint8_t, wire::VlArbitrationTable> arbitration;

  friend bool operator==(const VlTables&, const VlTables&) = default;
};

struct Port {
  Node* node = nullptr;
  uint8_t number = 0;
  Port* peer = nullptr;

  // As last read from the device.
  bool answered = false;
  wire::PortInfo info{};
  std::vector<PKey> pkey_table{};
  std::shared_ptr<const VlTables> lanes{};  // Null unless we have set them.

  // Only an end port has these.
  Guid guid{};
  DirectedRoute route{};
  LidRange lids{};                                  // As planned.
  std::vector<PKey> pkeys{};                        // As planned.
  std::map<uint8_t, wire::GuidInfo> guid_blocks{};  // Those that we have set.
  std::optional<wire::SmInfo> other_sm{};
  bool settled = false;  // We have brought it up, and it has not been down since.

  // Any port but a switch's external ones.
  bool is_end_port() const;
  // Itself, or port 0 of its switch.
  const Port& end_port() const;
  Lid lid() const { return end_port().lids.base; }
  wire::Rate rate() const;
  // Whether it is a member of the key's partition, full or limited.
  bool IsIn(PKey partition) const;
  std::string Name() const;
};

struct Switch {
  wire::SwitchInfo info;
  size_t index = 0;               // In Subnet::switches().
  std::vector<uint8_t> routes{};  // As planned: the output port for each LID, in whole blocks.
  MulticastTable multicast{};     // The blocks that we have set.
  unsigned unconfirmed_sets = 0;  // Until this is zero, the device's tables may differ from ours.
};

// A node's lane tables, as read from it. The keys start with the output port.
struct VlReadings {
  std::map<std::pair<uint8_t, uint8_t>, wire::SlToVlMappingTable> by_input_port;
  std::map<std::pair<uint8_t, uint8_t>, wire::VlArbitrationTable> by_block;
};

struct Node {
  wire::NodeInfo info;
  wire::NodeDescription description{};
  std::vector<Port> ports{};  // By number. Only a switch uses entry 0.
  std::optional<Switch> as_switch{};
  std::unique_ptr<VlReadings> vl_readings{};  // Null until the SA asks for them.

  bool is_switch() const { return info.type == wire::NodeType::kSwitch; }
};

class Subnet {
 public:
  // --- Building it ---

  Node& AddNode(const wire::NodeInfo& info);
  void AddEndPort(Port& port, Guid guid, DirectedRoute route);
  // Forgets whatever has not answered, and lists the rest.
  void FinishDiscovery();
  void SetLids(Port& port, LidRange lids);

  // --- Reading it ---

  // The port that this SM runs on. Null if it has not answered.
  Port* self() const { return self_; }
  // These lists are in order of GUID, so no plan depends on the order in which answers came.
  const std::vector<Port*>& end_ports() const { return end_ports_; }
  const std::vector<Node*>& switches() const { return switches_; }
  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }

  Node* FindNode(Guid guid) const;
  Port* FindPort(Guid guid) const;
  Port* FindPort(Lid lid) const;
  Lid top_lid() const { return static_cast<Lid>(by_lid_.size() - 1); }

 private:
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Port*> end_ports_;
  std::vector<Node*> switches_;
  Port* self_ = nullptr;
  std::unordered_map<Guid, Node*> node_by_guid_;
  std::unordered_map<Guid, Port*> port_by_guid_;
  std::vector<Port*> by_lid_{nullptr};
};

// The first of `ours` that can talk to one of `theirs`.
std::optional<PKey> SharedKey(std::span<const PKey> ours, std::span<const PKey> theirs);

inline bool ShareAPartition(const Port& a, const Port& b) {
  return SharedKey(a.end_port().pkeys, b.end_port().pkeys).has_value();
}

}  // namespace ib::sm
