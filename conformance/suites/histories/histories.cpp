// A few short histories of `ibconform explore`, the same in each run, so that every gate has some.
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
void PlayTheme(Scenario& test, const Theme& theme) {
  const explorer::World& world = explorer::SubnetWorld();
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
               [&theme](Scenario& test) { PlayTheme(test, theme); });
  }
}

}  // namespace
}  // namespace ibconform::suites
