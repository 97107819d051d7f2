// How the registry judges what the SA says at the end of a period.
#include <fmt/format.h>

#include <algorithm>

#include "conformance/model/multicast_trees.h"
#include "conformance/model/partitions.h"
#include "conformance/model/registry.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/subnet_setup.h"

namespace ibconform::model {
namespace {

bool IsIn(const ManagedSubnet& managed, const Port* port) {
  return std::ranges::count(managed.end_ports, port) > 0;
}

const Port* PortWithGuid(const fabric::Fabric& truth, Guid guid) {
  for (fabric::NodeIndex index = 0; index < truth.node_count(); ++index) {
    const Node& node = truth.node(index);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      if (node.port(number).guid() == guid) return &node.port(number).end_port();
    }
  }
  return nullptr;
}

Listing ListingOfServices(const fabric::Fabric& truth, const Table& table) {
  Listing listing{{}, table.asked, table.answered};
  for (const Record& service : table.records) {
    Registration entry{service, PortWithGuid(truth, service.GetGid(service_record::kGid).guid)};
    // An SA may show the whole lease, or what is left of it.
    if (service != service.WithOnes(service_record::kLease)) entry.earliest_end = table.asked;
    listing.entries.push_back(entry);
  }
  return listing;
}

// FullMember and NonMember.
bool Receives(const Registration& member) {
  return (member.record.Get(mc_member::kJoinState) & 0b0011) != 0;
}

Subject SubjectNow(const Port& port, uint64_t prefix) {
  return {{prefix, port.guid()}, port.lid(), LidCount(port), KeysOf(port)};
}

}  // namespace

void Registry::Settle(const fabric::Fabric& truth, const ManagedSubnet& managed,
                      const Statement& statement, Flaws& flaws) {
  const bool knows_listeners = !has_lost_track_ && !subscriptions.has_lost_track();
  const bool knows_groups = !members.has_lost_track();
  const std::vector<Listener> listeners = Listeners();
  const auto is_absent = [&](const Registration& entry) { return !IsIn(managed, entry.port); };
  if (statement.guids) ReconcileAliases(managed, *statement.guids, flaws);
  if (statement.members) ReconcileMembers(managed, *statement.members, flaws);
  if (statement.services)
    services.Reconcile(ListingOfServices(truth, *statement.services), is_absent, flaws);
  if (const std::optional<Table>& table = statement.subscriptions) {
    Listing listing{{}, table->asked, table->answered};
    for (const Record& record : table->records) {
      const Gid subscriber = record.GetGid(inform_record::kSubscriberGid);
      const Port* port = PortWithGuid(truth, subscriber.guid);
      const Record subscription = SubscriptionOf(subscriber, record.Part(inform_record::kInfo));
      const Registration* known = subscriptions.Find(subscription);
      const Lid now = port ? port->lid() : Lid(0);
      listing.entries.push_back({subscription, port, known ? known->lid : now});
    }
    subscriptions.Reconcile(listing, is_absent, flaws);
  }
  for (const Group& group : groups_) group_crossings_[group.mgid] += knows_groups ? 0 : 2;
  if (flaws.empty() && knows_listeners)
    AuditReports(listeners, Occurrences(managed.master.gid().prefix), statement.reports, flaws);
  AuditLids(flaws);
  BeginPeriod(managed);
  // What an absent port has registered may yet go, or be hidden until the port is back.
  Doubt(is_absent);
  // Reports go to the LID that a subscription came from, and no rule says what a new LID does to
  // it.
  subscriptions.DoubtIf(
      [](const Registration& entry) { return entry.port && entry.lid != entry.port->lid(); });
}

void Registry::ReconcileAliases(const ManagedSubnet& managed, const Table& table, Flaws& flaws) {
  Listing listing{{}, table.asked, table.answered};
  for (const Record& record : table.records) {
    const auto port =
        std::ranges::find(managed.end_ports, record.Get<Lid>(guid_record::kLid), &Port::lid);
    if (port == managed.end_ports.end()) {
      flaws.push_back(
          {{req::kRecordsAreTrue, "each GUIDInfoRecord is of a port there"}, ToString(record)});
      continue;
    }
    for (unsigned i = 0; i < guid_info::kGuids.entries; ++i) {
      const auto index = static_cast<unsigned>(8 * record.Get(guid_record::kBlock) + i);
      const auto guid = record.Get<Guid>(Inside(guid_record::kTable, guid_info::kGuids[i]));
      if (guid == 0 || (index == 0 && guid == (*port)->guid())) continue;
      listing.entries.push_back({AliasEntry(**port, index, guid), *port});
    }
  }
  // A port may keep an alias that the SA has forgotten, but not one that a client has deleted.
  for (const auto& [port, index] : deleted_aliases_) {
    if (!IsSureOf(*port) || aliases.has_lost_track() || port->guid(index) == 0) continue;
    flaws.push_back({{req::kAliasGuids, "a port loses an alias that is deleted"},
                     ToString(AliasEntry(*port, index, port->guid(index)))});
  }
  // The GUID of an absent port's alias may have gone to another.
  aliases.EraseIf([&](const Registration& entry) {
    return entry.in_doubt && std::ranges::any_of(listing.entries, [&](const Registration& listed) {
             return listed.port != entry.port &&
                    listed.record.SameIn(entry.record, alias_entry::kGuid);
           });
  });
  aliases.Reconcile(
      listing, [&](const Registration& entry) { return !IsIn(managed, entry.port); }, flaws);
}

void Registry::ReconcileMembers(const ManagedSubnet& managed, const Table& table, Flaws& flaws) {
  Listing listing{{}, table.asked, table.answered};
  std::set<Gid> listed_groups;
  for (const Record& record : table.records) {
    const Gid mgid = record.GetGid(mc_member::kMgid);
    listed_groups.insert(mgid);
    if (record.IsZero(mc_member::kPortGid) || std::ranges::count(groups_, mgid, &Group::mgid) == 0)
      continue;
    const Guid guid = record.GetGid(mc_member::kPortGid).guid;
    const auto own = std::ranges::find_if(managed.end_ports,
                                          [&](const Port* port) { return port->guid() == guid; });
    const Registration* alias = FindAlias(guid);
    const Port* port = alias ? alias->port : nullptr;
    if (own != managed.end_ports.end()) port = *own;
    if (IsIn(managed, port)) {
      listing.entries.push_back({record, port});
    } else {
      flaws.push_back({{req::kLostMemberLeaves, "each member is in the subnet"}, ToString(record)});
    }
  }
  members.Reconcile(listing, [](const Registration&) { return false; }, flaws);
  for (const Group& group : groups_) {
    if (!listed_groups.contains(group.mgid) || Exists(group)) continue;
    flaws.push_back(
        {{req::kGroupEnds, "a group ends with its last full member"}, ToString(group.mgid)});
  }
}

std::vector<Listener> Registry::Listeners() const {
  std::vector<Listener> listeners;
  const auto add = [&](const Registration& entry, bool is_steady) {
    if (!entry.port) return;
    const bool throughout = is_steady && !entry.in_doubt;
    std::set lids{entry.port->lid()};
    const auto resident = residents_.find(entry.port->guid());
    if (!throughout) lids.insert(entry.lid);
    if (!throughout && resident != residents_.end() && resident->second.before)
      lids.insert(resident->second.before->lid);
    listeners.push_back({entry.port, lids, entry.record.Part(inform_record::kInfo), throughout});
  };
  for (const auto& [key, entry] : subscriptions.entries())
    add(entry, steady_subscriptions_.contains(key));
  for (const Registration& entry : cancelled_) add(entry, false);
  return listeners;
}

// What has come and gone within the period, the SM may have seen any number of times.
std::vector<Occurrence> Registry::Occurrences(uint64_t prefix) const {
  std::vector<Occurrence> all = traps_;
  const auto add = [&](Trap trap, const Subject& subject, bool surely, bool is_exact) {
    if (surely || !is_exact) all.push_back({trap, subject, surely, is_exact});
  };
  for (const auto& [guid, resident] : residents_) {
    const bool is_exact = !is_all_in_doubt_ && resident.crossings <= 1;
    const Subject now = SubjectNow(*resident.port, prefix);
    add(Trap::kPortInService, now, !resident.before && resident.is_in_reach, is_exact);
    add(Trap::kPortOutOfService, resident.before.value_or(now),
        resident.before && !resident.is_in_reach, is_exact);
  }
  for (const Group& group : groups_) {
    const bool was_there = groups_before_.contains(group.mgid);
    const bool is_exact = !group.is_configured &&
                          group_crossings_.at(group.mgid) <= (was_there != Exists(group) ? 1 : 0);
    const Subject subject{group.mgid, kFirstMulticastLid, 1, {Full(group.pkey)}};
    add(Trap::kGroupCreated, subject, !was_there && Exists(group), is_exact);
    add(Trap::kGroupDeleted, subject, was_there && !Exists(group), is_exact);
  }
  return all;
}

void Registry::AuditLids(Flaws& flaws) const {
  for (const auto& [guid, resident] : residents_) {
    const Port& port = *resident.port;
    if (!IsSureOf(port) || port.lid() == resident.before->lid) continue;
    flaws.push_back({{req::kLidsAreKept, "ports that had a LID keep it"},
                     fmt::format("{} had {:#x}, and has {:#x}", port.Name(),
                                 resident.before->lid.value(), port.lid().value())});
  }
}

void Registry::BeginPeriod(const ManagedSubnet& managed) {
  residents_.clear();
  for (const Port* port : managed.end_ports)
    residents_[port->guid()] = {port, SubjectNow(*port, port->gid().prefix)};
  groups_before_.clear();
  for (const Group& group : groups_) {
    if (Exists(group)) groups_before_.insert(group.mgid);
  }
  steady_subscriptions_.clear();
  for (const auto& [key, entry] : subscriptions.entries()) steady_subscriptions_.insert(key);
  group_crossings_.clear();
  cancelled_.clear();
  deleted_aliases_.clear();
  traps_.clear();
  is_all_in_doubt_ = has_lost_track_ = false;
}

void Registry::AuditGuidTables(const std::set<const Port*>& exempt, Flaws& flaws) const {
  for (const auto& [key, alias] : aliases.entries()) {
    const auto held = alias.port->guid(alias.record.Get<unsigned>(alias_entry::kIndex));
    if (alias.in_doubt || exempt.contains(alias.port) ||
        held == alias.record.Get(alias_entry::kGuid))
      continue;
    flaws.push_back({{req::kRecordsAreTrue, "a port has each alias that the SA lists"},
                     ToString(alias.record)});
  }
}

// Groups may share an MLID, and then each other's packets.
void Registry::AuditTrees(bool senders_may_receive, Flaws& flaws) const {
  for (const auto& [key, sender] : members.entries()) {
    const auto mlid = sender.record.Get<Lid>(mc_member::kMlid);
    const Gid mgid = sender.record.GetGid(mc_member::kMgid);
    const auto flaw = [&](const Requirement& rule, const char* check, const Port& port) {
      flaws.push_back(
          {{rule, check},
           fmt::format("from {} to {}, at {}", sender.port->Name(), ToString(mgid), port.Name())});
    };
    const Spread spread = SpreadOf(*sender.port, mlid);
    if (spread.loops) {
      flaw(req::kTreeSpansMembers, "no tree has a loop", *sender.port);
      return;
    }
    std::map<const Port*, bool> receives;  // Of each port in a group of this MLID.
    for (const auto& [other_key, other] : members.entries()) {
      if (other.record.Get(mc_member::kMlid) == mlid) receives[other.port] |= Receives(other);
      const bool is_due = other.record.GetGid(mc_member::kMgid) == mgid && Receives(other);
      if (is_due && other.port != sender.port && std::ranges::count(spread.hosts, other.port) != 1)
        flaw(req::kTreeSpansMembers, "a packet reaches each member once", *other.port);
    }
    for (const Port* host : spread.hosts) {
      if (!receives.contains(host)) {
        flaw(req::kTreeSpansMembers, "a packet reaches no port outside its group", *host);
      } else if (!receives[host] && !senders_may_receive) {
        flaw(req::kSendOnlyGetsNothing, "a packet reaches no send-only member", *host);
      }
    }
  }
}

}  // namespace ibconform::model
