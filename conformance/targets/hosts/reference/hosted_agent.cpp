#include "conformance/targets/hosts/reference/hosted_agent.h"

#include "conformance/targets/stack/addresses.h"

namespace ibconform::targets {
namespace {

class HostedAgent : public harness::MadAgent, private ib::access::Agent {
 public:
  HostedAgent(PortStack& stack, const ib::access::Registration& registration)
      : stack_(stack), id_(stack.layer().Register(registration, *this)) {}
  ~HostedAgent() override {
    if (id_) stack_.layer().Unregister(*id_);
  }

  bool registered() const { return id_.has_value(); }

  bool Send(const harness::Address& to, ByteView message, Duration timeout,
            unsigned retries) override {
    const bool taken =
        stack_.layer().Send(*id_, {AddressTo(to, stack_.port()), {message.begin(), message.end()}},
                            {timeout, retries}, stack_.now());
    stack_.Reschedule();
    return taken;
  }

 private:
  void OnMessage(ib::access::AgentId /*id*/, const ib::access::Message& message,
                 Instant now) override {
    Add({now, false, AddressFrom(message.peer, stack_.port()), message.bytes});
  }
  void OnNoResponse(ib::access::AgentId /*id*/, const ib::access::Message& request,
                    Instant now) override {
    Add({now, true, AddressFrom(request.peer, stack_.port()), request.bytes});
  }

  PortStack& stack_;
  std::optional<ib::access::AgentId> id_;
};

}  // namespace

std::unique_ptr<harness::MadAgent> OpenAgentOn(PortStack& stack, const harness::AgentPlan& plan) {
  ib::access::Registration registration{
      .mgmt_class = static_cast<ib::wire::MgmtClass>(plan.mad_class),
      .class_version = plan.class_version,
      .oui = plan.oui,
      .rmpp = plan.rmpp};
  for (const spec::Method method : plan.methods)
    registration.methods.set(static_cast<size_t>(method));
  auto agent = std::make_unique<HostedAgent>(stack, registration);
  return agent->registered() ? std::move(agent) : nullptr;
}

}  // namespace ibconform::targets
