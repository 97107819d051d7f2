#include "conformance/targets/station/hosted_agent.h"

#include "conformance/targets/station/addresses.h"

namespace ibconform::targets {
namespace {

class HostedAgent : public harness::MadAgent, private ib::access::Agent {
 public:
  HostedAgent(Station& station, const ib::access::Registration& registration)
      : station_(station), id_(station.layer().Register(registration, *this)) {}
  ~HostedAgent() override {
    if (id_) station_.layer().Unregister(*id_);
  }

  bool registered() const { return id_.has_value(); }

  bool Send(const harness::Address& to, ByteView message, Duration timeout,
            unsigned retries) override {
    const bool taken = station_.layer().Send(
        *id_, {AddressTo(to, station_.port()), {message.begin(), message.end()}},
        {timeout, retries}, station_.now());
    station_.Reschedule();
    return taken;
  }

 private:
  void OnMessage(ib::access::AgentId /*id*/, const ib::access::Message& message,
                 Instant now) override {
    Add({now, false, AddressFrom(message.peer, station_.port()), message.bytes});
  }
  void OnNoResponse(ib::access::AgentId /*id*/, const ib::access::Message& request,
                    Instant now) override {
    Add({now, true, AddressFrom(request.peer, station_.port()), request.bytes});
  }

  Station& station_;
  std::optional<ib::access::AgentId> id_;
};

}  // namespace

std::unique_ptr<harness::MadAgent> OpenAgentOn(Station& station, const harness::AgentPlan& plan) {
  ib::access::Registration registration{
      .mad_class = static_cast<ib::wire::MadClass>(plan.mad_class),
      .class_version = plan.class_version,
      .oui = plan.oui,
      .rmpp = plan.rmpp};
  for (const spec::Method method : plan.methods)
    registration.methods.set(static_cast<size_t>(method));
  auto agent = std::make_unique<HostedAgent>(station, registration);
  return agent->registered() ? std::move(agent) : nullptr;
}

}  // namespace ibconform::targets
