// Shares something finite out among peers, so that no one of them can use it up.
//
// A fixed share would have to be small, and would lie idle for most peers. Here a peer gets more
// while it holds less than is still free: alone it can have half, the next half of the rest, and so
// on. A newcomer is turned away only when nothing at all is left.
#pragma once

#include <cstddef>
#include <map>

namespace ib::access {

template <class Peer>
class Quota {
 public:
  explicit Quota(size_t capacity) : capacity_(capacity) {}

  bool HasRoomFor(const Peer& peer) const {
    const auto entry = held_.find(peer);
    return used_ + (entry == held_.end() ? 0 : entry->second) < capacity_;
  }

  // It does not ask: what a peer takes at once may lead past its share.
  void Take(const Peer& peer, size_t amount = 1) {
    if (amount == 0) return;
    used_ += amount;
    held_[peer] += amount;
  }

  void GiveBack(const Peer& peer, size_t amount = 1) {
    if (amount == 0) return;
    used_ -= amount;
    held_.at(peer) -= amount;
    if (held_.at(peer) == 0) held_.erase(peer);
  }

  size_t used() const { return used_; }

 private:
  size_t capacity_;
  size_t used_ = 0;
  std::map<Peer, size_t> held_;  // Only those that hold something.
};

}  // namespace ib::access
