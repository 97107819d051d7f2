#include "conformance/model/managed_subnet.h"

#include <set>

namespace ibconform::model {

ManagedSubnet::ManagedSubnet(const Port& sm) : master(sm), end_ports{&sm} {
  std::set<const Port*> seen{&sm};
  for (size_t next = 0; next < end_ports.size(); ++next) {
    const Port& here = *end_ports[next];
    const Node& node = here.node();
    if (node.is_switch()) switches.push_back(&node);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const Port& port = node.port(number);
      if ((!node.is_switch() && &port != &here) || !port.peer() || port.state() == PortState::kDown)
        continue;
      linked_ports.push_back(&port);
      if (seen.insert(&port.peer()->end_port()).second)
        end_ports.push_back(&port.peer()->end_port());
    }
  }
}

std::vector<const Port*> HostsIn(const ManagedSubnet& managed) {
  std::vector<const Port*> hosts = managed.end_ports;
  std::erase_if(hosts, [](const Port* port) { return port->node().is_switch(); });
  return hosts;
}

}  // namespace ibconform::model
