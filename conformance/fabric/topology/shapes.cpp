// Topologies that need no file. Node 0 of each is a host.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "conformance/fabric/topology/formats.h"

namespace ibconform::fabric {
namespace {

using Sizes = std::span<const unsigned>;

PortRef At(NodeIndex node, unsigned port) { return {node, static_cast<uint8_t>(port)}; }

// Starts with the hosts, having checked that they and the switches are within the limit.
Topology WithHosts(uint64_t hosts, uint64_t switches) {
  if (hosts + switches > kMostNodes) {
    throw LineError(
        fmt::format("that makes {} nodes; the limit is {}", hosts + switches, kMostNodes));
  }
  Topology topology;
  topology.nodes.reserve(hosts + switches);
  for (unsigned i = 0; i < hosts; ++i) topology.AddHost(fmt::format("host{}", i));
  return topology;
}

std::vector<NodeIndex> AddSwitches(Topology& topology, std::string_view name, unsigned count,
                                   unsigned ports) {
  std::vector<NodeIndex> added(count);
  for (unsigned i = 0; i < count; ++i) {
    added[i] = topology.AddSwitch(fmt::format("{}{}", name, i), static_cast<uint8_t>(ports));
  }
  return added;
}

// Adds leaves with hosts on their lower ports, and spines above them. Returns the spines.
std::vector<NodeIndex> AddPod(Topology& tree, const std::string& prefix, unsigned radix,
                              unsigned leaf_count, NodeIndex first_host) {
  const unsigned half = radix / 2;
  std::vector<NodeIndex> spines = AddSwitches(tree, prefix + "spine", half, radix);
  const std::vector<NodeIndex> leaves = AddSwitches(tree, prefix + "leaf", leaf_count, radix);
  for (unsigned leaf = 0; leaf < leaf_count; ++leaf) {
    for (unsigned i = 0; i < half; ++i) {
      tree.Connect(At(leaves[leaf], i + 1), At(first_host + leaf * half + i, 1));
      tree.Connect(At(leaves[leaf], half + i + 1), At(spines[i], leaf + 1));
    }
  }
  return spines;
}

Topology FatTree(Sizes sizes) {
  if (sizes.size() != 2 || sizes[0] % 2 || sizes[0] > kMostPorts || sizes[1] < 2 || sizes[1] > 3) {
    throw LineError("use fat-tree:RADIX,LEVELS with an even radix up to 254, and 2 or 3 levels");
  }
  const unsigned radix = sizes[0];
  const unsigned half = radix / 2;
  if (sizes[1] == 2) {
    Topology tree = WithHosts(radix * half, radix + half);
    AddPod(tree, "", radix, radix, 0);
    return tree;
  }
  Topology tree = WithHosts(radix * half * half, radix * radix + half * half);
  const std::vector<NodeIndex> cores = AddSwitches(tree, "core", half * half, radix);
  for (unsigned pod = 0; pod < radix; ++pod) {
    const auto spines = AddPod(tree, fmt::format("pod{}-", pod), radix, half, pod * half * half);
    for (unsigned core = 0; core < cores.size(); ++core) {
      tree.Connect(At(spines[core / half], half + core % half + 1), At(cores[core], pod + 1));
    }
  }
  return tree;
}

// Each switch has a host on port 1, and two ports for each dimension.
Topology Torus(Sizes sizes) {
  if (sizes.size() > 3 || std::ranges::min(sizes) < 2) {
    throw LineError("use torus:X,Y or torus:X,Y,Z with sizes of at least 2");
  }
  uint64_t count = 1;
  for (const unsigned size : sizes) count *= size;
  Topology torus = WithHosts(count, count);
  const std::vector<NodeIndex> switches = AddSwitches(torus, "switch", count, 8);
  for (unsigned i = 0; i < count; ++i) {
    torus.Connect(At(switches[i], 1), At(i, 1));
    unsigned stride = 1;
    unsigned port = 2;
    for (const unsigned size : sizes) {
      const bool wraps = i / stride % size == size - 1;
      const unsigned next = wraps ? i - (size - 1) * stride : i + stride;
      torus.Connect(At(switches[i], port), At(switches[next], port + 1));
      stride *= size;
      port += 2;
    }
  }
  return torus;
}

Topology Ring(Sizes sizes) {
  if (sizes.size() != 1 || sizes[0] < 2) throw LineError("use ring:SWITCHES with at least 2");
  return Torus(sizes);
}

Topology Star(Sizes sizes) {
  if (sizes.size() != 1 || sizes[0] > kMostPorts)
    throw LineError("use star:HOSTS with at most 254");
  Topology star = WithHosts(sizes[0], 1);
  const NodeIndex hub = AddSwitches(star, "switch", 1, std::max(sizes[0], 8U)).front();
  for (unsigned i = 0; i < sizes[0]; ++i) star.Connect(At(hub, i + 1), At(i, 1));
  return star;
}

std::vector<unsigned> SizesIn(Scanner text) {
  std::vector<unsigned> sizes;
  do {
    sizes.push_back(static_cast<unsigned>(text.Decimal("a size", kMostNodes)));
    if (sizes.back() == 0) throw LineError("a size cannot be 0");
  } while (text.Take(",") || text.Take("x"));
  if (!text.AtEnd()) text.Fail("a comma");
  return sizes;
}

}  // namespace

std::optional<Topology> BuildShape(std::string_view text) {
  Scanner rest(text);
  try {
    if (rest.Take("fat-tree:")) return FatTree(SizesIn(rest));
    if (rest.Take("torus:")) return Torus(SizesIn(rest));
    if (rest.Take("ring:")) return Ring(SizesIn(rest));
    if (rest.Take("star:")) return Star(SizesIn(rest));
  } catch (const LineError& error) {
    throw std::runtime_error(fmt::format("{}: {}", text, error.what()));
  }
  return std::nullopt;
}

}  // namespace ibconform::fabric
