// Requests that subscribe to events.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

// In any field that filters notices, all ones match each.
inline constexpr uint64_t kAny = ~uint64_t{0};

// To all generic notices from anywhere.
inline Record SubscriptionToAll() {
  return Record(inform_info::kLayout)
      .Set(inform_info::kLidRangeBegin, kAny)
      .Set(inform_info::kIsGeneric, 1)
      .Set(inform_info::kSubscribe, 1)
      .Set(inform_info::kType, kAny)
      .Set(inform_info::kTrapNumber, kAny)
      .Set(inform_info::kRespTimeValue, 16)
      .Set(inform_info::kProducerType, kAny)
      .WithComponents(0);
}

// InformInfo is no record, so a Set of it has no component mask.
template <class Value>
Record Narrowed(const Record& subscription, const Field& field, const Value& value) {
  return subscription.With(field, value).WithComponents(0);
}

inline Record Subscription(Trap trap) {
  return Narrowed(SubscriptionToAll(), inform_info::kTrapNumber, trap);
}

inline Record VendorSubscription(uint64_t vendor, uint64_t device) {
  return Narrowed(
      SubscriptionToAll().With(inform_info::kIsGeneric, 0).With(inform_info::kProducerType, vendor),
      inform_info::kTrapNumber, device);
}

inline Record FromGid(const Record& subscription, const Gid& gid) {
  return Narrowed(subscription, inform_info::kGid, gid);
}

inline Record FromLids(const Record& subscription, uint64_t begin, uint64_t end) {
  return Narrowed(subscription.With(inform_info::kLidRangeBegin, begin), inform_info::kLidRangeEnd,
                  end);
}

// `qp` is where the subscription came from.
inline Record Cancelling(const Record& subscription, Qpn qp = kGsiQp) {
  return Narrowed(subscription.With(inform_info::kSubscribe, 0), inform_info::kQpn, qp);
}

}  // namespace ibconform::suites
