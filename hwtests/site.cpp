#include "hwtests/site.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/mc_member.h"
#include "hwtests/recovery.h"

namespace ibconform::hardware {
namespace {

fabric::Port& OwnPortIn(const fabric::Fabric& snapshot, const LocalPort& local) {
  for (fabric::NodeIndex i = 0; i < snapshot.node_count(); ++i) {
    const fabric::Node& node = snapshot.node(i);
    if (node.guid() != local.node_guid || node.is_switch()) continue;
    if (node.port(local.number).guid() != 0) return node.port(local.number);
  }
  throw std::runtime_error(local.Name() + " is not an adapter port on the subnet under test");
}

fabric::Port& NamedIn(const fabric::Fabric& snapshot, const std::string& name) try {
  return snapshot.FindEndPort(name);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("in the lab profile: {}", error.what()));
}

// The survey lists nodes from near to far.
fabric::Port* ChooseRemote(const fabric::Fabric& snapshot, const std::string& name,
                           bool is_switch) {
  if (!name.empty()) {
    fabric::Port& port = NamedIn(snapshot, name);
    if (port.node().is_switch() == is_switch) return &port;
    throw std::runtime_error(
        fmt::format("in the lab profile: {} is no {}", name, is_switch ? "switch" : "host"));
  }
  for (fabric::Port* port : snapshot.EndPorts()) {
    const auto type = is_switch ? spec::NodeType::kSwitch : spec::NodeType::kHost;
    if (port->node().index() != 0 && port->node().type() == type &&
        port->state() == spec::PortState::kActive)
      return port;
  }
  return nullptr;
}

// Tests take it for granted that their hosts can talk to each other.
void AddOtherHosts(const fabric::Fabric& snapshot, Roles& roles) {
  const bool is_full_member = roles.hosts.front()->Admits(Limited(kDefaultPKey));
  for (fabric::Port* port : snapshot.EndPorts()) {
    const bool talks = port->state() == spec::PortState::kActive &&
                       port->Admits(is_full_member ? kDefaultPKey : Limited(kDefaultPKey));
    if (talks && !port->node().is_switch() && port != roles.sm &&
        std::ranges::count(roles.hosts, port) == 0)
      roles.hosts.push_back(port);
  }
}

}  // namespace

Site::Site(const std::string& device, Lab lab, bool allow_changes)
    : lab_(std::move(lab)), allows_changes_(allow_changes) {
  if (allow_changes && lab_.may_change.empty())
    throw std::runtime_error("--allow-changes needs a lab profile that names nodes in may_change");
  if (allow_changes && lab_.m_key != 0)
    throw std::runtime_error(
        "--allow-changes needs a subnet without M_Keys, since tests set their own");
  ports_.push_back(LocalPort::Find(device));
  for (const std::string& peer : lab_.peers) {
    const LocalPort port = LocalPort::Find(peer);
    if (std::ranges::count(ports_, port.Name(), &LocalPort::Name) == 0) ports_.push_back(port);
  }
  LockPorts();
  is_managed() ? SurveySubnet() : SurveyLocalDevices();
}

Site::~Site() {
  if (const std::optional<std::string> trouble = Leave())
    std::fprintf(stderr, "ibconform: %s\n", trouble->c_str());
}

void Site::LockPorts() {
  for (const LocalPort& port : ports_) {
    std::optional<PortLock> lock = PortLock::Take(port, lab_);
    if (!lock) throw std::runtime_error("another run is using " + port.Name());
    locks_.push_back(std::move(*lock));
  }
}

// A killed run may have had peers that this one has not. Those on another subnet are left alone,
// since they would send the lab's M_Key there.
void Site::RecoverFormerPeers() const {
  for (const LocalPort& port : LocalPort::AllActive()) {
    const bool is_on_subnet = std::ranges::any_of(survey_.topology.nodes, [&](const auto& node) {
      return std::ranges::count(node.end_ports, port.gid.guid, &fabric::PortPlan::guid) > 0;
    });
    if (!is_on_subnet || !exists(Journal(port).path())) continue;
    // The ports of this run are locked too, and have had their turn.
    if (const std::optional<PortLock> lock = PortLock::Take(port, lab_)) Recover(port, lab_);
  }
}

void Site::SurveySubnet() {
  std::set<Gid> groups;
  for (const LocalPort& port : ports_) {
    Recover(port, lab_);
    UmadLink link(port, lab_);
    const std::optional<std::vector<spec::Record>> seen = GroupsSeenFrom(link);
    if (!seen) {
      throw std::runtime_error(
          fmt::format("no SM answers {} at LID {:#x}", port.Name(), port.sm_lid.value()));
    }
    for (const spec::Record& group : *seen) groups.insert(group.GetGid(spec::mc_member::kMgid));
  }
  UmadLink link(ports_.front(), lab_);
  survey_ = Survey::Take(link, Survey::Depth::kPortsAndTables);
  if (lab_.sa_key) sa_key_ = stand_ins_.For(spec::sa::kSmKey, *lab_.sa_key);
  stand_ins_.For(spec::smp::kMKey, lab_.m_key);
  for (Survey::Reading& reading : survey_.readings)
    reading.attribute = stand_ins_.Concealed(reading.attribute);
  log_ = UndoLog(std::move(groups));
  RecoverFormerPeers();
}

// Without subnet management, the snapshot has nothing but the devices themselves.
void Site::SurveyLocalDevices() {
  std::vector<fabric::NodePlan>& nodes = survey_.topology.nodes;
  for (const LocalPort& port : ports_) {
    auto node = std::ranges::find(nodes, port.node_guid, &fabric::NodePlan::guid);
    if (node == nodes.end()) {
      node = nodes.insert(node, {.id = port.device,
                                 .description = port.device,
                                 .guid = port.node_guid,
                                 .port_count = port.port_count,
                                 .pkey_capacity = static_cast<uint16_t>(port.pkeys.size()),
                                 .end_ports = std::vector<fabric::PortPlan>(port.port_count)});
    }
    node->end_ports[port.number - 1].guid = port.node_guid;
  }
}

Roles Site::AssignRoles(fabric::Fabric& snapshot) const {
  survey_.Paint(snapshot);
  Roles roles;
  for (const LocalPort& port : ports_) roles.hosts.push_back(&OwnPortIn(snapshot, port));
  roles.sm = is_managed() ? snapshot.PortWithLid(ports_.front().sm_lid) : roles.hosts.front();
  if (!roles.sm)
    throw std::runtime_error(
        "the SM's port does not answer SMPs; if the subnet uses M_Keys, give m_key in a lab "
        "profile");
  roles.remote_host = ChooseRemote(snapshot, lab_.host, /*is_switch=*/false);
  roles.remote_switch = ChooseRemote(snapshot, lab_.switch_node, /*is_switch=*/true);
  AddOtherHosts(snapshot, roles);
  for (const std::string& name : lab_.may_change) {
    const Guid node = NamedIn(snapshot, name).node().guid();
    if (allows_changes_) roles.changeable.insert(node);
  }
  return roles;
}

std::optional<std::string> Site::CleanUp() const noexcept {
  if (!is_managed()) return std::nullopt;
  try {
    const std::vector<std::string> requests = log_.Undo(ports_, lab_);
    if (requests.empty()) return std::nullopt;
    return fmt::format("could not clean up: no answer to {}", fmt::join(requests, ", nor to "));
  } catch (const std::exception& error) {
    return std::string("could not clean up: ") + error.what();
  }
}

std::optional<std::string> Site::Leave() {
  std::optional<std::string> trouble = std::exchange(has_left_, true) ? std::nullopt : CleanUp();
  if (trouble) *trouble += "; the next run tries again";
  return trouble;
}

}  // namespace ibconform::hardware
