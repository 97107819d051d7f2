// A few short histories of `ibconform explore`, the same in each run, so that every gate has some.
#include "conformance/explorer/hosts/host_worlds.h"
#include "conformance/explorer/play.h"
#include "conformance/explorer/subnet/subnet_world.h"
#include "conformance/harness/conformance.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kActionsInATest = 60;

struct Theme {
  const char* name;
  explorer::Arguments setup;  // What is left out is 0.
  std::set<std::string> kinds;
};

const std::vector<Theme> kThemes{
    {"groups_and_cables",
     {{"shape", 6}, {"more_hosts", 3}},
     {"join", "leave", "subscribe", "unplug", "plug", "cut", "lay", "reboot-switch"}},
    {"aliases_and_hosts",
     {{"shape", 2}, {"more_hosts", 3}, {"devices", 1}, {"lmc", 1}},
     {"alias", "unalias", "join", "path", "move", "replace", "reboot", "plug"}},
    {"leases_and_reports",
     {{"more_hosts", 2}, {"partitions", 2}},
     {"register", "unregister", "subscribe", "unsubscribe", "wait", "reimage", "flap", "table"}},
    {"several_sms",
     {{"shape", 4}, {"more_hosts", 2}, {"partitions", 1}},
     {"start-sm", "stop-sm", "repartition", "split", "merge", "register", "rename"}},
    {"disturbed_sweeps",
     {{"shape", 5}, {"more_hosts", 2}, {"qos", 1}},
     {"join", "hurry", "lose", "delay", "repeat", "flap", "flap-cable", "unplug", "plug"}},
};

// A defect that has a written test is left to that one, and so hides no other here.
void PlayTheme(Scenario& test, const explorer::World& world, const Theme& theme) {
  explorer::Circumstances circumstances{theme.setup, world.excusable};
  for (const explorer::Parameter& parameter : world.setup)
    circumstances.setup.try_emplace(parameter.name);
  explorer::Draw draw(world, /*seed=*/1, theme.kinds);
  explorer::Play(test, world, circumstances, Drawn(draw, kActionsInATest),
                 {Note, [](const explorer::Action& action) { Note(action.text); }});
}

DERIVED_TESTS(histories) {
  Needs needs = explorer::SubnetWorld().needs;
  needs.abilities.push_back(Ability::kVirtualTime);
  for (const Theme& theme : kThemes) {
    DeriveTest("sm_history", theme.name, explorer::SubnetWorld().verifies, needs,
               [&theme](Scenario& test) { PlayTheme(test, explorer::SubnetWorld(), theme); });
  }
}

void DeriveHistory(const char* group, const explorer::World& world, const Needs& needs,
                   const Theme& theme) {
  DeriveTest(group, theme.name, world.verifies, needs,
             [&world, theme](Scenario& test) { PlayTheme(test, world, theme); });
}

DERIVED_TESTS(host_histories) {
  const explorer::World& verbs = explorer::VerbsWorld();
  DeriveHistory("verbs_history", verbs, verbs.needs,
                {"work_under_faults",
                 {},
                 {"connect", "send", "write", "read", "add", "receive", "wait", "poll", "lose",
                  "repeat", "delay"}});
  // It needs no fabric, and so runs on a real adapter and on Soft-RoCE too.
  DeriveHistory("verbs_history", explorer::SoftRoceWorld(), Needs(Role::kVerbs),
                {"qps_end_with_work",
                 {{"depth", 1}},
                 {"connect", "send", "write_with_immediate", "read", "receive", "wait", "poll",
                  "resize_cq", "move_to_error", "reset", "destroy"}});
  const explorer::World& cm = explorer::CmWorld();
  DeriveHistory("cm_history", cm, cm.needs,
                {"handshakes_under_faults",
                 {},
                 {"request", "reply", "confirm", "reject", "disconnect", "cross", "lose", "repeat",
                  "delay"}});
  const explorer::World& ipoib = explorer::IpoibWorld();
  DeriveHistory(
      "ipoib_history", ipoib, ipoib.needs,
      {"groups_and_sms",
       {},
       {"join", "leave", "hear_group", "reach_group", "peer_leaves", "new_sm", "lose", "delay"}});
  DeriveHistory("ipoib_history", ipoib, ipoib.needs,
                {"connections_and_flaps",
                 {{"mode", 1}},
                 {"reach", "hear", "burst", "hang_up", "flap", "restart", "lose", "repeat"}});
}

}  // namespace
}  // namespace ibconform::suites
