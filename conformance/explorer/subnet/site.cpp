#include "conformance/explorer/subnet/site.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "conformance/harness/tuning.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::histories {
namespace {

struct Shape {
  unsigned leaves;  // The first switches, which have the hosts.
  std::vector<std::pair<unsigned, unsigned>> cables;
};

const std::vector<Shape> kShapes{
    {2, {{0, 1}}},
    {1, {}},
    {3, {{0, 1}, {1, 2}, {0, 2}}},
    {2, {{0, 1}, {0, 1}}},
    {3, {{0, 1}, {1, 2}}},
    {2, {{0, 2}, {0, 3}, {1, 2}, {1, 3}}},
    {4, {{0, 1}, {1, 2}, {2, 3}, {0, 3}}},
    {3, {{0, 3}, {0, 4}, {1, 3}, {1, 4}, {2, 3}, {2, 4}}},
};

// A parameter of the set-up that is a setting of all SMs. With 0 the setting is left out.
struct Choice {
  const Setting& setting;
  std::vector<std::string> values;
};

const std::vector<Choice> kChoices{
    {setting::kLmc, {"1", "2"}},
    {setting::kQos, {"1"}},
    {setting::kSweepSeconds, {"3", "25"}},
    {setting::kMKey, {"6210279"}},
    {setting::kSubnetPrefix, {std::to_string(0xFEC0'0000'0000'1234)}},
    {setting::kSmpWindow, {"1", "16"}},
};

// Every record of a wide switch is audited again and again, so it is rare.
constexpr std::array kDevices{Devices::kUniform, Devices::kVaried,  Devices::kUniform,
                              Devices::kVaried,  Devices::kUniform, Devices::kVaried,
                              Devices::kWide};

// Among varied devices, these two hosts are the ports of one adapter.
constexpr unsigned kDualHost = 4;
constexpr unsigned kWideSwitch = 1;
// A mask of a multicast table covers 16 ports.
constexpr uint8_t kWidePorts = 17;

enum class Standing : uint8_t { kFull, kLimited, kOutside };

// Each plan mixes the standings differently. An SM's host is a full member of all.
Standing StandingOf(unsigned host, unsigned plan, PKey partition) {
  if (host >= kClients) return Standing::kFull;
  if (partition == kDefaultPKey)
    return plan % 2 == 0 && (host + plan / 2) % 3 != 1 ? Standing::kLimited : Standing::kFull;
  const unsigned mix = partition == kRed ? host + plan - 1 : host / 2 + plan;
  return std::array{Standing::kFull, Standing::kOutside, Standing::kLimited,
                    Standing::kFull}[mix % 4];
}

}  // namespace

std::vector<explorer::Parameter> SetupParameters() {
  std::vector<explorer::Parameter> parameters{{"shape", static_cast<unsigned>(kShapes.size())},
                                              {"more_hosts", kClients - 1},
                                              {"devices", kDevices.size()},
                                              {"partitions", kPartitionPlans}};
  for (const auto& [setting, values] : kChoices)
    parameters.push_back({std::string(setting.name), static_cast<unsigned>(values.size() + 1)});
  return parameters;
}

std::string NameOfHost(unsigned host) {
  return host < kClients ? fmt::format("host{}", host) : fmt::format("sm{}", host - kClients);
}

std::string NameOfSwitch(unsigned number) { return fmt::format("switch{}", number); }

Site::Site(const explorer::Circumstances& circumstances)
    : circumstances_(circumstances), setup_(circumstances.setup) {
  if (!circumstances.takes(setting::kPartitions.name)) setup_["partitions"] = 0;
  for (const Choice& choice : kChoices) {
    if (!circumstances.takes(choice.setting.name)) setup_[std::string(choice.setting.name)] = 0;
  }
  if (!circumstances.knows_sa_key) setup_["m_key"] = 0;  // Records would not show it.
  AddNodes();
  LayCables();
}

Devices Site::devices() const { return kDevices.at(setup_.at("devices")); }

// The harness asks its own questions from the last host, which must not be an SM's.
void Site::AddNodes() {
  hosts_.resize(kHosts);
  for (unsigned i = 0; i < kHosts; ++i) {
    const unsigned host = (kClients + i) % kHosts;
    const bool is_second_port = is_varied() && host == kDualHost + 1;
    const uint8_t ports = is_varied() && host == kDualHost ? 2 : 1;
    hosts_[host] = is_second_port ? fabric::PortRef{hosts_[kDualHost].node, 2}
                                  : fabric::PortRef{topology_.AddHost(NameOfHost(host), ports), 1};
  }
  for (unsigned number = 0; number < kSwitches; ++number) {
    switches_.push_back(
        topology_.AddSwitch(NameOfSwitch(number), std::ranges::max(PortOrder(number))));
    topology_.nodes.back().enhanced_port0 = is_varied() && number % 2 == 1;
  }
}

void Site::LayCables() {
  const Shape& shape = kShapes.at(setup_.at("shape"));
  std::array<unsigned, kSwitches> used{};
  const auto next_port = [&](unsigned number) {
    return fabric::PortRef{switches_[number], PortOrder(number).at(used[number]++)};
  };
  topology_.Connect(hosts_[kClients], next_port(0));
  for (const auto& [a, b] : shape.cables)
    topology_.Connect(next_port(a), next_port(b), RateBetween(a, b));
  for (unsigned host = 0; host < 2 + setup_.at("more_hosts"); ++host)
    topology_.Connect(hosts_[host], next_port(host % shape.leaves), RateOfHost(host));
}

std::vector<uint8_t> Site::PortOrder(unsigned number) const {
  if (devices() == Devices::kWide && number == kWideSwitch)
    return {1, kWidePorts, 16, 15, 2, 3, 4, 5};
  return {1, 2, 3, 4, 5, 6, 7, 8};
}

LinkRate Site::RateOfHost(unsigned host) const {
  if (is_varied() && host == 1) return {Width::k1x, Speed::kSdr};
  return is_varied() && host == 3 ? LinkRate{Width::k4x, Speed::kSdr} : LinkRate{};
}

LinkRate Site::RateBetween(unsigned a, unsigned b) const {
  return is_varied() && (a + b) % 2 == 0 ? LinkRate{Width::k4x, Speed::kDdr} : LinkRate{};
}

// Small tables keep the audit of every record quick.
void Site::Prepare(Fabric& fabric) const {
  for (const fabric::NodeIndex index : switches_) {
    fabric.node(index).SetSwitchInfo(switch_info::kLinearFdbCap, 256);
    fabric.node(index).SetSwitchInfo(switch_info::kMulticastFdbCap, 64);
  }
  for (const auto& [node, port] : hosts_) fabric.node(node).port(port).Set(port_info::kGuidCap, 16);
  if (!is_varied()) return;
  const auto limit = [](Port& port, Mtu mtu) {
    port.Set(port_info::kMtuCap, mtu);
    port.Set(port_info::kNeighborMtu, mtu);
  };
  limit(fabric.node(hosts_[2].node).port(1), Mtu::k1024);
  for (const uint8_t port : PortOrder(2)) limit(fabric.node(switches_[2]).port(port), Mtu::k2048);
}

SubnetPlan Site::Plan() const {
  return {.topology = topology_,
          .settings = SettingsOf(0, 0, setup_.at("partitions")),
          .sm_node = hosts_[kClients].node,
          .prepare = [this](Fabric& fabric) { Prepare(fabric); }};
}

SmSettings Site::SettingsOf(unsigned sm, unsigned priority, unsigned partition_plan) const {
  SmSettings settings;
  for (const auto& [setting, values] : kChoices) {
    if (const unsigned choice = setup_.at(std::string(setting.name)))
      settings = settings.With(setting, values.at(choice - 1));
  }
  if (circumstances_.takes(setting::kPriority.name))
    settings = settings.With(setting::kPriority, priority);
  if (partition_plan == 0) return settings;
  if (HasPartitionFiles())
    return settings.With(setting::kPartitionsPath, WritePartitionFile(sm, partition_plan));
  return settings.With(setting::kPartitions, PartitionsText(partition_plan));
}

bool Site::HasPartitionFiles() const {
  return !circumstances_.scratch.empty() && circumstances_.takes(setting::kPartitionsPath.name);
}

std::string Site::WritePartitionFile(unsigned sm, unsigned partition_plan) const {
  const std::filesystem::path file = circumstances_.scratch / fmt::format("partitions{}.conf", sm);
  if (!(std::ofstream(file) << PartitionsText(partition_plan) << std::flush))
    throw std::system_error(errno, std::generic_category(), file);
  return file;
}

std::set<unsigned> Site::KeysOf(unsigned host, unsigned partition_plan) {
  std::set<unsigned> keys;
  for (const PKey key : {kDefaultPKey, kRed, kBlue}) {
    const Standing standing = StandingOf(host, partition_plan, key);
    if (standing != Standing::kOutside)
      keys.insert(standing == Standing::kFull ? key : Limited(key));
  }
  return keys;
}

// Switches are in all partitions, so the tester sees everything from one.
std::string Site::PartitionsText(unsigned plan) const {
  std::string text;
  for (const auto& [name, key] :
       {std::pair("Default", kDefaultPKey), {"Red", kRed}, {"Blue", kBlue}}) {
    text += fmt::format("{}={:#x}{} : ALL_SWITCHES=full", name, Limited(key).value(),
                        key == kDefaultPKey ? ",ipoib" : "");
    for (unsigned host = 0; host < kHosts; ++host) {
      const Standing standing = StandingOf(host, plan, key);
      if (standing == Standing::kOutside) continue;
      const auto& [node, port] = hosts_[host];
      text += fmt::format(", {:#x}={}", topology_.nodes[node].end_ports[port - 1].guid.value(),
                          standing == Standing::kFull ? "full" : "limited");
    }
    text += " ;\n";
  }
  return text;
}

std::vector<model::Group> Site::GroupsOf(unsigned partition_plan) {
  std::vector<model::Group> groups{{TestMgid(1), kDefaultPKey, Mtu::k1024, 2500},
                                   {TestMgid(2), kDefaultPKey, Mtu::k512, 2500},
                                   {TestMgid(3), kDefaultPKey, Mtu::k2048, 10'000},
                                   {TestMgid(4), kRed, Mtu::k1024, 2500}};
  if (partition_plan != 0)
    groups.push_back({kBroadcastMgid, kDefaultPKey, Mtu::k2048, 10'000, true});
  return groups;
}

std::string Site::Describe() const {
  const Shape& shape = kShapes.at(setup_.at("shape"));
  std::vector<std::vector<std::string>> hosts(shape.leaves);
  hosts[0].push_back(NameOfHost(kClients));
  for (unsigned host = 0; host < 2 + setup_.at("more_hosts"); ++host)
    hosts[host % shape.leaves].push_back(NameOfHost(host));
  std::vector<std::string> parts;
  for (unsigned leaf = 0; leaf < shape.leaves; ++leaf) {
    if (!hosts[leaf].empty())
      parts.push_back(fmt::format("{} on {}", fmt::join(hosts[leaf], ", "), NameOfSwitch(leaf)));
  }
  std::vector<std::string> cables;
  for (const auto& [a, b] : shape.cables) cables.push_back(fmt::format("{}-{}", a, b));
  if (!cables.empty()) parts.push_back(fmt::format("switches cabled {}", fmt::join(cables, ", ")));
  if (is_varied())
    parts.emplace_back(devices() == Devices::kWide ? "varied devices, and a wide switch"
                                                   : "varied devices");
  if (const unsigned plan = setup_.at("partitions"))
    parts.push_back(fmt::format("partition plan {}", plan));
  for (const auto& [setting, values] : kChoices) {
    if (const unsigned choice = setup_.at(std::string(setting.name)))
      parts.push_back(fmt::format("{}={}", setting.name, values.at(choice - 1)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace ibconform::suites::histories
