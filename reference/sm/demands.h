// What the SA has promised to its clients, and the SM must make true in the devices.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "reference/wire/tables.h"

namespace ib::sm {

struct Member {
  Guid port{};
  bool receives = false;
};

using MulticastGroups = std::map<Lid, std::vector<Member>>;

// The GUID blocks of each port that has asked for aliases.
using AliasBlocks = std::map<Guid, std::map<uint8_t, wire::GuidInfo>>;

struct Demands {
  MulticastGroups groups;
  AliasBlocks aliases;
  std::set<Guid> vl_readings;  // The nodes whose lane tables a client is waiting for.
};

}  // namespace ib::sm
