#include "hwtests/site.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/mc_member.h"
#include "hwtests/far_machine.h"
#include "hwtests/first_contact.h"
#include "hwtests/recovery.h"

namespace ibconform::hardware {
namespace {

fabric::Port& OwnPortIn(const fabric::Fabric& snapshot, const LocalPort& local) {
  for (fabric::NodeIndex i = 0; i < snapshot.node_count(); ++i) {
    const fabric::Node& node = snapshot.node(i);
    if (node.guid() != local.node_guid || node.is_switch()) continue;
    if (local.number <= node.port_count() && node.port(local.number).guid() != 0)
      return node.port(local.number);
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
        !port->node().is_aggregation_node() && port->state() == spec::PortState::kActive)
      return port;
  }
  return nullptr;
}

// Tests take it for granted that their hosts can talk to each other.
void AddOtherHosts(const fabric::Fabric& snapshot, Roles& roles) {
  const bool is_full_member = roles.hosts.front()->Admits(Limited(kDefaultPKey));
  for (fabric::Port* port : roles.sample.empty() ? snapshot.EndPorts() : roles.sample) {
    const bool talks = port->state() == spec::PortState::kActive &&
                       port->Admits(is_full_member ? kDefaultPKey : Limited(kDefaultPKey));
    if (talks && !port->node().is_switch() && !port->node().is_aggregation_node() &&
        port != roles.sm && std::ranges::count(roles.hosts, port) == 0)
      roles.hosts.push_back(port);
  }
}

}  // namespace

Site::Site(const std::string& device, const FarMachine* far, Lab lab, bool allow_changes,
           Survey::Extent extent)
    : lab_(std::move(lab)),
      allows_changes_(allow_changes),
      extent_(lab_.whole_subnet && extent == Survey::Extent::kSample ? Survey::Extent::kWhole
                                                                     : extent) {
  if (allow_changes && lab_.may_change.empty())
    throw std::runtime_error("--allow-changes needs a lab profile that names nodes in may_change");
  if (allow_changes && (lab_.m_key != 0 || !lab_.m_keys.empty()))
    throw std::runtime_error(
        "--allow-changes needs a subnet without M_Keys, since tests set their own");
  ports_.push_back(LocalPort::Find(device));
  for (const std::string& peer : lab_.peers) {
    const LocalPort port = LocalPort::Find(peer);
    if (std::ranges::count(ports_, port.Name(), &LocalPort::Name) == 0) ports_.push_back(port);
  }
  if (far) AddFarPort(far->Port());
  LockPorts();
  if (is_managed()) {
    MeetSa();
    SurveySubnet();
  } else {
    survey_ = Survey::WithoutSmi(ports_, Guid());
  }
}

Site::~Site() {
  if (const std::optional<std::string> trouble = Leave())
    std::fprintf(stderr, "ibconform: %s\n", trouble->c_str());
}

void Site::AddFarPort(const LocalPort& far) {
  if (!is_managed())
    throw std::runtime_error(ports_.front().Name() +
                             " is no InfiniBand port; for RoCE, use --wire");
  for (const LocalPort& port : ports_) {
    if (port.gid.guid == far.gid.guid)
      throw std::runtime_error(fmt::format("{} is the tester's own port {}; --peer needs another",
                                           far.Name(), port.Name()));
  }
  ports_.insert(ports_.begin() + 1, far);
}

// It comes before anything that has a key is sent from there. Later the walk must find the port.
void Site::RequireSameSm(const LocalPort& far) const {
  const auto sm_of = [this](const LocalPort& port) {
    UmadLink link(port, lab_);
    return std::tuple(port.gid.prefix, port.sm_lid, GuidOfSm(link));
  };
  if (sm_of(far) != sm_of(ports_.front()))
    throw std::runtime_error(far.Name() + " is not on the subnet under test: it has another SM");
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
  for (LocalPort& port : LocalPort::AllActive()) {
    const bool is_on_subnet = std::ranges::any_of(survey_.topology.nodes, [&](const auto& node) {
      return std::ranges::count(node.end_ports, port.gid.guid, &fabric::PortPlan::guid) > 0;
    });
    if (!is_on_subnet || !exists(Journal(port).path())) continue;
    // The ports of this run are locked too, and have had their turn.
    const std::optional<PortLock> lock = PortLock::Take(port, lab_);
    if (lock && LearnWaysOf(port, lab_)) Recover(port, lab_);
  }
}

void Site::MeetSa() {
  std::set<Gid> groups;
  for (LocalPort& port : ports_) {
    if (!LearnWaysOf(port, lab_))
      throw std::runtime_error(
          fmt::format("no SM answers {} at LID {:#x}", port.Name(), port.sm_lid.value()));
    if (port.machine) RequireSameSm(port);
    Recover(port, lab_);
    if (extent_ < Survey::Extent::kSample) continue;  // No test will change anything at the SA.
    UmadLink link(port, lab_);
    if (&port == &ports_.front()) has_enhanced_trust_ = HasEnhancedTrust(link, lab_);
    if (has_enhanced_trust_) continue;
    for (const spec::Record& group : GroupsSeenFrom(link).value_or(std::vector<spec::Record>()))
      groups.insert(group.GetGid(spec::mc_member::kMgid));
  }
  log_ = UndoLog(std::move(groups));
}

Survey::Request Site::RequestFor(UmadLink& link) {
  Survey::Request request{
      .extent = extent_,
      .names = lab_.may_change,
      .locate = [&](const std::string& name) { return LidOfNode(link, name, has_enhanced_trust_); },
      .before_long_walk = [this] { Announce(); }};
  request.names.insert(request.names.end(), {lab_.host, lab_.switch_node});
  std::erase(request.names, "");
  for (const LocalPort& port : ports_) request.wanted.push_back(port.lid);
  for (const LocalPort& port : LocalPort::AllActive()) {
    if (port.is_infiniband && exists(Journal(port).path())) request.wanted.push_back(port.lid);
  }
  return request;
}

void Site::Announce() {
  if (std::exchange(has_announced_, true) || !is_managed()) return;
  std::vector<std::string> kinds{has_smi() ? "Gets to SMAs and PMAs" : "Gets to its own PMA"};
  if (extent_ == Survey::Extent::kWhole)
    kinds.emplace_back("a walk of the whole subnet, and queries for whole tables");
  if (extent_ >= Survey::Extent::kSample)
    kinds.emplace_back(
        "queries to the SA; joins, services and subscriptions of its own, which it takes back");
  if (far_port())
    kinds.push_back(fmt::format("MADs to and from {}, some of them malformed", far_port()->Name()));
  if (allows_changes_)
    kinds.push_back(
        fmt::format("changes to {}, which it takes back", fmt::join(lab_.may_change, ", ")));
  const std::string limit = lab_.Budget() ? fmt::format("{} MADs in all and ", *lab_.Budget()) : "";
  fmt::print(stderr, "ibconform: {} will send at most {}{} a second: {}\n", ports_.front().Name(),
             limit, lab_.mads_per_second, fmt::join(kinds, "; "));
}

void Site::SurveySubnet() {
  UmadLink link(ports_.front(), lab_);
  if (has_smi()) {
    survey_ = Survey::Take(link, RequestFor(link));
  } else {
    const std::optional<Guid> sm = GuidOfSm(link);
    if (!sm)
      throw std::runtime_error(ports_.front().Name() +
                               " has no SMI, and the SA gives it no path to the SM");
    survey_ = Survey::WithoutSmi(ports_, *sm);
  }
  if (lab_.sa_key) sa_key_ = stand_ins_.For(spec::sa::kSmKey, *lab_.sa_key);
  stand_ins_.For(spec::smp::kMKey, lab_.m_key);
  for (Survey::Reading& reading : survey_.readings)
    reading.attribute = stand_ins_.Concealed(reading.attribute);
  RecoverFormerPeers();
}

Roles Site::AssignRoles(fabric::Fabric& snapshot) const {
  survey_.Paint(snapshot);
  Roles roles;
  for (const LocalPort& port : ports_) roles.hosts.push_back(&OwnPortIn(snapshot, port));
  if (far_port()) roles.far = roles.hosts[1];
  roles.sm = is_managed() ? snapshot.PortWithLid(ports_.front().sm_lid) : roles.hosts.front();
  if (!roles.sm)
    throw std::runtime_error(
        "the SM's port does not answer SMPs; if the subnet uses M_Keys, give m_key or sm_cache in "
        "a lab "
        "profile");
  for (const auto [node, port] : survey_.sample)
    roles.sample.push_back(&snapshot.node(node).port(port));
  if (!has_smi()) {
    // It is the only other port that is known, and will do as the far end of a path.
    if (std::ranges::count(roles.hosts, roles.sm) == 0) roles.hosts.push_back(roles.sm);
    return roles;
  }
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
