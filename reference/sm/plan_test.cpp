// LIDs and routes are plain functions of a Subnet, so these tests build one by hand.
#include "reference/sm/plan.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "reference/sm/routing.h"

namespace ib::sm {
namespace {

class Drawing {
 public:
  Node& AddSwitch(uint16_t linear_fdb_cap = 0xC000) {
    Node& node = Add(wire::NodeType::kSwitch, 32);
    node.as_switch = Switch{{.linear_fdb_cap = linear_fdb_cap}};
    return node;
  }

  Port& AddHost(Node& leaf, uint16_t preset_lid = 0) {
    Node& host = Add(wire::NodeType::kChannelAdapter, 1);
    host.ports[1].info.lid = Lid{preset_lid};
    Cable(host, leaf);
    return host.ports[1];
  }

  void Cable(Node& a, Node& b) {
    const auto spare = [](Node& node) {
      return std::ranges::find_if(node.ports, [](Port& port) { return port.number && !port.peer; });
    };
    const auto from = spare(a);
    const auto to = spare(b);
    from->answered = to->answered = true;
    from->peer = &*to;
    to->peer = &*from;
  }

  void Finish(const Config& config, LidMemory& memory) {
    subnet.FinishDiscovery();
    Plan(subnet, config, memory);
  }

  Subnet subnet;
  uint64_t next_guid = 1;

 private:
  Node& Add(wire::NodeType type, uint8_t ports) {
    const Guid guid{next_guid++};
    Node& node = subnet.AddNode({.type = type, .num_ports = ports, .node_guid = guid});
    Port& end_port = node.ports[node.is_switch() ? 0 : 1];
    end_port.answered = true;
    subnet.AddEndPort(end_port, guid, {1});
    return node;
  }
};

// The switches that a packet passes. Empty if it does not arrive.
std::vector<const Node*> Follow(const Node* at, const Port& destination) {
  std::vector<const Node*> way;
  while (at->is_switch() && way.size() < 64) {
    way.push_back(at);
    const uint8_t exit = at->as_switch->routes[Raw(destination.lid())];
    if (exit == wire::kNoRoute) return {};
    if (exit == 0) break;
    at = at->ports[exit].peer->node;
  }
  return at == destination.node ? way : std::vector<const Node*>{};
}

TEST(AssignLids, KeepsWhatIsValidAndReplacesTheRest) {
  Drawing drawing;
  Node& leaf = drawing.AddSwitch(64);
  leaf.ports[0].info.lid = Lid{1};
  const Port& valid = drawing.AddHost(leaf, 8);
  const Port& duplicate = drawing.AddHost(leaf, 8);
  const Port& unaligned = drawing.AddHost(leaf, 21);
  const Port& beyond_the_switch = drawing.AddHost(leaf, 64);
  LidMemory memory;
  drawing.Finish({.lmc = 2}, memory);

  EXPECT_EQ(leaf.ports[0].lid(), Lid{1});
  EXPECT_EQ(valid.lid(), Lid{8});
  EXPECT_EQ(duplicate.lid(), Lid{4});
  EXPECT_EQ(unaligned.lid(), Lid{12});
  EXPECT_EQ(beyond_the_switch.lid(), Lid{16});
}

TEST(AssignLids, GivesAnAbsentPortsLidAwayOnlyAsTheLast) {
  Drawing drawing;
  Node& leaf = drawing.AddSwitch(4);
  const Port& first = drawing.AddHost(leaf);
  const Port& second = drawing.AddHost(leaf);
  const Port& third = drawing.AddHost(leaf);
  LidMemory memory{{Guid{99}, {Lid{1}}}};
  drawing.Finish({}, memory);

  EXPECT_EQ(first.lid(), Lid{3});
  EXPECT_EQ(second.lid(), Lid{1});
  EXPECT_EQ(third.lid(), kNoLid);
}

TEST(Route, OnRandomGraphsAllArriveAndUpDownNeverTurnsUp) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Drawing drawing;
    std::vector<Node*> switches{&drawing.AddSwitch()};
    for (int i = 0; i < 11; ++i) {
      Node& node = drawing.AddSwitch();
      for (int cables = 0; cables < 2; ++cables) {
        drawing.Cable(node, *switches[random() % switches.size()]);
      }
      switches.push_back(&node);
      drawing.AddHost(*switches[random() % switches.size()]);
    }
    const Routing engine = seed % 2 ? Routing::kUpDown : Routing::kMinHop;
    LidMemory memory;
    drawing.Finish({.routing = engine}, memory);

    const std::vector<const Node*> order = TopDown(drawing.subnet);
    const auto depth = [&](const Node* node) { return std::ranges::find(order, node); };
    for (const Node* source : switches) {
      for (const Port* destination : drawing.subnet.end_ports()) {
        const std::vector<const Node*> way = Follow(source, *destination);
        ASSERT_FALSE(way.empty()) << "seed " << seed;
        if (engine == Routing::kMinHop) continue;
        const auto top = std::ranges::min_element(way, {}, depth);
        ASSERT_TRUE(std::ranges::is_sorted(way.begin(), top + 1, std::greater(), depth));
        ASSERT_TRUE(std::ranges::is_sorted(top, way.end(), std::less(), depth));
      }
    }
  }
}

TEST(Route, BothEnginesUseEverySpineOfAFatTreeEqually) {
  for (const Routing engine : {Routing::kMinHop, Routing::kUpDown}) {
    Drawing drawing;
    const std::vector spines{&drawing.AddSwitch(), &drawing.AddSwitch(), &drawing.AddSwitch()};
    std::vector<const Port*> hosts;
    for (int i = 0; i < 4; ++i) {
      Node& leaf = drawing.AddSwitch();
      for (Node* spine : spines) drawing.Cable(leaf, *spine);
      for (int host = 0; host < 2; ++host) hosts.push_back(&drawing.AddHost(leaf));
    }
    LidMemory memory;
    drawing.Finish({.routing = engine}, memory);

    std::multiset<const Node*> passed;
    for (const Port* host : hosts) {
      const std::vector<const Node*> way = Follow(hosts.back()->peer->node, *host);
      passed.insert(way.begin(), way.end());
    }
    for (const Node* spine : spines) EXPECT_EQ(passed.count(spine), 2);
  }
}

}  // namespace
}  // namespace ib::sm
