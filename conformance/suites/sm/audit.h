// Judges a whole subnet from the true state of its ports and tables. Tests differ in what they do
// to a subnet; what must hold afterwards is the same for all.
#pragma once

#include <functional>

#include "conformance/harness/conformance.h"
#include "conformance/model/partitions.h"
#include "conformance/model/routes.h"
#include "conformance/model/subnet.h"

namespace ibconform::suites {

// Sends a datagram with this much data, and tells whether it reaches `to`.
bool Arrives(Subnet& subnet, const Port& from, const Port& to, PKey key, size_t size);

using model::Flaws;
using model::ManagedSubnet;

using Audit = std::function<void(const ManagedSubnet&, Flaws&)>;

// Waits until the audit finds nothing, since an SM needs time. If that never comes, each flaw that
// is left is a failed check.
bool ExpectEventually(Subnet& subnet, const Audit& audit, const Port* master = nullptr);

// Ports, LIDs, links, routes and the default partition. Then the SA's view of them.
void ExpectInOrder(Subnet& subnet, const Port* master = nullptr);
// The rules of ExpectInOrder, after those that are given.
Verifies InOrderAnd(std::initializer_list<const Requirement*> rules = {});

// For tests in which the SM has to notice something by itself, or to wait for a timeout.
SmSettings WithShortTimeouts(const SmSettings& settings = {});

// The first Set of this attribute that reaches the node from now on is lost, with all its repeats.
class LostSet {
 public:
  LostSet(Subnet& subnet, const Node& node, const Layout& attribute);
  LostSet(const LostSet&) = delete;
  LostSet& operator=(const LostSet&) = delete;

  // Waits until it has been lost. Ends the test as `not_applicable` if there is none to lose.
  void Await() const;

 private:
  Subnet& subnet_;
  std::optional<uint64_t> tid_;
};

inline Needs SmOnFabric() { return Needs(Role::kSm, Ability::kFabricControl); }

}  // namespace ibconform::suites
