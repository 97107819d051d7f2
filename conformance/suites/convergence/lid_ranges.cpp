// Two ports come with LIDs from an earlier SM, whose ranges lie in each way to each other.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// The first port has LIDs 8 to 11, or just 8 if it is a switch. The LIDs are low, so that an SM
// which looks for free ones meets them. A bystander has 4 to 7.
constexpr uint8_t kRangeLmc = 2;
constexpr Lid kFirstsLid{8};
constexpr Lid kBystandersLid{4};

struct OldRange {
  const char* name;
  unsigned base;
  uint8_t lmc;
};

constexpr std::array<OldRange, 7> kOldRanges{{{"same_base", 8, kRangeLmc},
                                              {"inside", 9, 0},
                                              {"at_its_end", 11, 0},
                                              {"upper_half", 10, 1},
                                              {"around_it", 8, 3},
                                              {"next_to_it", 12, 0},
                                              {"growing_into_nothing", 16, 1}}};

struct PortPair {
  const char* name;
  const char* first;
  const char* second;
};

constexpr std::array<PortPair, 6> kPortPairs{{{"host_and_host", "host0", "host1"},
                                              {"host_and_switch", "host0", "switch1"},
                                              {"switch_and_host", "switch0", "host1"},
                                              {"sm_and_host", "sm", "host1"},
                                              {"sm_and_switch", "sm", "switch1"},
                                              {"host_and_sm", "host0", "sm"}}};

unsigned LidsDueTo(const Port& port) { return port.node().is_switch() ? 1 : 1U << kRangeLmc; }

void ExpectLidsResolved(Scenario& test, const PortPair& pair, const OldRange& old, bool is_late) {
  fabric::Topology topology = TwoSwitches(3);
  const auto preset = [&](std::string_view name, Lid lid, uint8_t lmc) {
    PlanOf(topology, name).lid = lid;
    PlanOf(topology, name).lmc = name.starts_with("switch") ? 0 : lmc;
  };
  preset("host2", kBystandersLid, kRangeLmc);
  preset(pair.first, kFirstsLid, kRangeLmc);
  preset(pair.second, Lid(old.base), old.lmc);
  const auto trunk = [](const Fabric& fabric) -> Port& {
    return fabric.FindEndPort("switch1").node().port(1);
  };
  Subnet& subnet = test.Start({.topology = topology,
                               .settings = SmSettings().With(setting::kLmc, kRangeLmc),
                               .prepare = [&](Fabric& fabric) {
                                 if (is_late) fabric.LinkDown(trunk(fabric));
                               }});
  // By now the SM may have given the second port's LIDs to a third.
  const Port& first = subnet.port(pair.first);
  const Port& second = subnet.port(pair.second);
  std::map<const Port*, Lid> settled{{&subnet.port("host2"), kBystandersLid}};
  if (is_late) {
    for (const Port* port : ManagedSubnet(subnet.sm_port()).end_ports) settled[port] = port->lid();
    subnet.control().LinkUp(trunk(subnet.truth()));
  }
  ExpectInOrder(subnet);
  for (const auto& [port, lid] : settled)
    ExpectEqual({req::kLidsAreKept, "a port in no dispute keeps its LID"}, port->lid(), lid);
  if (is_late) return;

  const bool second_is_valid = old.base % LidsDueTo(second) == 0;
  const bool collide = old.base < kFirstsLid + LidsDueTo(first);
  const unsigned kept = (first.lid() == kFirstsLid) + (second.lid() == old.base);
  ExpectThat({req::kLidsAreKept, "as many of the two keep their LIDs as can"}, kept,
             Ge(second_is_valid && !collide ? 2U : 1U));
}

DERIVED_TESTS(lid_ranges) {
  for (const PortPair& pair : kPortPairs) {
    for (const OldRange& old : kOldRanges) {
      const bool is_switch = std::string_view(pair.second).starts_with("switch");
      if (is_switch && old.lmc != 0 && old.lmc != kRangeLmc) continue;
      for (const bool is_late : {false, true}) {
        if (is_late && std::string_view(pair.second) == "sm") continue;
        DeriveTest(
            "sm_ranges", fmt::format("{}_{}{}", pair.name, old.name, is_late ? "_later" : ""),
            InOrderAnd({&req::kLidsAreKept}), SmOnFabric(), [&pair, &old, is_late](Scenario& test) {
              ExpectLidsResolved(test, pair, old, is_late);
            });
      }
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
