// The implementation under test. Tests never see this: they declare needs, and the harness asks.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "conformance/fabric/fabric.h"
#include "conformance/harness/cm_user.h"
#include "conformance/harness/mad_agent.h"
#include "conformance/harness/registry.h"
#include "conformance/harness/settings.h"

namespace ibconform::verbs {
class Device;
}

namespace ibconform::harness {

class Infinihost;
class IpoibEndpoint;
struct IpoibPlan;
class LiveSubnet;

// A subnet manager on a port. Destroying this ends it at once, as a power cut would.
class RunningSm {
 public:
  virtual ~RunningSm() = default;
  // How it ended, such as "crashed with SIGSEGV", if it has.
  virtual std::optional<std::string> Ending() = 0;
  // Whether it is computing, or waiting for a processor, and so may yet send something.
  virtual bool IsBusy() const { return false; }
  // Lets it end in good order after the test, so that it can write coverage data, for instance.
  virtual void Retire() {}
  // The end of what it has printed, to show beside a crash.
  virtual std::string LastWords() const { return ""; }
};

// One test's use of a target. It ends before the fabric does.
class Bench {
 public:
  virtual ~Bench() = default;
  virtual std::unique_ptr<RunningSm> StartSm(fabric::Port& port, const SmSettings& settings) = 0;
  // For a target whose MAD layer is under test. Null if the layer refuses the registration.
  virtual std::unique_ptr<MadAgent> OpenAgent(fabric::Port& /*port*/, const AgentPlan& /*plan*/) {
    return nullptr;
  }
  // For a target whose verbs or transport are under test: makes this channel adapter the device
  // under test, which no Host may use. Call it before the SM starts or after. The bench owns it.
  virtual verbs::Device* OpenVerbs(fabric::Node& /*node*/) { return nullptr; }
  // The same, for tests of what lies between an InfiniHost and its driver.
  virtual Infinihost* OpenInfinihost(fabric::Node& /*node*/) { return nullptr; }
  // For a target whose CM is under test.
  virtual std::unique_ptr<CmUser> OpenCm(fabric::Port& /*port*/) { return nullptr; }
  // For a target whose IPoIB is under test: starts an interface on this port, which no Host may
  // use. The bench owns it.
  virtual IpoibEndpoint* OpenIpoib(fabric::Port& /*port*/, const IpoibPlan& /*plan*/) {
    return nullptr;
  }
  // For a target that is a real subnet, of which the fabric is only a picture.
  virtual LiveSubnet* Live() { return nullptr; }

  // Whether a part of the target in another process is computing, and so may yet send something.
  virtual bool IsBusy() const { return false; }
  // Asked when the test is over: how such a part has crashed, hung or complained, if it has.
  virtual std::optional<std::string> Trouble() { return std::nullopt; }
};

class Target {
 public:
  virtual ~Target() = default;

  virtual std::string Name() const = 0;
  // Whether this role is played by the implementation under test, and not by our equipment.
  virtual bool Tests(spec::Role role) const = 0;
  virtual bool Has(Ability ability) const = 0;
  virtual bool Takes(std::string_view setting) const = 0;
  // The key that the SA trusts when it is given no setting, if that is known.
  virtual std::optional<uint64_t> DefaultSaKey() const = 0;
  // Whether the implementation runs in the test's own process, so that a crash there is its crash.
  virtual bool RunsInProcess() const = 0;
  // What a report records of it besides its name, such as its firmware or its kernel.
  virtual std::map<std::string, std::string> Facts() const { return {}; }
  // For a target that is a real subnet: what a walk of it found. Tests cannot choose another.
  virtual const fabric::Topology* LiveTopology() const { return nullptr; }

  // `scratch` is an empty folder that is removed after the test.
  virtual std::unique_ptr<Bench> SetUp(fabric::Fabric& fabric,
                                       const std::filesystem::path& scratch) const = 0;
};

}  // namespace ibconform::harness
