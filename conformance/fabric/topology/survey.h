// What the lines of a topology file say, in any format, and the checks that it all fits together.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "conformance/fabric/topology.h"

namespace ibconform::fabric {

// Above the 49,151 LIDs of a subnet.
inline constexpr size_t kMostNodes = 65536;
inline constexpr unsigned kMostPorts = 254;

struct Place {
  uint32_t file = 0;
  uint32_t line = 0;
};

// Methods throw LineError for a contradiction that the current line brings in.
class Survey {
 public:
  // Returns the number that a Place has for this file.
  uint32_t AddFile(std::string name);
  void MoveTo(Place place) { here_ = place; }
  std::string Name(Place place) const;
  void Warn(std::string_view message) { Warn(here_, message); }
  void AddCommand(std::string_view command) { result_.commands.emplace_back(command); }
  bool empty() const { return nodes_.empty(); }

  // A node may be mentioned before it is described.
  NodeIndex Mention(std::string_view id);
  // What `plan` leaves zero is made up later. A port count of zero grows with the ports in use.
  NodeIndex Describe(const NodePlan& plan);
  const NodePlan* Find(std::string_view id) const;
  const NodePlan& plan(NodeIndex node) const { return nodes_[node].plan; }

  // On a switch these are about port 0, whichever port is given.
  void SetGuid(PortRef port, Guid guid);
  void SetLid(PortRef port, uint64_t lid, uint64_t lmc);
  void AddPort(PortRef port) { Cable(port); }
  void AddLink(PortRef from, PortRef to, std::optional<spec::LinkRate> rate);

  // Throws std::runtime_error, naming the file and the line.
  Topology Finish(bool links_are_listed_twice) &&;

 private:
  struct End {
    std::optional<PortRef> peer;
    std::optional<spec::LinkRate> rate;
    Place place;
    bool listed = false;  // By a line of its own, and not only by its peer's.
  };
  struct Entry {
    NodePlan plan;
    Place place;
    bool described = false;
    std::vector<End> ends;  // From port 1.
  };

  void Warn(Place place, std::string_view message);
  [[noreturn]] void Refuse(Place place, std::string_view message) const;
  std::string Name(PortRef port) const;
  End& Cable(PortRef port);
  void Join(PortRef port, PortRef peer, std::optional<spec::LinkRate> rate);
  PortPlan& Addresses(PortRef port);

  void SettlePorts(Entry& entry);
  void SettleGuids();
  void SettleLids();
  void SettleLinks(bool listed_twice);

  std::vector<std::string> files_;
  Place here_;
  std::vector<Entry> nodes_;
  std::vector<NodeIndex> order_;  // In which the nodes were described.
  std::unordered_map<std::string, NodeIndex> by_id_;
  Topology result_;
};

}  // namespace ibconform::fabric
