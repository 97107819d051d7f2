#include "hwtests/local_port.h"

#include <endian.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "conformance/spec/codes.h"
#include "hwtests/far_machine.h"

namespace ibconform::hardware {
namespace {

constexpr unsigned kLinkIsUp = 5;

std::vector<std::string> DeviceNames() {
  const std::unique_ptr<umad_device_node, decltype(&umad_free_ca_device_list)> list(
      umad_get_ca_device_list(), umad_free_ca_device_list);
  std::vector<std::string> names;
  for (const umad_device_node* node = list.get(); node; node = node->next)
    names.emplace_back(node->ca_name);
  return names;
}

void RequireDevice(const std::string& device) {
  const std::vector<std::string> names = DeviceNames();
  if (std::ranges::count(names, device) > 0) return;
  throw std::runtime_error(
      fmt::format("there is no device {}; this machine has {}", device,
                  names.empty() ? "no RDMA device" : fmt::format("{}", fmt::join(names, ", "))));
}

bool IsActive(const umad_port_t* port) {
  return port && port->state == static_cast<unsigned>(spec::PortState::kActive);
}

// By default the first that is Active, or else the first.
const umad_port_t& ChoosePort(const umad_ca_t& device, const std::string& text) {
  const std::span ports(device.ports);
  unsigned number = 1;
  if (text.empty()) {
    const auto active = std::ranges::find_if(ports, IsActive);
    if (active != ports.end()) return **active;
  } else if (std::from_chars(&*text.begin(), &*text.end(), number).ptr != &*text.end()) {
    number = 0;
  }
  if (number == 0 || number >= ports.size() || !ports[number])
    throw std::runtime_error(fmt::format("{} has no adapter port {}", device.ca_name, text));
  return *ports[number];
}

LocalPort Describe(const umad_ca_t& device, const umad_port_t& port) {
  return {.device = device.ca_name,
          .number = static_cast<uint8_t>(port.portnum),
          .port_count = static_cast<uint8_t>(device.numports),
          .model = device.ca_type,
          .firmware = device.fw_ver,
          .is_infiniband = std::string_view(port.link_layer) != "Ethernet",
          .node_guid = Guid(be64toh(device.node_guid)),
          .gid = {be64toh(port.gid_prefix), Guid(be64toh(port.port_guid))},
          .lid = Lid(port.base_lid),
          .lmc = static_cast<uint8_t>(port.lmc),
          .sm_lid = Lid(port.sm_lid),
          .sm_sl = static_cast<uint8_t>(port.sm_sl),
          .pkeys = {port.pkeys, port.pkeys + port.pkeys_size}};
}

}  // namespace

std::vector<LocalPort> LocalPort::AllActive() {
  std::vector<LocalPort> ports;
  for (const std::string& name : DeviceNames()) {
    umad_ca_t device{};
    if (umad_get_ca(name.c_str(), &device) < 0) continue;
    for (const umad_port_t* port : device.ports) {
      if (IsActive(port)) ports.push_back(Describe(device, *port));
    }
    umad_release_ca(&device);
  }
  return ports;
}

LocalPort LocalPort::Find(const std::string& name) {
  const size_t colon = name.find(':');
  const std::string device_name = name.substr(0, colon);
  RequireDevice(device_name);
  umad_ca_t device{};
  if (umad_get_ca(device_name.c_str(), &device) < 0)
    throw std::runtime_error("the kernel's description of " + device_name + " cannot be read");
  const std::unique_ptr<umad_ca_t, decltype(&umad_release_ca)> owner(&device, umad_release_ca);

  const umad_port_t& port =
      ChoosePort(device, colon == std::string::npos ? "" : name.substr(colon + 1));
  LocalPort found = Describe(device, port);
  if (IsActive(&port)) return found;
  throw std::runtime_error(found.Name() + (port.phys_state == kLinkIsUp
                                               ? " has a link, but no SM has made it Active"
                                               : " is down"));
}

LocalPort LocalPort::Refreshed() const {
  LocalPort fresh = machine ? machine->Port() : Find(Name());
  if (fresh.gid.guid != gid.guid) throw std::runtime_error(Name() + " is no longer Active");
  fresh.has_smi = has_smi;
  fresh.needs_grh = needs_grh;
  return fresh;
}

std::string LocalPort::Name() const {
  return fmt::format("{}{}:{}", machine ? "the peer's " : "", device, number);
}

bool LocalPort::is_simulated() const { return device == "ibconform0"; }

}  // namespace ibconform::hardware
