// The implementation under test. Tests never see this: they declare needs, and the harness asks.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "conformance/fabric/fabric.h"
#include "conformance/harness/host_stack.h"
#include "conformance/harness/registry.h"
#include "conformance/harness/settings.h"
#include "conformance/os/ending.h"

namespace ibconform::harness {

class Infinihost;
class LiveSubnet;

// A subnet manager on a port. Destroying this ends it at once, as a power cut would.
class RunningSm {
 public:
  virtual ~RunningSm() = default;
  virtual std::optional<os::Ending> Ending() const { return std::nullopt; }
  // Whether it has got as far as its port. A program under valgrind takes a while.
  virtual bool HasStarted() const { return true; }
  // Whether it is computing, or waiting for a processor, and so may yet send something.
  virtual bool IsBusy() const { return false; }
  // Lets it end in good order after the test, so that it can write coverage data, for instance.
  virtual void Retire() {}
  // The end of what it has printed, to show beside a crash.
  virtual std::string LastWords() const { return ""; }
};

// One test's use of a target. What it makes ends before it does, and it ends before the fabric.
class Bench {
 public:
  virtual ~Bench() = default;
  virtual std::unique_ptr<RunningSm> StartSm(fabric::Port& port, const SmSettings& settings) = 0;
  // Called once for each node under test.
  virtual std::unique_ptr<HostStack> InstallStack(fabric::Node& node) = 0;
  // Gives the node the InfiniHost model with the reference driver. Null if there can be none.
  virtual Infinihost* OpenInfinihost(fabric::Node& /*node*/) { return nullptr; }
  // For a target that is a real subnet, of which the fabric is only a snapshot.
  virtual LiveSubnet* Live() { return nullptr; }
};

// What a whole target has in common with each of its parts. It lasts for the run.
class Part {
 public:
  virtual ~Part() = default;

  // Empty for a part that is only the tester's equipment.
  virtual std::string Name() const = 0;
  // Whether it plays this role, and is judged in it.
  virtual bool Tests(spec::Role role) const = 0;
  virtual bool Has(Ability ability) const = 0;
  // Whether it runs in the test's own process, so that a crash there is its crash.
  virtual bool RunsInProcess() const = 0;
  // What a report records of it besides its name, such as its firmware or its kernel.
  virtual std::map<std::string, std::string> Facts() const { return {}; }

  // The runner calls the rest in its own process, for what is kept from one test to the next.

  // Just before the test's worker is forked, which so inherits what is set aside for it.
  virtual void BeforeTest(const TestCase& /*test*/) {}
  // The worker has ended, in whatever way.
  virtual void AfterTest(const TestCase& /*test*/) {}
  // Children of the runner's that must outlive the workers.
  virtual std::set<pid_t> Processes() const { return {}; }
};

class Target : public Part {
 public:
  virtual bool Takes(std::string_view setting) const = 0;
  // The key that the SA trusts when it is given no setting, if that is known.
  virtual std::optional<uint64_t> DefaultSaKey() const = 0;
  // For a target that is a real subnet: what a walk of it found. Tests cannot choose another.
  virtual const fabric::Topology* LiveTopology() const { return nullptr; }

  // `scratch` is an empty folder that is removed after the test.
  virtual std::unique_ptr<Bench> SetUp(const TestCase& test, fabric::Fabric& fabric,
                                       const std::filesystem::path& scratch) const = 0;
  // After the last test. Returns what could not be left as it was found, if anything.
  virtual std::optional<std::string> PutAway() { return std::nullopt; }
};

}  // namespace ibconform::harness
