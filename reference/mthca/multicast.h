// Which QPs get the packets of which multicast groups. The adapter keeps that in a hash table
// with chains, which the driver edits entry by entry.
#pragma once

#include <set>

#include "reference/mthca/adapter.h"

namespace ib::mthca {

class MulticastTable {
 public:
  explicit MulticastTable(Adapter& adapter);

  // Attaching twice is the same as once.
  void Attach(Qpn qp, const Gid& group);
  void Detach(Qpn qp, const Gid& group);
  bool IsAttached(Qpn qp) const;

 private:
  struct Place {
    uint32_t index;
    MgmEntry entry;
  };

  // From the group's bucket to its entry, or to the chain's end if it has none.
  std::vector<Place> ChainTo(const Gid& group);
  void Unlink(std::vector<Place> chain);
  Place Read(uint32_t index);
  void Write(const Place& place);

  Adapter& adapter_;
  NumberPool overflow_;
  std::set<std::pair<Qpn, Gid>> attached_;
};

}  // namespace ib::mthca
