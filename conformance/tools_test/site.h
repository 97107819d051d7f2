// A fabric under OpenSM, on which a test runs unmodified programs.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <list>
#include <set>
#include <sstream>

#include "conformance/fabric/topology/scanner.h"
#include "conformance/fabric/topology/test_file.h"
#include "conformance/os/programs.h"
#include "conformance/targets/sm/external/external_sm.h"

namespace ibconform::tools {

using fabric::Port;
using testing::ContainsRegex;
using testing::HasSubstr;

inline constexpr const char* kSiteFile = "conformance/tools_test/site.topo";
inline constexpr Duration kTimeout = 30s;

// Every cable, by the port GUIDs, port numbers and descriptions at its ends, and its rate.
inline std::set<std::string> CablesOf(const fabric::Fabric& fabric) {
  std::set<std::string> cables;
  for (fabric::NodeIndex i = 0; i < fabric.node_count(); ++i) {
    for (unsigned number = 1; number <= fabric.node(i).port_count(); ++number) {
      const Port& port = fabric.node(i).port(number);
      if (!port.peer()) continue;
      cables.insert(fmt::format("{} {:x} lid {} to {} {}", port.Name(), port.guid().value(),
                                port.lid().value(), port.peer()->Name(),
                                fabric::RateName(port.rate())));
    }
  }
  return cables;
}

// The value that libibmad prints after "Name:....".
inline std::string Shown(const std::string& output, const std::string& name) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find_first_not_of(" \t");
    if (start == std::string::npos || line.compare(start, name.size(), name) != 0) continue;
    const std::string rest = line.substr(start + name.size());
    if (rest.starts_with(':') || rest.starts_with('.'))
      return rest.substr(rest.find_first_not_of(":. "));
  }
  return "no " + name + " in: " + output;
}

inline uint64_t ShownNumber(const std::string& output, const std::string& name) {
  return std::stoull(Shown(output, name), nullptr, 0);
}

class Site : public testing::Test {
 protected:
  struct Job {
    fabric::TestFile output{""};
    std::optional<os::Process> process;

    std::string Output() const {
      return (std::ostringstream() << std::ifstream(output.path()).rdbuf()).str();
    }
  };

  void SetUp() override {
    sm = StartExternalSm(targets::SmProgram::Find("opensm", ""), {}, bridge, fabric, head,
                         scratch.path() / "sm");
    ASSERT_TRUE(Await([&] { return fabric.IsUpAround(head); })) << sm->LastWords();
    Run("until saquery -t 100 -c; do :; done");
  }

  bool Await(const std::function<bool()>& condition) {
    return fabric.scheduler().RunUntil(condition, kTimeout);
  }

  // Starts a shell command on "head".
  Job& Start(const std::string& line) {
    Job& job = jobs.emplace_back();
    const os::Command command{.arguments = {"/bin/sh", "-c", line}, .log = job.output.path()};
    job.process.emplace(bridge.Attach(command, head, scratch.path() / "jobs"), fabric.scheduler());
    return job;
  }

  std::string Finish(Job& job, bool should_succeed = true) {
    EXPECT_TRUE(Await([&] { return job.process->ending().has_value(); })) << job.Output();
    EXPECT_EQ(job.process->ending() && job.process->ending()->is_success(), should_succeed)
        << job.Output();
    return job.Output();
  }

  template <class... Value>
  std::string Run(fmt::format_string<Value...> line, Value&&... values) {
    return Finish(Start(fmt::format(line, std::forward<Value>(values)...)));
  }

  fabric::Fabric fabric{fabric::LoadTopology(kSiteFile), 1};
  Port& head = fabric.FindEndPort("head");
  Port& store = fabric.FindEndPort("store");
  Port& old = fabric.FindEndPort("old");
  fabric::Node& leaf = fabric.FindEndPort("leaf").node();
  fabric::Node& core = fabric.FindEndPort("core").node();
  const unsigned core_lid = core.port(0).lid();  // OpenSM keeps the LIDs that it finds.
  const unsigned store_lid = store.lid();

  os::Scratch scratch;
  targets::PortStacks stacks{fabric};
  bridge::Bridge bridge{stacks, head, scratch.path()};
  std::unique_ptr<harness::RunningSm> sm;
  std::list<Job> jobs;
};

}  // namespace ibconform::tools
