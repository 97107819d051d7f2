// What one master's SA must hold for its clients, and must have told them, after any actions.
//
// Time is divided into periods, each of which ends when the subnet has settled. Requests and
// changes are noted as they happen. `Settle` then holds the SA to them, and begins the next period.
#pragma once

#include "conformance/model/ledger.h"
#include "conformance/model/managed_subnet.h"
#include "conformance/model/reports.h"

namespace ibconform::model {

// What a request must be answered with.
enum class Due : uint8_t { kAcceptance, kRefusal, kEither };

// A group that clients use. Its first full member creates it, unless the SM was configured with it.
// Such a one can always be joined, but an SA may take it to end and begin anew with its full
// members.
struct Group {
  Gid mgid;
  PKey pkey;
  Mtu mtu;
  unsigned megabits;
  bool is_configured = false;
};

// An entry of a port's GUID table, as a record of our own.
namespace alias_entry {
inline constexpr Field kPortGuid{"PortGUID", 0, 64};
inline constexpr Field kGuid{"GUID", 64, 64};
inline constexpr Field kIndex{"Index", 128, 8};
inline constexpr std::array kFields{kPortGuid, kGuid, kIndex};
inline constexpr Layout kLayout{"Alias", "", 0, 17, kFields};
}  // namespace alias_entry

Record AliasEntry(const Port& port, unsigned index, Guid guid);
// The InformInfoRecord for an InformInfo.
Record SubscriptionOf(const Gid& subscriber, const Record& filter);

struct Table {
  std::vector<Record> records;
  Instant asked;
  Instant answered;
};

// What the SA says once the subnet has settled. A table that it lacks is left out.
struct Statement {
  std::optional<Table> members;
  std::optional<Table> services;
  std::optional<Table> subscriptions;
  std::optional<Table> guids;
  std::vector<SentReport> reports;  // Of the period.
};

class Registry {
 public:
  Registry();

  // --- Requests. Each is noted once it has been accepted. ---

  void UseGroups(std::vector<Group> groups) { groups_ = std::move(groups); }
  const std::vector<Group>& groups() const { return groups_; }
  bool Exists(const Group& group) const;
  uint8_t JoinStateOf(const Gid& mgid, const Gid& member) const;
  Due DueForJoin(const Port& port, const Group& group, uint8_t join_state) const;
  // The record has all of the member's JoinState, which may be none.
  void NoteMembership(const Port& port, const Record& record);

  void NoteService(const Port& port, const Record& service, Instant asked, Instant answered);
  // Takes an InformInfo, which subscribes or cancels.
  void NoteSubscription(const Port& port, const Record& filter);

  const Registration* AliasAt(const Port& port, unsigned index) const;
  const Registration* FindAlias(Guid guid) const;
  bool IsInAGroup(Guid guid) const;
  // With GUID 0, the entry was deleted.
  void NoteAlias(const Port& port, unsigned index, Guid guid);

  Ledger members;
  Ledger services;
  Ledger subscriptions;
  Ledger aliases;

  // --- What happens to the subnet ---

  // To be called after each step of a change. What a port has registered is in doubt once the port
  // has been out of reach, however briefly.
  void NoteReach(const ManagedSubnet& managed);
  void NoteTrap(const Port& issuer, Trap trap, bool arrives_once);
  // A sweep was disturbed, so the SM may have missed any port.
  void DoubtAll();
  // The SM may have been another's standby meanwhile, or has only just become master.
  void LoseTrack();
  // Whether the SM has surely known this port throughout the period.
  bool IsSureOf(const Port& port) const;

  // --- The end of a period. If there are flaws, the registry is of no further use. ---

  void Settle(const fabric::Fabric& truth, const ManagedSubnet& managed, const Statement& statement,
              Flaws& flaws);
  void AuditGuidTables(const std::set<const Port*>& exempt, Flaws& flaws) const;
  // Each member's packets reach each member that receives once, and nobody else.
  void AuditTrees(bool senders_may_receive, Flaws& flaws) const;

 private:
  // A port that has been in reach during the period.
  struct Resident {
    const Port* port;
    std::optional<Subject> before{};  // If it was there at the start.
    bool is_in_reach = true;
    unsigned crossings = 0;  // Into reach, and out of it.
    bool keeps_lid = true;
  };

  void Doubt(const std::function<bool(const Registration&)>& wanted);
  void ReconcileAliases(const ManagedSubnet& managed, const Table& table, Flaws& flaws);
  void ReconcileMembers(const ManagedSubnet& managed, const Table& table, Flaws& flaws);
  std::vector<Listener> Listeners() const;
  std::vector<Occurrence> Occurrences(uint64_t prefix) const;
  void AuditLids(Flaws& flaws) const;
  void BeginPeriod(const ManagedSubnet& managed);

  std::vector<Group> groups_;

  // Of the period.
  std::map<Guid, Resident> residents_;
  std::set<Gid> groups_before_;
  std::map<Gid, unsigned> group_crossings_;  // How often requests have created or ended each.
  std::set<Bytes> steady_subscriptions_;
  std::vector<Registration> cancelled_;
  std::vector<std::pair<const Port*, unsigned>> deleted_aliases_;
  std::vector<Occurrence> traps_;
  bool is_all_in_doubt_ = false;
  bool has_lost_track_ = true;
};

}  // namespace ibconform::model
