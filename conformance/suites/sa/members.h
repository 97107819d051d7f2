// Checks on the members of a multicast group, and on where its packets go.
#pragma once

#include <map>
#include <vector>

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

// The JoinState of each PortGID.
using Members = std::map<Gid, uint8_t>;

// The fields that a group shares with all its members.
std::vector<Field> GroupParameters();
bool HasSelector(const Field& field);

// Creates a group in which no parameter is zero, and which any 4x link can carry.
Record DetailedCreation(const Gid& mgid, const Gid& port);

// Asks with the trusted key.
bool ExpectMembers(const Check& check, Host& asker, const Gid& mgid, const Members& expected);
// The same, once the SM has had time to notice a change.
bool AwaitMembers(const Check& check, Host& asker, const Gid& mgid, const Members& expected);

// Once the SM has had time to route the group, a packet from the sender reaches each receiver once,
// and no other port. Needs fabric control.
bool ExpectDelivery(const Check& check, Host& sender, const Record& group,
                    const std::vector<const Host*>& receivers);

}  // namespace ibconform::suites
