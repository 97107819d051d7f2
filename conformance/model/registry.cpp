// What the registry makes of requests and changes.
#include "conformance/model/registry.h"

#include <algorithm>
#include <utility>

#include "conformance/model/partitions.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/services.h"
#include "conformance/spec/requirements/subscriptions.h"

namespace ibconform::model {
namespace {

// An SA may count in whole seconds, and look for ended leases only now and then.
constexpr Duration kLeaseSlack = 2s;
constexpr uint64_t kEndless = 0xFFFFFFFF;

Field InFilter(const Field& field) { return Inside(inform_record::kInfo, field); }

const LedgerKind& Memberships() {
  namespace member = mc_member;
  static const LedgerKind kKind{
      "member of a group",
      req::kGroupsListed,
      {member::kMgid, member::kPortGid},
      {member::kJoinState, member::kMlid, member::kQKey, member::kMtu, member::kRate}};
  return kKind;
}

const LedgerKind& Services() {
  namespace service = service_record;
  static const LedgerKind kKind{"service",
                                req::kServicesKept,
                                {service::kId, service::kGid, service::kPKey},
                                {service::kName, service::kData8, service::kData64}};
  return kKind;
}

const LedgerKind& Subscriptions() {
  static const LedgerKind kKind{
      "subscription",
      req::kInformRecords,
      {inform_record::kSubscriberGid, InFilter(inform_info::kGid),
       InFilter(inform_info::kLidRangeBegin), InFilter(inform_info::kLidRangeEnd),
       InFilter(inform_info::kTrapNumber)},
      {InFilter(inform_info::kIsGeneric), InFilter(inform_info::kType),
       InFilter(inform_info::kProducerType)}};
  return kKind;
}

const LedgerKind& Aliases() {
  static const LedgerKind kKind{"alias",
                                req::kAliasGuids,
                                {alias_entry::kPortGuid, alias_entry::kIndex},
                                {alias_entry::kGuid}};
  return kKind;
}

// FullMember and SendOnlyFullMember.
bool KeepsGroupAlive(uint64_t join_state) { return (join_state & 0b1001) != 0; }

bool IsOf(const Registration& member, const Gid& mgid) {
  return member.record.GetGid(mc_member::kMgid) == mgid;
}

bool HasFullMember(const Ledger& members, const Gid& mgid, bool surely) {
  return std::ranges::any_of(members.entries(), [&](const auto& entry) {
    const Registration& member = entry.second;
    return IsOf(member, mgid) && KeepsGroupAlive(member.record.Get(mc_member::kJoinState)) &&
           !(surely && member.in_doubt);
  });
}

bool Overlap(const Port& a, const Port& b) { return a.Owns(b.lid()) || b.Owns(a.lid()); }

}  // namespace

Record AliasEntry(const Port& port, unsigned index, Guid guid) {
  return Record(alias_entry::kLayout)
      .Set(alias_entry::kPortGuid, port.guid())
      .Set(alias_entry::kIndex, index)
      .Set(alias_entry::kGuid, guid);
}

Registry::Registry()
    : members(Memberships()),
      services(Services()),
      subscriptions(Subscriptions()),
      aliases(Aliases()) {}

bool Registry::Exists(const Group& group) const {
  return group.is_configured || HasFullMember(members, group.mgid, /*surely=*/false);
}

uint8_t Registry::JoinStateOf(const Gid& mgid, const Gid& member) const {
  const Registration* entry = members.Find(
      Record(mc_member::kLayout).Set(mc_member::kMgid, mgid).Set(mc_member::kPortGid, member));
  return entry ? entry->record.Get<uint8_t>(mc_member::kJoinState) : 0;
}

Due Registry::DueForJoin(const Port& port, const Group& group, uint8_t join_state) const {
  const bool fits = HoldsPKey(port, group.pkey) && MegabitsOf(port.rate()) >= group.megabits &&
                    port.info().Get<Mtu>(port_info::kMtuCap) >= group.mtu;
  return fits && (Exists(group) || KeepsGroupAlive(join_state)) ? Due::kAcceptance : Due::kRefusal;
}

void Registry::NoteMembership(const Port& port, const Record& record) {
  const Group& group = *std::ranges::find(groups_, record.GetGid(mc_member::kMgid), &Group::mgid);
  const bool existed = Exists(group);
  const bool had_full_member = HasFullMember(members, group.mgid, /*surely=*/false);
  record.IsZero(mc_member::kJoinState) ? members.Erase(record) : members.Put({record, &port});
  if (Exists(group) != existed) ++group_crossings_[group.mgid];
  if (!had_full_member || HasFullMember(members, group.mgid, /*surely=*/false)) return;
  const auto is_member = [&](const Registration& member) { return IsOf(member, group.mgid); };
  group.is_configured ? members.DoubtIf(is_member) : members.EraseIf(is_member);
}

void Registry::NoteService(const Port& port, const Record& service, Instant asked,
                           Instant answered) {
  Registration entry{service, &port};
  if (const uint64_t seconds = service.Get(service_record::kLease); seconds != kEndless) {
    entry.earliest_end = asked + seconds * 1s - kLeaseSlack;
    entry.latest_end = answered + seconds * 1s + kLeaseSlack;
  }
  services.Put(entry);
}

// Beside a GID the LID range does not count.
Record SubscriptionOf(const Gid& subscriber, const Record& filter) {
  Record significant = filter;
  if (!filter.IsZero(inform_info::kGid))
    significant.Set(inform_info::kLidRangeBegin, 0).Set(inform_info::kLidRangeEnd, 0);
  return Record(inform_record::kLayout)
      .Set(inform_record::kSubscriberGid, subscriber)
      .Set(inform_record::kInfo, significant);
}

void Registry::NoteSubscription(const Port& port, const Record& filter) {
  const Record record = SubscriptionOf(port.gid(), filter);
  if (filter.Get(inform_info::kSubscribe)) {
    subscriptions.Put({record, &port, port.lid()});
    return;
  }
  if (const Registration* entry = subscriptions.Find(record)) cancelled_.push_back(*entry);
  steady_subscriptions_.erase(subscriptions.KeyOf(record));
  subscriptions.Erase(record);
}

const Registration* Registry::AliasAt(const Port& port, unsigned index) const {
  return aliases.Find(AliasEntry(port, index, Guid(0)));
}

const Registration* Registry::FindAlias(Guid guid) const {
  for (const auto& [key, entry] : aliases.entries()) {
    if (entry.record.Get(alias_entry::kGuid) == guid) return &entry;
  }
  return nullptr;
}

bool Registry::IsInAGroup(Guid guid) const {
  return std::ranges::any_of(members.entries(), [&](const auto& entry) {
    return entry.second.record.GetGid(mc_member::kPortGid).guid == guid;
  });
}

void Registry::NoteAlias(const Port& port, unsigned index, Guid guid) {
  std::erase(deleted_aliases_, std::pair(&port, index));
  aliases.EraseIf([&](const auto& old) { return old.record.Get(alias_entry::kGuid) == guid; });
  if (guid != 0) {
    aliases.Put({AliasEntry(port, index, guid), &port});
    return;
  }
  if (AliasAt(port, index)) deleted_aliases_.emplace_back(&port, index);
  aliases.Erase(AliasEntry(port, index, guid));
}

void Registry::NoteReach(const ManagedSubnet& managed) {
  for (const Port* port : managed.end_ports)
    residents_.try_emplace(port->guid(), Resident{.port = port, .is_in_reach = false});
  for (auto& [guid, resident] : residents_) {
    const Port* port = resident.port;
    const bool is_in_reach = std::ranges::count(managed.end_ports, port) > 0;
    resident.crossings += is_in_reach != std::exchange(resident.is_in_reach, is_in_reach);
    const auto contests = [&](const Port* other) {
      return other != port && Overlap(*other, *port);
    };
    if (port->lid() == 0 || std::ranges::any_of(managed.end_ports, contests))
      resident.keeps_lid = false;
  }
  Doubt([&](const Registration& entry) { return !entry.port || !IsSureOf(*entry.port); });
  // An SA drops a subscription by address if that comes to name a port in no shared partition.
  subscriptions.DoubtIf([](const Registration& entry) {
    return entry.record.Get(InFilter(inform_info::kLidRangeBegin)) != kPermissiveLid &&
           entry.port && !entry.port->Admits(Limited(kDefaultPKey));
  });
}

void Registry::NoteTrap(const Port& issuer, Trap trap, bool arrives_once) {
  traps_.push_back({trap,
                    {issuer.gid(), issuer.lid(), LidCount(issuer), KeysOf(issuer)},
                    arrives_once,
                    arrives_once});
}

void Registry::DoubtAll() {
  is_all_in_doubt_ = true;
  Doubt([](const Registration&) { return true; });
}

void Registry::LoseTrack() {
  has_lost_track_ = is_all_in_doubt_ = true;
  for (Ledger* ledger : {&members, &services, &subscriptions, &aliases}) ledger->LoseTrack();
}

bool Registry::IsSureOf(const Port& port) const {
  const auto resident = residents_.find(port.guid());
  return !is_all_in_doubt_ && resident != residents_.end() && resident->second.before &&
         resident->second.crossings == 0 && resident->second.keeps_lid;
}

// A group may end with the full members that are in doubt, and then its others go too.
void Registry::Doubt(const std::function<bool(const Registration&)>& wanted) {
  for (Ledger* ledger : {&members, &services, &subscriptions, &aliases}) ledger->DoubtIf(wanted);
  for (const Group& group : groups_) {
    if (HasFullMember(members, group.mgid, /*surely=*/true) ==
        HasFullMember(members, group.mgid, /*surely=*/false))
      continue;
    members.DoubtIf([&](const Registration& member) { return IsOf(member, group.mgid); });
  }
}

}  // namespace ibconform::model
