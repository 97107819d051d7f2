#include "reference/sa/services.h"

#include "reference/wire/mc_member_record.h"

namespace ib::sa {
namespace {

using ServiceQuery = Query<wire::ServiceRecord>;

PKey PartitionOf(const ServiceQuery& query) {
  return query.Names(query->pkey) ? query->pkey : kDefaultPKey;
}

// C15-0.1.13: both the requester and the service's port must be in the service's partition
// [sa.services-stay-in-partition].
bool IsInPartition(const ServiceQuery& query, const Request& request, const View& view) {
  if (!query.Names(query->pkey)) return true;
  const sm::Port* port = view.aliases.FindPort(query->gid.guid, view.subnet);
  const bool port_is_in = wire::IsMulticast(query->gid) || (port && port->IsIn(query->pkey));
  return port_is_in && request.requester.IsIn(query->pkey);
}

// To change a record that has a key, a stranger must know that key, or the SA's.
bool Unlocks(const ServiceQuery& query, const Request& request, const wire::ServiceRecord& stored) {
  if (stored.key == wire::ServiceKey{} || request.trusted) return true;
  return query.Names(query->key) ? query->key == stored.key
                                 : request.requester.guid == stored.gid.guid;
}

}  // namespace

// A service without a P_Key is for all to see (C15-0.2-1.3) [sa.services-stay-in-partition].
bool Services::Entry::IsVisibleTo(const Request& request) const {
  return !is_partitioned || request.trusted || request.requester.IsIn(record.pkey);
}

wire::ServiceRecord Services::Entry::AsShownTo(const Request& request) const {
  wire::ServiceRecord shown = record;
  // The key is what lets a stranger change the record [sa.service-key-hidden].
  if (!request.trusted) shown.key = {};  // C15-0.2.2
  if (expiry) shown.lease = std::chrono::ceil<std::chrono::seconds>(*expiry - request.now).count();
  return shown;
}

Answer Services::Find(const Request& request) const {
  ServiceQuery query(request);
  query.Waive(query->key);
  for (const auto& [identity, entry] : entries_) {
    if (!entry.IsVisibleTo(request) || entry.HasExpired(request.now)) continue;
    if (query.Names(query->key) && query->key != entry.record.key) continue;
    query.Offer(entry.AsShownTo(request));
  }
  return query.TakeAnswer();
}

Answer Services::Set(const Request& request, const View& view) {
  const ServiceQuery query(request);
  if (!query.Names(query->id, query->gid)) return wire::Status::kInsufficientComponents;
  if (!IsInPartition(query, request, view)) return wire::Status::kRequestInvalid;
  // These three name a service, so a Set with the same ones replaces its record [sa.services-kept].
  const Identity identity{query->id, query->gid, PartitionOf(query)};
  const Entry* old = FindLive(identity, request.now);
  if (old && !Unlocks(query, request, old->record)) return wire::Status::kRequestInvalid;
  // A renewal takes no more room. A record that another port replaces counts as that port's.
  const Guid registrant = request.requester.guid;
  const bool renews = old && old->registrant == registrant;
  if (!renews && !MakeRoomFor(registrant, request.now)) return wire::Status::kNoResources;

  Entry entry{*query, query.Names(query->pkey), registrant};
  entry.record.pkey = PartitionOf(query);
  // A field that the mask does not name may hold anything, so it gets its default
  // [sa.service-defaults].
  if (!query.Names(query->key)) entry.record.key = {};
  if (!query.Names(query->lease)) entry.record.lease = wire::kIndefiniteLease;
  if (entry.record.lease != wire::kIndefiniteLease) {
    // A provider that dies stops renewing, and its record goes with it [sa.service-lease].
    entry.expiry = request.now + std::chrono::seconds(entry.record.lease);
  }
  Remove(identity);
  entries_.emplace(identity, entry);
  quota_.Take(registrant);
  return Answer::With(entry.AsShownTo(request));
}

Answer Services::Delete(const Request& request, const View& view) {
  const ServiceQuery query(request);
  if (!IsInPartition(query, request, view)) return wire::Status::kRequestInvalid;
  // Clients send back the record that they were shown, whatever their mask says.
  const Identity identity{query->id, query->gid, IsValid(query->pkey) ? query->pkey : kDefaultPKey};
  const Entry* entry = FindLive(identity, request.now);
  if (!entry || !entry->IsVisibleTo(request)) return wire::Status::kNoRecords;
  if (!Unlocks(query, request, entry->record)) return wire::Status::kRequestInvalid;
  Answer answer = Answer::With(entry->AsShownTo(request));
  Remove(identity);
  return answer;
}

Services::Entry* Services::FindLive(const Identity& identity, Instant now) {
  const auto entry = entries_.find(identity);
  return entry == entries_.end() || entry->second.HasExpired(now) ? nullptr : &entry->second;
}

bool Services::MakeRoomFor(Guid registrant, Instant now) {
  if (quota_.HasRoomFor(registrant)) return true;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto& [identity, entry] = *next++;
    if (entry.HasExpired(now)) Remove(identity);
  }
  return quota_.HasRoomFor(registrant);
}

void Services::Remove(const Identity& identity) {
  if (const auto gone = entries_.extract(identity)) quota_.GiveBack(gone.mapped().registrant);
}

}  // namespace ib::sa
