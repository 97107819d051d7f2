// These change nothing themselves. They shape how one of the next actions goes.
#include <fmt/format.h>

#include "conformance/explorer/subnet/moves.h"

namespace ibconform::suites::histories {
namespace {

using fabric::Effect;

struct Victim {
  const char* name;
  MadClass mad_class;
  Method method;
  const Layout* attribute = nullptr;
  unsigned most_spared = 2;  // How many of them an action brings, roughly.
};

constexpr std::array<Victim, 16> kVictims{{
    {"Sets of the SM", MadClass::kSubnDirected, Method::kSet, nullptr, 20},
    {"Gets of the SM", MadClass::kSubnDirected, Method::kGet, nullptr, 100},
    {"answers to the SM", MadClass::kSubnDirected, Method::kGetResp, nullptr, 100},
    {"Sets of PortInfo", MadClass::kSubnDirected, Method::kSet, &port_info::kLayout, 8},
    {"Sets of unicast routes", MadClass::kSubnDirected, Method::kSet, &lft::kLayout, 1},
    {"Sets of multicast routes", MadClass::kSubnDirected, Method::kSet, &mft::kLayout, 0},
    {"Sets of multicast routes", MadClass::kSubnDirected, Method::kSet, &mft::kLayout, 1},
    {"Sets of P_Keys", MadClass::kSubnDirected, Method::kSet, &pkey_table::kLayout, 1},
    {"Sets of GUIDs", MadClass::kSubnDirected, Method::kSet, &guid_info::kLayout, 0},
    {"Sets of SMInfo", MadClass::kSubnDirected, Method::kSet, &sm_info::kLayout, 1},
    {"Gets of NodeInfo", MadClass::kSubnDirected, Method::kGet, &node_info::kLayout, 12},
    {"traps", MadClass::kSubnLidRouted, Method::kTrap},
    {"Sets to the SA", MadClass::kSubnAdm, Method::kSet, nullptr, 0},
    {"Deletes to the SA", MadClass::kSubnAdm, Method::kDelete, nullptr, 0},
    {"answers of the SA", MadClass::kSubnAdm, Method::kGetResp, nullptr, 0},
    {"answers to Reports", MadClass::kSubnAdm, Method::kReportResp},
}};

constexpr std::array<unsigned, 16> kPacketCounts{0,  1,  2,  3,  5,  8,   12,  17,
                                                 23, 30, 40, 55, 75, 100, 140, 200};
constexpr std::array<unsigned, 4> kStrikes{1, 4, 8, 24};

Planned Inject(Scene& scene, const Arguments& arguments, Effect effect, const char* fate) {
  const Victim& victim = kVictims.at(arguments.at("mads"));
  const unsigned spared = kPacketCounts.at(arguments.at("after")) % (victim.most_spared + 1);
  const unsigned strikes = kStrikes.at(arguments.at("count"));
  if (scene.fault_count() == kMostFaults) return std::nullopt;
  const Duration delay = IsResponse(victim.method) ? 700ms : kLongestDelayOfARequest;
  const fabric::Fault fault{
      effect,
      {.mad_class = victim.mad_class, .method = victim.method, .attribute = victim.attribute},
      delay,
      spared,
      strikes};
  return {{fmt::format("of the next {}, {} will be {}{}", victim.name, strikes, fate,
                       spared > 0 ? fmt::format(", after {} that are not", spared) : ""),
           [&scene, fault] { scene.Inject(fault); }}};
}

Planned Lose(Scene& scene, const Arguments& arguments) {
  return Inject(scene, arguments, Effect::kDrop, "lost");
}

Planned Delay(Scene& scene, const Arguments& arguments) {
  return Inject(scene, arguments, Effect::kDelay, "late");
}

Planned Repeat(Scene& scene, const Arguments& arguments) {
  return Inject(scene, arguments, Effect::kDuplicate, "repeated");
}

// The SM's MADs that a hurried action can follow.
struct Milestone {
  const char* name;
  std::optional<Method> method;
  const Layout* attribute;
  unsigned most;
};

constexpr std::array<Milestone, 10> kMilestones{{
    {"MAD", std::nullopt, nullptr, 0},
    {"MAD", std::nullopt, nullptr, 200},
    {"Get of NodeInfo", Method::kGet, &node_info::kLayout, 10},
    {"Get of PortInfo", Method::kGet, &port_info::kLayout, 30},
    {"Set", Method::kSet, nullptr, 12},
    {"Set of PortInfo", Method::kSet, &port_info::kLayout, 3},
    {"Set of PortInfo", Method::kSet, &port_info::kLayout, 10},
    {"Set of unicast routes", Method::kSet, &lft::kLayout, 2},
    {"Set of multicast routes", Method::kSet, &mft::kLayout, 2},
    {"Set of SMInfo", Method::kSet, &sm_info::kLayout, 1},
}};

Planned Hurry(Scene& scene, const Arguments& arguments) {
  const Milestone& milestone = kMilestones.at(arguments.at("moment"));
  const unsigned count =
      milestone.most == 0 ? 0 : 1 + kPacketCounts.at(arguments.at("after")) % milestone.most;
  if (scene.is_hurried()) return std::nullopt;
  const Cue cue{milestone.method, milestone.attribute, count};
  return {{count == 0
               ? "the next action will be followed by another at once"
               : fmt::format(
                     "when an action has led to an SM's {} number {}, the next will follow at once",
                     milestone.name, count),
           [cue, &scene] { scene.Hurry(cue); }}};
}

}  // namespace

Moves FaultMoves() {
  const explorer::Parameter after{"after", kPacketCounts.size()};
  const std::vector<explorer::Parameter> fault{
      {"mads", kVictims.size()}, after, {"count", kStrikes.size()}};
  return {{{"lose", 4, fault}, Lose},
          {{"delay", 2, fault}, Delay},
          {{"repeat", 2, fault}, Repeat},
          {{"hurry", 6, {{"moment", kMilestones.size()}, after}}, Hurry}};
}

}  // namespace ibconform::suites::histories
