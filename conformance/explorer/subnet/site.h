// The nodes of a history, their first cables, and the settings of its SMs. All nodes are there from
// the start, and those without a cable are spares.
#pragma once

#include "conformance/explorer/world.h"
#include "conformance/harness/conformance.h"
#include "conformance/model/registry.h"

namespace ibconform::suites::histories {

using explorer::Arguments;

// Hosts are numbered from the clients on to those that only run SMs.
inline constexpr unsigned kClients = 6;
inline constexpr unsigned kSms = 3;
inline constexpr unsigned kHosts = kClients + kSms;
inline constexpr unsigned kSwitches = 5;
// With plan 0 an SM is given no partitions.
inline constexpr unsigned kPartitionPlans = 6;
inline constexpr unsigned kGroups = 5;

// Varied devices differ in rate, MTU and number of ports.
enum class Devices : uint8_t { kUniform, kVaried, kWide };

std::vector<explorer::Parameter> SetupParameters();

class Site {
 public:
  explicit Site(const explorer::Circumstances& circumstances);

  std::string Describe() const;
  // It starts the first SM.
  SubnetPlan Plan() const;
  SmSettings SettingsOf(unsigned sm, unsigned priority, unsigned partition_plan) const;
  // Whether the SMs read their partitions from files, again in each sweep.
  bool HasPartitionFiles() const;
  // Returns the path.
  std::string WritePartitionFile(unsigned sm, unsigned partition_plan) const;
  // What the set-up says, or 0 if the SM does not take the setting.
  unsigned operator[](const std::string& parameter) const { return setup_.at(parameter); }

  fabric::PortRef Socket(unsigned host) const { return hosts_.at(host); }
  fabric::NodeIndex SwitchNode(unsigned number) const { return switches_.at(number); }
  LinkRate RateOfHost(unsigned host) const;
  LinkRate RateBetween(unsigned a, unsigned b) const;
  // The order in which a switch's ports get cables.
  std::vector<uint8_t> PortOrder(unsigned number) const;

  // The keys that a plan other than 0 gives to a host, and to each switch.
  static std::set<unsigned> KeysOf(unsigned host, unsigned partition_plan);
  static std::set<unsigned> KeysOfSwitches() { return KeysOf(kClients, 1); }
  static std::vector<model::Group> GroupsOf(unsigned partition_plan);

 private:
  Devices devices() const;
  bool is_varied() const { return devices() != Devices::kUniform; }
  void AddNodes();
  void LayCables();
  void Prepare(Fabric& fabric) const;
  std::string PartitionsText(unsigned plan) const;

  explorer::Circumstances circumstances_;
  Arguments setup_;
  fabric::Topology topology_;
  std::vector<fabric::PortRef> hosts_;
  std::vector<fabric::NodeIndex> switches_;
};

std::string NameOfHost(unsigned host);
std::string NameOfSwitch(unsigned number);

}  // namespace ibconform::suites::histories
