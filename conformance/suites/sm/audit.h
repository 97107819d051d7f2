// Judges a whole subnet from the true state of its ports and tables. Tests differ in what they do
// to a subnet; what must hold afterwards is the same for all.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

struct Flaw {
  Check check;
  std::string detail;
};
using Flaws = std::vector<Flaw>;

// The part of a fabric that cables join to the master SM.
struct Reach {
  explicit Reach(const Port& sm);

  const Port& master;
  std::vector<const Port*> end_ports;
  std::vector<const Port*> linked_ports;  // Both ends of each link that is up.
  std::vector<const Node*> switches;
};

// The ports by which a packet leaves on its way, and where it ends. A loop has no end.
struct Way {
  std::vector<const Port*> exits;
  const Port* end = nullptr;
  bool loops = false;
};
Way Trace(const Port& from, Lid lid);

// Sends a datagram with this much data, and tells whether it reaches `to`.
bool Arrives(Subnet& subnet, const Port& from, const Port& to, PKey key, size_t size);

// The valid entries of its P_Key table.
std::set<unsigned> KeysOf(const Port& port);

using Audit = std::function<void(const Reach&, Flaws&)>;

// Waits until the audit finds nothing, since an SM needs time. If that never comes, each flaw that
// is left is a failed check.
bool ExpectEventually(Subnet& subnet, const Audit& audit, const Port* master = nullptr);

// Ports, LIDs, links, routes and the default partition. Then the SA's view of them.
void ExpectInOrder(Subnet& subnet, const Port* master = nullptr);
// The rules of ExpectInOrder, after those that are given.
Verifies InOrderAnd(std::initializer_list<const Requirement*> rules = {});

// For tests in which the SM has to notice something by itself, or to wait for a timeout.
SmSettings Hasty(const SmSettings& settings = {});

// The first Set of this attribute that reaches the node from now on is lost, with all its repeats.
void LoseNextSet(Subnet& subnet, const Node& node, const Layout& attribute);

inline Needs SmOnFabric() { return Needs(Role::kSm, Ability::kFabricControl); }

}  // namespace ibconform::suites
