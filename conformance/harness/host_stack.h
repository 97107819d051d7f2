// The software under test on one node, for the length of one test.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "conformance/fabric/node.h"
#include "conformance/harness/cm_user.h"
#include "conformance/harness/mad_agent.h"

namespace ibconform::verbs {
class Device;
}

namespace ibconform::harness {

class IpoibEndpoint;
struct IpoibPlan;

// A stack implements the calls of the roles that it plays. A test that needs another does not
// apply, so those throw std::logic_error. No Host may use a port of its node.
class HostStack {
 public:
  virtual ~HostStack() = default;

  // Null if the MAD layer refuses the registration.
  virtual std::unique_ptr<MadAgent> OpenAgent(fabric::Port& port, const AgentPlan& plan);
  virtual std::unique_ptr<CmUser> OpenCm(fabric::Port& port);
  // The stack owns these two. The verbs may be opened before the SM starts, or after.
  virtual verbs::Device& OpenVerbs();
  virtual IpoibEndpoint& OpenIpoib(fabric::Port& port, const IpoibPlan& plan);

  // Whether it is computing in another process, and so may yet send something.
  virtual bool IsBusy() const { return false; }
  // Called once, when the test is over. Returns how it has crashed, hung or complained, if it has.
  virtual std::optional<std::string> Finish() { return std::nullopt; }
};

}  // namespace ibconform::harness
