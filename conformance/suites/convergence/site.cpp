#include "conformance/suites/convergence/site.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/model/multicast_trees.h"
#include "conformance/model/qos.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/sm/shapes.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kSiteLmc = 1;
constexpr std::array<unsigned, 16> kSiteVls{0, 3, 2, 1, 7, 6, 5, 4, 1, 1, 2, 2, 3, 3, 0, 7};
constexpr unsigned kSiteVlCount = 8;

struct PortSetting {
  const Setting& setting;
  Field field;
  uint64_t value;
};
const std::array<PortSetting, 6> kSitePortSettings{{
    {setting::kMKey, port_info::kMKey, kSiteMKey},
    {setting::kMKeyProtection, port_info::kMKeyProtectBits, 2},
    {setting::kMKeyLease, port_info::kMKeyLeasePeriod, 0x1234},
    {setting::kSubnetPrefix, port_info::kGidPrefix, kSitePrefix},
    {setting::kSmSl, port_info::kMasterSmSl, 2},
    {setting::kSubnetTimeout, port_info::kSubnetTimeout, 15},
}};

fabric::NodeIndex IndexOf(const fabric::Topology& topology, std::string_view description) {
  return std::ranges::find(topology.nodes, description, &fabric::NodePlan::description) -
         topology.nodes.begin();
}

void Place(SmPlace place, SubnetPlan& plan) {
  fabric::Topology& topology = plan.topology;
  if (place == SmPlace::kRouter) topology.nodes[0].type = NodeType::kRouter;
  if (place == SmPlace::kSecondPort) {
    plan.sm_node = IndexOf(topology, "dual");
    std::erase_if(topology.links, [&](const fabric::LinkPlan& link) {
      return link.a.node == plan.sm_node && link.a.port == 1;
    });
  }
  if (place == SmPlace::kBasePort0 || place == SmPlace::kEnhancedPort0) {
    plan.sm_node = IndexOf(topology, "leaf0");
    topology.nodes[plan.sm_node].enhanced_port0 = place == SmPlace::kEnhancedPort0;
  }
}

// Small tables keep the audit cheap.
void ShrinkTables(Fabric& fabric) {
  for (const Port* port : fabric.EndPorts()) {
    if (!port->node().is_switch()) continue;
    port->node().SetSwitchInfo(switch_info::kLinearFdbCap, 256);
    port->node().SetSwitchInfo(switch_info::kMulticastFdbCap, 32);
    port->node().SetSwitchInfo(switch_info::kPartitionEnforcementCap, 32);
  }
}

SubnetPlan SitePlan(SmPlace place, const SmSettings& more) {
  SubnetPlan plan{.topology = Redundant(), .prepare = ShrinkTables};
  for (fabric::NodePlan& node : plan.topology.nodes) node.pkey_capacity = 32;
  plan.topology.nodes[IndexOf(plan.topology, "spine1")].enhanced_port0 = true;
  Place(place, plan);

  const auto guid = [&](const char* name) { return PlanOf(plan.topology, name).guid.value(); };
  plan.settings =
      Sociable()
          .With(setting::kLmc, kSiteLmc)
          .With(setting::kQos, 1)
          .With(setting::kSlToVl, fmt::format("{}", fmt::join(kSiteVls, ",")))
          .With(setting::kPartitions,
                fmt::format("Default=0x7fff: ALL=full;\np={:#x}: {:#x}=full, {:#x}=full, {:#x};\n",
                            Limited(kSitePartition).value(), guid("host1"), guid("newcomer"),
                            guid("host2")));
  for (const PortSetting& one : kSitePortSettings)
    plan.settings = plan.settings.With(one.setting, one.value);
  for (const auto& [name, value] : more.values())
    plan.settings = plan.settings.With(Setting{name, ""}, value);
  return plan;
}

void Compare(const Port& port, const Field& field, uint64_t wanted, Flaws& flaws) {
  if (port.Get(field) == wanted) return;
  flaws.push_back({fmt::format("each port has its {}", field.name).c_str(),
                   fmt::format("{} has {:#x}, not {:#x}", port.Name(), port.Get(field), wanted)});
}

// A link with fewer VLs folds the map, which the SM may do as it likes.
void AuditMap(const Port& exit, Flaws& flaws) {
  if (exit.operational_vls() != kSiteVlCount) return;
  const Node& node = exit.node();
  for (unsigned number = 1; number <= node.port_count(); ++number) {
    const Port& input = node.port(number);
    if (!input.peer() || !model::Feeds(input, exit)) continue;
    for (const uint8_t sl : {1, 4, 15}) {
      if (model::VlFor(sl, input, exit) == kSiteVls[sl]) continue;
      flaws.push_back({"each SL has its configured VL", exit.Name()});
      return;
    }
  }
}

void GivenMaster(const OtherSm& former) {
  Subnet& subnet = former.host().subnet();
  Given({req::kStandbyTakesOver, "the SM becomes Master"},
        Becomes(former.host(), subnet.sm_port(), SmState::kMaster));
}

}  // namespace

Site::Site(Scenario& test, SmPlace place, const SmSettings& settings)
    : subnet_(test.Start(SitePlan(place, settings))),
      on_host_(ChoicesAt(port("host0"))),
      facing_host_(ChoicesAt(*port("host0").peer())),
      between_switches_(ChoicesAt(SwitchPort(subnet_, "leaf0", 1))),
      switch_info_(port("leaf0").node().switch_info()) {
  Join();
  subnet_.AwaitSilence(20ms);
}

Site::Choices Site::ChoicesAt(const Port& port) {
  const auto table = [&](uint32_t block) {
    return port.node().Attribute(port, vl_arbitration::kLayout, block << 16 | port.number());
  };
  return {port.info(), table(1), table(3)};
}

// The group is slow and small, so that it fits whatever becomes of a link.
void Site::Join() {
  if (!Advertises(host("host0"), sa_feature::kMulticast)) return;
  for (const char* name : {"host0", "host1", "host3"}) {
    const Record creation = Creation(TestMgid(), port(name).gid())
                                .With(mc_member::kMtuSelector, Selector::kExactly)
                                .With(mc_member::kMtu, Mtu::k256)
                                .With(mc_member::kRateSelector, Selector::kExactly)
                                .With(mc_member::kRate, *RateCodeOf(2500));
    mlid_ = Given({req::kGroupJoined, "the port joins the group"}, host(name).sa().Set(creation))
                .record()
                .Get<Lid>(mc_member::kMlid);
  }
}

bool Site::HasItsKeys(const Port& end_port) const {
  const std::string& name = end_port.node().description();
  std::set<unsigned> keys{kDefaultPKey};
  if (name == "host1" || name == "newcomer") keys.insert(kSitePartition);
  if (name == "host2") keys.insert(Limited(kSitePartition));
  return model::KeysOf(end_port) == keys;
}

void Site::AuditEndPort(const Port& port, Flaws& flaws) const {
  for (const PortSetting& one : kSitePortSettings) Compare(port, one.field, one.value, flaws);
  if (!HasItsKeys(port)) flaws.push_back({"each port has its P_Keys", port.Name()});
  if (port.Get(port_info::kMKeyViolations) != 0)
    flaws.push_back({"the SM has used no wrong M_Key", port.Name()});
  if (port.node().is_switch()) {
    if (!port.node().switch_info().SameIn(switch_info_, switch_info::kLifeTimeValue))
      flaws.push_back({"each switch has its LifeTimeValue", port.Name()});
    return;
  }
  Compare(port, port_info::kLmc, kSiteLmc, flaws);
  if (port.peer() && !port.peer()->is_end_port()) model::AuditEnforcement(port, flaws);
}

void Site::AuditLinkedPort(const Port& port, Flaws& flaws) const {
  const bool is_trunk = !port.is_end_port() && !port.peer()->is_end_port();
  const Choices& at_edge = port.is_end_port() ? on_host_ : facing_host_;
  const Choices& chosen = is_trunk ? between_switches_ : at_edge;
  std::vector fields{port_info::kLocalPhyErrors, port_info::kOverrunErrors,
                     port_info::kLinkDownDefaultState};
  if (!port.is_end_port()) {
    fields.insert(fields.end(), {port_info::kHoqLife, port_info::kVlStallCount,
                                 port_info::kPartitionEnforcementInbound,
                                 port_info::kPartitionEnforcementOutbound});
  }
  for (const Field& field : fields) Compare(port, field, chosen.info.Get(field), flaws);
  AuditMap(port, flaws);
  if (port.operational_vls() != kSiteVlCount) return;
  Compare(port, port_info::kVlHighLimit, chosen.info.Get(port_info::kVlHighLimit), flaws);
  const Choices found = ChoicesAt(port);
  if (found.low_priority != chosen.low_priority || found.high_priority != chosen.high_priority)
    flaws.push_back({"each port has its arbitration tables", port.Name()});
}

void Site::AuditDevices(const ManagedSubnet& managed, Flaws& flaws) const {
  for (const Port* port : managed.end_ports) AuditEndPort(*port, flaws);
  for (const Port* port : managed.linked_ports) AuditLinkedPort(*port, flaws);
  model::AuditQos(managed, flaws);
}

// Whether a port that was gone for a moment is still a member is for the SA to say.
void Site::AuditGroup(Flaws& flaws) const {
  if (mlid_ == 0) return;
  const Reply table = host("host0").trusted_sa().GetTable(OfGroup());
  std::vector<const Port*> members;
  for (const Record& member : table.ok() ? table.records() : std::vector<Record>()) {
    for (const Port* port : fabric().EndPorts()) {
      if (port->gid() == member.GetGid(mc_member::kPortGid)) members.push_back(port);
    }
  }
  model::AuditTree(mlid_, members, flaws);
}

void Site::AuditSa(const ManagedSubnet& managed, Flaws& flaws) const {
  Host& witness = host("host0");
  if (!subnet_.SaAnswers(witness)) {
    flaws.push_back({"the SA answers", ""});
    return;
  }
  AuditGroup(flaws);
  for (const Layout* layout :
       {&node_record::kLayout, &port_record::kLayout, &switch_record::kLayout,
        &link_record::kLayout, &lft_record::kLayout, &mft_record::kLayout, &pkey_record::kLayout})
    AuditTable(witness.trusted_sa(), *layout, managed, flaws);
  AuditPathsFrom(witness, managed, flaws);
}

bool Site::ExpectInOrder(const Requirement& rule) {
  return ExpectInTheEnd(rule, subnet_, [&](const ManagedSubnet& managed, Flaws& flaws) {
    model::AuditAll(managed, flaws);
    if (flaws.empty()) AuditDevices(managed, flaws);
    if (flaws.empty()) AuditSa(managed, flaws);
  });
}

void GivenTakenOver(OtherSm& master) {
  master.answers = false;
  master.host().subnet().control().SetCapability(master.host().port(), capability::kIsSm, false);
  GivenMaster(master);
}

void GivenHandedBack(OtherSm& master) {
  master.priority = 0;
  Given({req::kSmTransitions, "HANDOVER is accepted"},
        master.Command(master.host().subnet().sm_port(), SmCommand::kHandover));
  master.state = SmState::kStandby;
  GivenMaster(master);
}

}  // namespace ibconform::suites
