// Alias GUIDs: more names for a port, as virtual functions need (IBA vol. 1, 15.2.5.18).
#pragma once

#include <map>

#include "reference/sa/query.h"
#include "reference/sm/demands.h"
#include "reference/wire/topology_records.h"

namespace ib::sa {

class Aliases {
 public:
  Answer Find(const Request& request, const sm::Subnet& subnet) const;
  // Gives each named entry the GUID asked for, or one of the SA's choice for zero. An entry stays
  // as it is if its GUID is taken.
  Answer Set(const Request& request, const sm::Subnet& subnet);
  // Refuses to delete an alias for which `in_use` holds.
  Answer Delete(const Request& request, const sm::Subnet& subnet,
                const std::function<bool(Guid)>& in_use);
  void Forget(Guid port);

  // The port that has this GUID as its own or as an alias.
  const sm::Port* FindPort(Guid guid, const sm::Subnet& subnet) const;
  // The port's own GUID, and then its aliases.
  std::vector<Guid> GuidsOf(const sm::Port& port) const;
  const sm::AliasBlocks& blocks() const { return blocks_; }

 private:
  wire::GuidInfo BlockOf(const sm::Port& port, uint8_t number) const;
  Guid UnusedGuid(const sm::Subnet& subnet);

  sm::AliasBlocks blocks_;
  std::map<Guid, Guid> port_by_alias_;
  uint64_t last_made_ = 0;
};

}  // namespace ib::sa
