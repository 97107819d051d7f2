// How a query's MTU, rate and packet lifetime are met. Each is a wish only if the query names both
// the value and its selector.
#pragma once

#include <optional>

#include "reference/sa/query.h"
#include "reference/wire/rate.h"

namespace ib::sa {

struct Quality {
  wire::Mtu mtu{};
  wire::Rate rate{};
  uint8_t life = 0;
};

template <class Value>
struct Wish {
  wire::Selector selector = wire::Selector::kBest;
  Value value{};
};

struct Wishes {
  // Takes the six components from a member of the query's record, and waives them.
  template <class Record>
  Wishes(ComponentMask& query, const Record& record) {
    if (query.Names(record.mtu_selector, record.mtu)) mtu = {record.mtu_selector, record.mtu};
    if (query.Names(record.rate_selector, record.rate)) rate = {record.rate_selector, record.rate};
    if (query.Names(record.life_selector, record.life)) life = {record.life_selector, record.life};
    query.Waive(record.mtu_selector, record.mtu, record.rate_selector, record.rate,
                record.life_selector, record.life);
  }

  // Whether they use only codes that are defined.
  bool valid() const;
  bool AreMetBy(const Quality& quality) const;
  // The best that meets them without exceeding `limit`. A sender can always use smaller packets, or
  // send more slowly.
  std::optional<Quality> BestWithin(const Quality& limit) const;

  Wish<wire::Mtu> mtu;
  Wish<wire::Rate> rate;
  Wish<uint8_t> life;
};

}  // namespace ib::sa
