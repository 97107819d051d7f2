#include "conformance/model/multicast_trees.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "conformance/spec/requirements/multicast_trees.h"

namespace ibconform::model {
namespace {

// How many copies of a packet from `source` reach each host. A loop shows as "a loop".
std::map<std::string, unsigned> Flood(const Port& source, Lid mlid) {
  const Spread spread = SpreadOf(source, mlid);
  std::map<std::string, unsigned> copies;
  for (const Port* host : spread.hosts) ++copies[host->node().description()];
  if (spread.loops) copies["a loop"] = 1;
  return copies;
}

}  // namespace

Spread SpreadOf(const Port& source, Lid mlid) {
  Spread spread;
  std::set<const Port*> entered;
  for (std::vector<const Port*> exits{&source}; !exits.empty();) {
    const Port* entry =
        exits.back()->state() == PortState::kActive ? exits.back()->peer() : nullptr;
    exits.pop_back();
    if (!entry) continue;
    const Node& node = entry->node();
    if (!node.is_switch()) {
      spread.hosts.push_back(entry);
    } else if (!entered.insert(entry).second) {
      spread.loops = true;
    } else {
      spread.switches.push_back(&node);
      for (const uint8_t number : node.MulticastPortsOf(mlid)) {
        if (number != 0 && number != entry->number() && number <= node.port_count())
          exits.push_back(&node.port(number));
      }
    }
  }
  return spread;
}

bool TreeLoops(const Port& source, Lid mlid) { return SpreadOf(source, mlid).loops; }

void AuditTree(Lid mlid, const std::vector<const Port*>& members, Flaws& flaws) {
  for (const Port* sender : members) {
    std::map<std::string, unsigned> wanted;
    for (const Port* member : members) {
      if (member != sender) wanted[member->node().description()] = 1;
    }
    const auto copies = Flood(*sender, mlid);
    if (copies == wanted) continue;
    flaws.push_back(
        {{req::kTreeSpansMembers, "a packet reaches each other member once, and nobody else"},
         fmt::format("from {} it reaches {}", sender->node().description(), copies)});
  }
}

}  // namespace ibconform::model
