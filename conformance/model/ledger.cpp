#include "conformance/model/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ibconform::model {
namespace {

// The record with nothing but these fields.
Record Reduced(const Record& record, const std::vector<Field>& fields) {
  Record reduced(record.layout());
  for (const Field& field : fields) {
    field.width <= 64 ? reduced.Set(field, record.Get(field))
                      : reduced.SetBytes(field, record.GetBytes(field));
  }
  return reduced;
}

}  // namespace

Bytes Ledger::KeyOf(const Record& record) const {
  const Record key = Reduced(record, kind_->identity);
  return {key.bytes().begin(), key.bytes().end()};
}

const Registration* Ledger::Find(const Record& record) const {
  const auto found = entries_.find(KeyOf(record));
  return found == entries_.end() ? nullptr : &found->second;
}

bool Ledger::IsCertain() const {
  return !has_lost_track_ &&
         std::ranges::none_of(entries_, [](const auto& entry) { return entry.second.in_doubt; });
}

void Ledger::EraseIf(const std::function<bool(const Registration&)>& wanted) {
  std::erase_if(entries_, [&](const auto& entry) { return wanted(entry.second); });
}

void Ledger::DoubtIf(const std::function<bool(const Registration&)>& wanted) {
  for (auto& [key, entry] : entries_) entry.in_doubt = entry.in_doubt || wanted(entry);
}

void Ledger::LoseTrack() {
  has_lost_track_ = true;
  DoubtIf([](const Registration&) { return true; });
}

void Ledger::Reconcile(const Listing& listing,
                       const std::function<bool(const Registration&)>& may_be_hidden,
                       Flaws& flaws) {
  std::set<Bytes> keys;
  for (const Registration& listed : listing.entries) {
    if (!keys.insert(KeyOf(listed.record)).second)
      AddFlaw("no {} is listed twice", listed.record, flaws);
    has_lost_track_ ? Put(listed) : Confirm(listed, listing, flaws);
  }
  std::erase_if(entries_, [&](const auto& keyed) {
    const auto& [key, entry] = keyed;
    if (keys.contains(key)) return false;
    if (entry.IsSureAt(listing.answered)) AddFlaw("each {} is listed", entry.record, flaws);
    return !may_be_hidden(entry);
  });
  has_lost_track_ = false;
}

void Ledger::Confirm(const Registration& listed, const Listing& listing, Flaws& flaws) {
  const auto found = entries_.find(KeyOf(listed.record));
  if (found == entries_.end()) {
    AddFlaw("no {} is listed that has ended or never was", listed.record, flaws);
    return;
  }
  Registration& entry = found->second;
  entry.in_doubt = false;
  if (listing.asked > entry.latest_end) AddFlaw("each {} ends with its lease", entry.record, flaws);
  const Record given = Reduced(listed.record, kind_->contents);
  const Record wanted = Reduced(entry.record, kind_->contents);
  if (given == wanted) return;
  AddFlaw("each {} is listed as it was registered", entry.record, flaws);
  flaws.back().detail += fmt::format(" has {}, not {}", ToString(given), ToString(wanted));
}

void Ledger::AddFlaw(const char* check, const Record& record, Flaws& flaws) const {
  flaws.push_back({{kind_->rule, fmt::format(fmt::runtime(check), kind_->noun)},
                   ToString(Reduced(record, kind_->identity))});
}

}  // namespace ibconform::model
