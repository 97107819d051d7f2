#include "conformance/explorer/subnet/auditor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/model/multicast_trees.h"
#include "conformance/model/partitions.h"
#include "conformance/model/paths.h"
#include "conformance/model/qos.h"
#include "conformance/model/sa_tables.h"
#include "conformance/model/subnet.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/reports.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/spec/requirements/subnet_setup.h"

namespace ibconform::suites::histories {
namespace {

// GUIDInfoRecords are the registry's to judge, and SMInfoRecords have no one truth.
constexpr std::array kSweptRecords{
    &node_record::kLayout, &link_record::kLayout, &port_record::kLayout, &switch_record::kLayout,
    &lft_record::kLayout,  &mft_record::kLayout,  &pkey_record::kLayout};

class Auditor {
 public:
  Auditor(Scene& scene, const Manager& master, const std::vector<Manager*>& standbys,
          model::Registry& registry)
      : scene_(scene),
        master_(master),
        standbys_(standbys),
        registry_(registry),
        managed_(*master.port),
        witness_(scene.subnet().host(master.port->peer()->end_port())) {}

  Flaws Run(Reach reach) {
    with_lanes_ = reach == Reach::kEverything || scene_.site()["qos"];
    using Check = void (Auditor::*)();
    constexpr std::array<Check, 9> kEverything{
        &Auditor::Ports,  &Auditor::Election,      &Auditor::Settings,
        &Auditor::Traps,  &Auditor::Registrations, &Auditor::Trees,
        &Auditor::Tables, &Auditor::Sms,           &Auditor::Paths};
    constexpr std::array<Check, 3> kOfClients{&Auditor::Ports, &Auditor::Registrations,
                                              &Auditor::Trees};
    for (const Check check : reach != Reach::kRegistrations ? std::span<const Check>(kEverything)
                                                            : std::span<const Check>(kOfClients)) {
      (this->*check)();
      std::erase_if(flaws_,
                    [&](const model::Flaw& flaw) { return scene_.Excuses(flaw.claim.name); });
      if (!flaws_.empty()) break;
    }
    return flaws_;
  }

 private:
  void Flaw(const Requirement& rule, std::string check, std::string detail) {
    flaws_.push_back({{rule, std::move(check)}, std::move(detail)});
  }

  void Ports() {
    model::AuditAll(managed_, flaws_);
    ClaimLids(managed_);
  }

  void ExpectState(const Manager& manager, SmState state, const char* check) {
    const Reply reply = witness_.smp(DirectedRoute::Between(witness_.port(), *manager.port))
                            .WithMKey(manager.port->Get(port_info::kMKey))
                            .Get(sm_info::kLayout);
    if (!reply.ok()) {
      Flaw(req::kSmInfoIsTrue, "each SM gives its SMInfo",
           fmt::format("{}: {}", manager.port->Name(), reply.Describe()));
      return;
    }
    if (reply.record().Get<SmState>(sm_info::kState) != state)
      Flaw(req::kBestSmIsMaster, check, manager.port->Name() + " says " + ToString(reply.record()));
  }

  void Election() {
    ExpectState(master_, SmState::kMaster, "the best SM is master");
    for (const Manager* standby : standbys_)
      ExpectState(*standby, SmState::kStandby, "each other SM stands by");
  }

  void ExpectKeys(const Port& port, const std::set<unsigned>& keys) {
    if (std::ranges::count(managed_.end_ports, &port) == 0) return;
    if (model::KeysOf(port) != keys) {
      Flaw(req::kPartitionsAreApplied, "a port has just its configured keys",
           fmt::format("{} has {:#x}, not {:#x}", port.Name(), fmt::join(model::KeysOf(port), " "),
                       fmt::join(keys, " ")));
    }
    if (!port.node().is_switch()) model::AuditEnforcement(port, flaws_);
  }

  void Settings() {
    const Site& site = scene_.site();
    if (site["qos"]) model::AuditQos(managed_, flaws_);
    for (const Port* port : managed_.end_ports) {
      if (site["lmc"] && !port->node().is_switch() && port->lmc() != site["lmc"])
        Flaw(req::kSettingsReachPorts, "each host has the configured LMC", port->Name());
      if (site["m_key"] && port->Get(port_info::kMKey) == 0)
        Flaw(req::kMKeyIsApplied, "each end port has an M_Key", port->Name());
    }
    if (master_.partition_plan == 0) return;
    for (unsigned host = 0; host < kHosts; ++host)
      ExpectKeys(scene_.port(host), Site::KeysOf(host, master_.partition_plan));
    for (const Node* node : managed_.switches) ExpectKeys(node->port(0), Site::KeysOfSwitches());
  }

  void Traps() {
    for (const Port* port : managed_.end_ports) {
      if (scene_.fabric().HasUnrepressedTraps(*port))
        Flaw(req::kTrapRepressed, "each trap is repressed", port->Name());
    }
  }

  std::optional<model::Table> TableOf(const Layout& layout) {
    if (scene_.features().lacking.contains(&layout) || !flaws_.empty()) return std::nullopt;
    const Instant asked = scene_.subnet().now();
    const SaClient sa = scene_.circumstances().knows_sa_key ? witness_.trusted_sa() : witness_.sa();
    const Reply reply = sa.GetTable(Record(layout));
    if (reply.ok()) return model::Table{reply.records(), asked, scene_.subnet().now()};
    Flaw(req::kSaMethods, fmt::format("the SA gives a table of {}s", layout.name),
         reply.Describe());
    return std::nullopt;
  }

  // What an earlier SM has left where no packet comes, or where a group needs no tree, is not in
  // use.
  void IgnoreUnusedMlids(std::vector<Record>& table, std::vector<model::Fact>& facts) const {
    std::set<std::pair<uint64_t, uint64_t>> used;  // The switch's LID, and the MLID.
    for (const auto& [key, member] : registry_.members.entries()) {
      const auto mlid = member.record.Get<Lid>(mc_member::kMlid);
      const model::Spread spread = model::SpreadOf(*member.port, mlid);
      for (const Node* node : spread.switches) {
        if (!spread.hosts.empty()) used.emplace(node->port(0).lid(), mlid);
      }
    }
    const auto clear = [&](Record& record) {
      const Field masks = Inside(mft_record::kTable, mft::kPortMasks);
      const uint64_t first = kFirstMulticastLid + record.Get(mft_record::kBlock) * masks.entries;
      for (unsigned i = 0; i < masks.entries; ++i) {
        if (!used.contains({record.Get(mft_record::kLid), first + i}))
          Write(record.mutable_bytes(), masks[i], 0);
      }
    };
    std::ranges::for_each(table, clear);
    for (model::Fact& fact : facts) {
      clear(fact.record);
      fact.required = !fact.record.IsZero(mft_record::kTable);
    }
  }

  void SpareLimitedMembers(std::vector<model::Fact>& links) const {
    for (model::Fact& link : links) {
      for (const Field& end : {link_record::kFromLid, link_record::kToLid}) {
        const Port& port = *scene_.fabric().PortWithLid(link.record.Get<Lid>(end));
        link.required &= model::SharePartition(port, port);
      }
    }
  }

  // A packet that is repeated or late may count as a violation after the SM has read the port.
  static void IgnoreViolations(std::vector<model::Fact>& facts) {
    for (model::Fact& fact : facts) {
      for (const Field& counter :
           {port_info::kMKeyViolations, port_info::kPKeyViolations, port_info::kQKeyViolations})
        fact.unknown.push_back(Inside(port_record::kInfo, counter));
    }
  }

  void Table(const Layout& layout) {
    std::optional<model::Table> table = TableOf(layout);
    if (!table) return;
    if (&layout == &pkey_record::kLayout && scene_.Excuses(excuse::kPKeyBlocks))
      std::erase_if(table->records, [](const Record& one) { return one.Get(pkey_record::kBlock); });
    std::vector<model::Fact> facts;
    for (const Port* port : managed_.end_ports) model::AddFacts(layout, *port, facts);
    if (&layout == &port_record::kLayout) IgnoreViolations(facts);
    if (&layout == &mft_record::kLayout) IgnoreUnusedMlids(table->records, facts);
    if (&layout == &link_record::kLayout && scene_.Excuses(excuse::kLinksOfLimited))
      SpareLimitedMembers(facts);
    for (const auto& [check, example] :
         model::CompareTable(scene_.fabric(), std::move(facts), table->records)) {
      const std::string name = fmt::format("{}: {}", layout.name, check);
      if (!scene_.Excuses(name)) Flaw(req::kRecordsAreTrue, name, example);
    }
  }

  void Tables() {
    for (const Layout* layout : kSweptRecords) Table(*layout);
    if (!with_lanes_) return;
    if (scene_.site()["qos"] || !scene_.Excuses(excuse::kLanesUnread))
      Table(sl_to_vl_record::kLayout);
    Table(vl_arbitration_record::kLayout);
  }

  // An SA need not know of an SM that is not its master.
  void Sms() {
    const std::optional<model::Table> table = TableOf(sm_record::kLayout);
    if (!table) return;
    std::map<uint64_t, const Manager*> unlisted{{master_.port->guid(), &master_}};
    for (const Manager* standby : standbys_) unlisted[standby->port->guid()] = standby;
    for (const Record& record : table->records) {
      const auto sm = unlisted.extract(record.Part(sm_record::kInfo).Get(sm_info::kGuid));
      if (!sm || !sm.mapped()->port->Owns(record.Get<Lid>(sm_record::kLid)))
        Flaw(req::kRecordsAreTrue, "each SMInfoRecord is of an SM there", ToString(record));
    }
    if (unlisted.contains(master_.port->guid()))
      Flaw(req::kRecordsAreTrue, "the master has an SMInfoRecord", master_.port->Name());
  }

  void Registrations() {
    model::Statement statement{TableOf(mc_member::kLayout), TableOf(service_record::kLayout),
                               TableOf(inform_record::kLayout), TableOf(guid_record::kLayout),
                               master_.reports};
    if (flaws_.empty()) registry_.Settle(scene_.fabric(), managed_, statement, flaws_);
  }

  void Trees() {
    registry_.AuditGuidTables(scene_.may_lack_aliases, flaws_);
    registry_.AuditTrees(scene_.Excuses(excuse::kSendersReceive), flaws_);
  }

  void PathsFrom(Host& host) {
    const Reply reply = host.sa().GetTable(Record(path_record::kLayout)
                                               .Set(path_record::kSgid, host.gid())
                                               .Set(path_record::kNumbPath, 1));
    if (!reply.ok()) {
      Flaw(req::kPathEnds, "the SA gives the paths from a host",
           fmt::format("{}: {}", host.port().Name(), reply.Describe()));
      return;
    }
    std::set<Gid> reached;
    for (const Record& path : reply.records()) {
      reached.insert(path.GetGid(path_record::kDgid));
      AuditPath(scene_.fabric(), registry_, path, flaws_);
    }
    for (const Port* port : managed_.end_ports) {
      const bool is_due = model::SharePartition(host.port(), *port);
      if (reached.contains(port->gid()) == is_due || port == &host.port()) continue;
      Flaw(is_due ? req::kPathHolds : req::kPathsStayInPartition,
           is_due ? "ports that share a partition have a path" : "no path leads out of a partition",
           host.port().Name() + " to " + port->Name());
    }
  }

  void PathToAlias(const model::Registration& alias) {
    const Gid gid{witness_.gid().prefix, alias.record.Get<Guid>(model::alias_entry::kGuid)};
    const Reply reply = witness_.sa().GetTable(Record(path_record::kLayout)
                                                   .Set(path_record::kSgid, witness_.gid())
                                                   .Set(path_record::kDgid, gid)
                                                   .Set(path_record::kNumbPath, 1));
    const auto leads_there = [&](const Record& path) {
      return alias.port->Owns(path.Get<Lid>(path_record::kDlid));
    };
    if (!reply.ok() || std::ranges::none_of(reply.records(), leads_there))
      Flaw(req::kAliasGuids, "each alias has a path to its port", ToString(gid));
  }

  void Paths() {
    for (const auto& [key, alias] : registry_.aliases.entries()) {
      if (!alias.in_doubt && flaws_.empty()) PathToAlias(alias);
    }
    for (unsigned host = 0; host < kClients && flaws_.empty(); ++host) {
      if (std::ranges::count(managed_.end_ports, &scene_.port(host)) > 0)
        PathsFrom(scene_.client(host));
    }
  }

  Scene& scene_;
  const Manager& master_;
  const std::vector<Manager*>& standbys_;
  model::Registry& registry_;
  const ManagedSubnet managed_;
  Host& witness_;  // The master's switch, which is there whichever hosts are not.
  bool with_lanes_ = false;
  Flaws flaws_;
};

}  // namespace

Flaws Audit(Scene& scene, const Manager& master, const std::vector<Manager*>& standbys, Reach reach,
            model::Registry& registry) {
  return Auditor(scene, master, standbys, registry).Run(reach);
}

void ClaimLids(const ManagedSubnet& managed) {
  for (const Port* port : managed.end_ports)
    port->node().port(port->number()).Set(port_info::kLid, port->lid());
}

void AuditPath(const Fabric& truth, const model::Registry& registry, Record path, Flaws& flaws) {
  for (const Field& end : {path_record::kSgid, path_record::kDgid}) {
    const model::Registration* alias = registry.FindAlias(path.GetGid(end).guid);
    if (alias && !alias->in_doubt) path.Set(end, alias->port->gid());
  }
  for (const auto& [claim, holds] : model::JudgePath(truth, path, /*lowered=*/false)) {
    if (!holds) flaws.push_back({{*claim.requirement, "a path: " + claim.name}, ToString(path)});
  }
}

}  // namespace ibconform::suites::histories
