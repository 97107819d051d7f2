// The kinds of request that a sweep is made of, for tests that hold one up or spoil it.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

struct SmpKind {
  bool Fits(const Packet& packet) const;

  const char* name;
  Method method;
  const Layout* attribute;
  PortState state = PortState::kNoChange;  // Of a Set(PortInfo) that arms or activates.
};

namespace smp_kind {
inline constexpr SmpKind kGetNodeInfo{"get_node_info", Method::kGet, &node_info::kLayout};
inline constexpr SmpKind kGetSwitchInfo{"get_switch_info", Method::kGet, &switch_info::kLayout};
inline constexpr SmpKind kGetPortInfo{"get_port_info", Method::kGet, &port_info::kLayout};
inline constexpr SmpKind kGetPKeys{"get_pkeys", Method::kGet, &pkey_table::kLayout};

inline constexpr SmpKind kGetDescription{"get_description", Method::kGet,
                                         &node_description::kLayout};
inline constexpr SmpKind kSetSwitchInfo{"set_switch_info", Method::kSet, &switch_info::kLayout};
inline constexpr SmpKind kSetPKeys{"set_pkeys", Method::kSet, &pkey_table::kLayout};
inline constexpr SmpKind kSetPortInfo{"set_port_info", Method::kSet, &port_info::kLayout};
inline constexpr SmpKind kSetRoutes{"set_routes", Method::kSet, &lft::kLayout};
inline constexpr SmpKind kSetTrees{"set_trees", Method::kSet, &mft::kLayout};
inline constexpr SmpKind kSetSmInfo{"set_sm_info", Method::kSet, &sm_info::kLayout};
inline constexpr SmpKind kArm{"arm", Method::kSet, &port_info::kLayout, PortState::kArmed};
inline constexpr SmpKind kActivate{"activate", Method::kSet, &port_info::kLayout,
                                   PortState::kActive};
}  // namespace smp_kind

// Delays the next request of this kind to this node. That keeps the SM at one point of its work,
// if it was started with Patient().
class HeldSmp {
 public:
  HeldSmp(Subnet& subnet, const Node& node, const SmpKind& kind);
  HeldSmp(const HeldSmp&) = delete;
  HeldSmp& operator=(const HeldSmp&) = delete;

  // Ends the test as `not_applicable` if the SM sends no such request.
  void Await() const;
  void AwaitRelease() const;

 private:
  Subnet& subnet_;
  std::optional<Instant> release_;
};

// An SM that waits for a held request, and that no timer of its own will wake within a test. What
// it does, it does because it was told.
SmSettings Patient();

}  // namespace ibconform::suites
