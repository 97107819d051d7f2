#include "conformance/harness/host_stack.h"

namespace ibconform::harness {
namespace {

[[noreturn]] void ThrowLacking(const std::string& role) {
  throw std::logic_error("the test uses " + role + ", and does not say that it needs that");
}

}  // namespace

std::unique_ptr<MadAgent> HostStack::OpenAgent(fabric::Port& /*port*/, const AgentPlan& /*plan*/) {
  ThrowLacking("a MAD layer");
}

std::unique_ptr<CmUser> HostStack::OpenCm(fabric::Port& /*port*/) { ThrowLacking("a CM"); }

verbs::Device& HostStack::OpenVerbs() { ThrowLacking("the verbs"); }

IpoibEndpoint& HostStack::OpenIpoib(fabric::Port& /*port*/, const IpoibPlan& /*plan*/) {
  ThrowLacking("IPoIB");
}

}  // namespace ibconform::harness
