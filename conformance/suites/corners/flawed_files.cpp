// An operator's routing files have outlived the hardware that they name, or were mistyped.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/spec/requirements/corners.h"
#include "conformance/suites/convergence/whole_audit.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// In `text`, {0} is the GUID of switch0, which has 8 ports, and {1} that of host1's port.
struct FlawedFile {
  const char* name;
  const char* engine;
  const Setting& setting;
  std::string text;
};

std::vector<FlawedFile> FlawedFiles() {
  const std::string table = "Unicast lids [0-9] of switch guid {0:#018x} (switch0):\n";
  std::vector<FlawedFile> files{
      {"port_just_beyond", "file", setting::kRoutes, table + "0x0001 009\n"},
      {"port_far_beyond", "file", setting::kRoutes, table + "0x0001 254\n"},
      {"no_port", "file", setting::kRoutes, table + "0x0001 left\n"},
      {"no_guid", "file", setting::kRoutes, "Unicast lids [0-9] of switch guid none\n"},
      {"port_just_beyond", "minhop", setting::kHopWeights, "{0:#x} 9 2\n"},
      {"port_far_beyond", "minhop", setting::kHopWeights, "{0:#x} 999 2\n"},
      {"no_weight", "minhop", setting::kHopWeights, "{0:#x} 2\n"},
      {"host", "minhop", setting::kHopWeights, "{1:#x} 1 2\n"}};
  for (const auto& [engine, list] :
       {std::pair("minhop", &setting::kRoutingOrder), std::pair("updn", &setting::kRoots),
        std::pair("ftree", &setting::kRoots), std::pair("ftree", &setting::kComputeNodes),
        std::pair("dfsssp", &setting::kIoNodes)}) {
    files.push_back({"unknown_guid", engine, *list, "0x1234\n"});
    files.push_back({"no_guid", engine, *list, "switch0\n"});
  }
  return files;
}

void ExpectFileBorne(Scenario& test, const FlawedFile& file) {
  fabric::Topology topology = TwoSwitches(3);
  const std::string text =
      fmt::format(fmt::runtime(file.text), PlanOf(topology, "switch0").guid.value(),
                  PlanOf(topology, "host1").guid.value());
  Subnet& subnet =
      test.Start({topology, SmSettings()
                                .With(setting::kEngine, fmt::format("{},minhop", file.engine))
                                .With(file.setting, text)});
  subnet.control().Reboot(subnet.port("switch1").node());
  ExpectConverged(req::kFlawedFilesAreBorne, subnet.host(0));
}

DERIVED_TESTS(flawed_files) {
  for (const FlawedFile& file : FlawedFiles()) {
    DeriveTest("sm_file", fmt::format("{}_{}_with_{}", file.engine, file.setting.name, file.name),
               Verifies(req::kFlawedFilesAreBorne), SmOnFabric(),
               [file](Scenario& test) { ExpectFileBorne(test, file); });
  }
}

}  // namespace
}  // namespace ibconform::suites
