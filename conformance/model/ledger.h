// One of the tables that an SA keeps for its clients, as far as the rules fix it.
//
// They often do not. An SM may or may not notice that a port was gone for a moment, and a new
// master may or may not have the old one's records. So an entry is sure or in doubt, and a whole
// ledger can have lost track. Reading the SA's table then shows which of the allowed outcomes has
// come about, and from there on the SA is held to that one.
#pragma once

#include <functional>
#include <map>

#include "conformance/model/flaw.h"
#include "conformance/model/vocabulary.h"

namespace ibconform::model {

struct Registration {
  Record record;
  const Port* port;  // Whose it is. Null if no port has the address in the record.
  Lid lid{};         // That port's, when this was registered.
  bool in_doubt = false;
  // A lease may run out from the first of these, and must have by the second.
  Instant earliest_end = Instant::max();
  Instant latest_end = Instant::max();

  bool IsSureAt(Instant time) const { return !in_doubt && time < earliest_end; }
};

struct LedgerKind {
  const char* noun;  // For the names of checks.
  const Requirement& rule;
  std::vector<Field> identity;
  std::vector<Field> contents;
};

// A table as the SA has given it, at some moment between the two.
struct Listing {
  std::vector<Registration> entries;
  Instant asked;
  Instant answered;
};

class Ledger {
 public:
  using Entries = std::map<Bytes, Registration>;

  explicit Ledger(const LedgerKind& kind) : kind_(&kind) {}

  const Entries& entries() const { return entries_; }
  Bytes KeyOf(const Record& record) const;
  const Registration* Find(const Record& record) const;
  bool has_lost_track() const { return has_lost_track_; }
  bool IsCertain() const;

  void Put(const Registration& entry) { entries_.insert_or_assign(KeyOf(entry.record), entry); }
  void Erase(const Record& record) { entries_.erase(KeyOf(record)); }
  void EraseIf(const std::function<bool(const Registration&)>& wanted);
  // Each may be gone.
  void DoubtIf(const std::function<bool(const Registration&)>& wanted);
  // Anything may be there.
  void LoseTrack();

  // Finds what is missing, extra or changed, and ends the doubts that the listing settles. An entry
  // that `may_be_hidden` stays in doubt if it is not listed.
  void Reconcile(const Listing& listing,
                 const std::function<bool(const Registration&)>& may_be_hidden, Flaws& flaws);

 private:
  void Confirm(const Registration& listed, const Listing& listing, Flaws& flaws);
  void AddFlaw(const char* check, const Record& record, Flaws& flaws) const;

  const LedgerKind* kind_;
  Entries entries_;
  bool has_lost_track_ = false;
};

}  // namespace ibconform::model
