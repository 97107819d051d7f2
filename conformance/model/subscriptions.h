// Subscriptions as the rules state them, on raw bytes read through the suite's layouts. It shares
// no code with the reference, and is as plain as it can be rather than fast.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "conformance/spec/layouts/inform_info.h"
#include "conformance/spec/layouts/notice.h"
#include "conformance/spec/record.h"

namespace ibconform::model {

namespace inform = spec::inform_info;

// A notice, and the port that it is about.
struct Event {
  spec::Record notice{spec::notice::kLayout};
  Gid gid{};
  unsigned first_lid = 0;
  unsigned lid_count = 1;
};

// The subscriber, and the QP that the Report goes to.
using Recipient = std::pair<unsigned, uint64_t>;

inline std::vector<spec::Field> SignificantFields(const spec::Record& filter) {
  std::vector fields{inform::kGid,        inform::kIsGeneric,    inform::kType,
                     inform::kTrapNumber, inform::kProducerType, inform::kQpn};
  if (filter.IsZero(inform::kGid)) {
    fields.insert(fields.end(), {inform::kLidRangeBegin, inform::kLidRangeEnd});
  }
  return fields;
}

// The filter with all that does not count set to zero.
inline Bytes IdentityOf(const spec::Record& filter) {
  spec::Record identity(inform::kLayout);
  for (const spec::Field& field : SignificantFields(filter)) {
    identity = identity.WithFieldOf(filter, field);
  }
  return {identity.bytes().begin(), identity.bytes().end()};
}

inline bool IsAbout(const spec::Record& filter, const Event& event) {
  if (!filter.IsZero(inform::kGid)) return filter.GetGid(inform::kGid) == event.gid;
  const uint64_t begin = filter.Get(inform::kLidRangeBegin);
  const uint64_t end = filter.Get(inform::kLidRangeEnd);
  for (unsigned i = 0; i < event.lid_count; ++i) {
    const unsigned lid = event.first_lid + i;
    if (begin == 0xFFFF || (end == 0 && lid == begin) || (begin <= lid && lid <= end)) return true;
  }
  return false;
}

inline bool Wants(const spec::Record& filter, const Event& event) {
  const auto agrees = [&](const spec::Field& ours, const spec::Field& theirs) {
    return filter == filter.WithOnes(ours) || filter.Get(ours) == event.notice.Get(theirs);
  };
  return IsAbout(filter, event) &&
         filter.Get(inform::kIsGeneric) == event.notice.Get(spec::notice::kIsGeneric) &&
         agrees(inform::kType, spec::notice::kType) &&
         agrees(inform::kTrapNumber, spec::notice::kTrapNumber) &&
         agrees(inform::kProducerType, spec::notice::kProducerType);
}

class SubscriptionTable {
 public:
  void Subscribe(unsigned subscriber, uint64_t source_qp, bool trusted,
                 const spec::Record& filter) {
    trusted_[{subscriber, IdentityOf(filter.With(inform::kQpn, source_qp))}] = trusted;
  }

  bool Unsubscribe(unsigned subscriber, const spec::Record& filter) {
    return trusted_.erase({subscriber, IdentityOf(filter)}) == 1;
  }

  std::multiset<Recipient> Reports(const Event& event) const {
    const uint64_t trap = event.notice.Get(spec::notice::kTrapNumber);
    const bool secret = event.notice.Get(spec::notice::kIsGeneric) && trap >= 256 && trap <= 259;
    std::multiset<Recipient> recipients;
    for (const auto& [key, trusted] : trusted_) {
      const spec::Record filter(inform::kLayout, key.second);
      if (Wants(filter, event) && (trusted || !secret)) {
        recipients.emplace(key.first, filter.Get(inform::kQpn));
      }
    }
    return recipients;
  }

  size_t size() const { return trusted_.size(); }

 private:
  std::map<std::pair<unsigned, Bytes>, bool> trusted_;
};

}  // namespace ibconform::model
