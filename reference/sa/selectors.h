// How a query's MTU, rate and packet lifetime are met. Each counts only if the query names both
// the value and its selector.
#pragma once

#include <optional>

#include "reference/sa/query.h"
#include "reference/wire/rate.h"

namespace ib::sa {

struct Quality {
  wire::Mtu mtu{};
  wire::Rate rate{};
  uint8_t packet_life_time = 0;
};

template <class Value>
struct Selection {
  wire::Selector selector = wire::Selector::kBest;
  Value value{};
};

struct Selectors {
  // Takes the six components from a member of the query's record, and waives them.
  template <class Record>
  Selectors(ComponentMask& query, const Record& record) {
    if (query.Names(record.mtu_selector, record.mtu)) mtu = {record.mtu_selector, record.mtu};
    if (query.Names(record.rate_selector, record.rate)) rate = {record.rate_selector, record.rate};
    if (query.Names(record.packet_life_time_selector, record.packet_life_time))
      packet_life_time = {record.packet_life_time_selector, record.packet_life_time};
    query.Waive(record.mtu_selector, record.mtu, record.rate_selector, record.rate,
                record.packet_life_time_selector, record.packet_life_time);
  }

  // Whether they use only codes that are defined.
  bool valid() const;
  bool AreMetBy(const Quality& quality) const;
  // The best that meets them without exceeding `limit`. A sender can always use smaller packets, or
  // send more slowly.
  std::optional<Quality> BestWithin(const Quality& limit) const;

  Selection<wire::Mtu> mtu;
  Selection<wire::Rate> rate;
  Selection<uint8_t> packet_life_time;
};

}  // namespace ib::sa
