// The shrinker that histories and malformed MADs share.
#pragma once

#include <algorithm>
#include <vector>

namespace ibconform::explorer {

// Removes ever shorter runs of items, until no single one can go.
template <class Item, class Predicate>
std::vector<Item> Minimal(std::vector<Item> items, const Predicate& suffices) {
  for (auto run = std::max<std::ptrdiff_t>(1, std::ssize(items) / 2); run > 0;) {
    const size_t before = items.size();
    for (std::ptrdiff_t start = 0; start < std::ssize(items);) {
      std::vector<Item> rest = items;
      rest.erase(rest.begin() + start, rest.begin() + std::min(start + run, std::ssize(rest)));
      if (suffices(rest)) {
        items = std::move(rest);
      } else {
        start += run;
      }
    }
    if (run > 1 || items.size() == before) run /= 2;
  }
  return items;
}

}  // namespace ibconform::explorer
