#include "conformance/suites/sm/shapes.h"

#include <fmt/format.h>

namespace ibconform::suites {

fabric::Topology Redundant() {
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  const std::array hosts{topology.AddHost("host0"), topology.AddHost("host1"),
                         topology.AddHost("host2"), topology.AddHost("host3")};
  const auto dual = topology.AddHost("dual", 2);
  topology.AddHost("newcomer");
  const auto outpost = topology.AddHost("outpost");
  const std::array spines{topology.AddSwitch("spine0", 4), topology.AddSwitch("spine1", 4)};
  const std::array leaves{topology.AddSwitch("leaf0"), topology.AddSwitch("leaf1"),
                          topology.AddSwitch("leaf2")};
  for (const auto leaf : leaves) {
    for (const auto spine : spines) topology.Connect(leaf, spine);
  }
  for (const auto host : {sm, hosts[0], dual}) topology.Connect(host, leaves[0]);
  for (const auto host : {hosts[1], dual}) topology.Connect(host, leaves[1]);
  for (const auto host : {hosts[2], hosts[3]}) topology.Connect(host, leaves[2]);
  topology.Connect(outpost, topology.AddSwitch("extra", 4));
  return topology;
}

fabric::Topology Chain(unsigned switches) {
  fabric::Topology topology;
  fabric::NodeIndex last = topology.AddHost("sm");
  const auto far = topology.AddHost("far");
  for (unsigned i = 0; i < switches; ++i) {
    const auto next = topology.AddSwitch(fmt::format("switch{}", i), 2);
    topology.Connect(last, next);
    last = next;
  }
  topology.Connect(last, far);
  return topology;
}

fabric::Topology Star(uint8_t ports, const std::vector<uint8_t>& used, LinkRate rate) {
  fabric::Topology topology;
  for (size_t i = 0; i < used.size(); ++i)
    topology.AddHost(i == 0 ? "sm" : fmt::format("host{}", i - 1));
  const auto hub = topology.AddSwitch("switch0", ports);
  for (fabric::NodeIndex i = 0; i < used.size(); ++i)
    topology.Connect(fabric::PortRef{i, 1}, {hub, used[i]}, rate);
  return topology;
}

Port& SwitchPort(const Subnet& subnet, std::string_view description, unsigned number) {
  return subnet.port(description).node().port(number);
}

void Limit(Port& port, const Field& capability, const Field& setting, uint64_t value) {
  port.Set(capability, value);
  port.Set(setting, value);
}

Subnet& StartUneven(Scenario& test, const Field& capability, const Field& setting, uint64_t code,
                    const SmSettings& settings) {
  return test.Start({.topology = Redundant(), .settings = settings, .prepare = [&](Fabric& fabric) {
                       Limit(fabric.FindEndPort("host0"), capability, setting, code);
                       Limit(*fabric.FindEndPort("host1").peer(), capability, setting, code);
                       Limit(fabric.FindEndPort("leaf2").node().port(1), capability, setting, code);
                     }});
}

}  // namespace ibconform::suites
