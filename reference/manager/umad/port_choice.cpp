#include "reference/manager/umad/port_choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace ib::manager {
namespace {

constexpr const char* kSimulatedDevice = "ibconform0";

[[noreturn]] void Refuse(std::string_view cause, const std::vector<PortName>& ports) {
  std::vector<std::string> choices;
  choices.reserve(ports.size());
  for (const PortName& port : ports)
    choices.push_back(fmt::format("--device {} --port {}", port.device, port.number));
  throw std::invalid_argument(fmt::format("{}: give {}", cause, fmt::join(choices, ", or ")));
}

}  // namespace

std::vector<PortName> LocalPorts() {
  const std::unique_ptr<umad_device_node, decltype(&umad_free_ca_device_list)> devices(
      umad_get_ca_device_list(), umad_free_ca_device_list);
  std::vector<PortName> ports;
  for (const umad_device_node* node = devices.get(); node; node = node->next) {
    umad_ca_t device{};
    if (umad_get_ca(node->ca_name, &device) < 0) continue;
    for (const umad_port_t* port : device.ports) {
      if (port) ports.push_back({node->ca_name, port->portnum});
    }
    umad_release_ca(&device);
  }
  return ports;
}

PortName ChoosePort(const std::vector<PortName>& ports, const std::string& device,
                    std::optional<int> number) {
  if (ports.empty()) throw std::invalid_argument("this machine has no InfiniBand port");
  const bool is_simulated = std::ranges::all_of(
      ports, [](const PortName& port) { return port.device == kSimulatedDevice; });
  if (is_simulated && (device.empty() || device == kSimulatedDevice))
    return {kSimulatedDevice, number.value_or(0)};
  if (device.empty()) Refuse("an SM takes over the subnet of its port, so name that port", ports);

  std::vector<PortName> meant = ports;
  std::erase_if(meant, [&](const PortName& port) {
    return port.device != device || port.number != number.value_or(port.number);
  });
  if (meant.empty()) Refuse("there is no such port", ports);
  if (meant.size() > 1) Refuse(device + " has several ports", meant);
  return meant.front();
}

}  // namespace ib::manager
