// What the SM tells its SA.
#pragma once

#include <vector>

#include "reference/sm/demands.h"
#include "reference/sm/subnet.h"
#include "reference/wire/notice.h"

namespace ib::sm {

// A notice, and the port or multicast group that it is about. Subscribers' filters and partitions
// are held against that subject. It is not the issuer when the SM speaks of another.
struct Event {
  wire::Notice notice;
  Gid subject{};
  LidRange lids{};
  std::vector<PKey> pkeys{};
};

inline Gid GidOf(const Port& port) { return {port.info.gid_prefix, port.guid}; }

// One of traps 64 to 67 (IBA vol. 1, 14.2.5.1).
wire::Notice NoticeAbout(const Gid& subject, wire::Trap trap, const Port& sm);

// Trap 144, with which an SM asks a master to look at it again.
wire::Notice Trap144Notice(const Port& sm);

class Administrator {
 public:
  virtual ~Administrator() = default;

  // From now on this is the subnet to answer for, until the next call. With null, the SM is no
  // longer master, and all that clients have registered is void.
  virtual void OnSubnet(const Subnet* subnet) = 0;
  virtual void OnEvent(const Event& event) = 0;
  virtual Demands CurrentDemands() const = 0;
  virtual void OnDemandsMet() = 0;
};

}  // namespace ib::sm
