#include "conformance/targets/station/hosted_agent.h"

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
    const bool taken =
        station_.layer().Send(*id_, {InLayersTerms(to), {message.begin(), message.end()}},
                              {timeout, retries}, station_.now());
    station_.Reschedule();
    return taken;
  }

 private:
  void OnMessage(ib::access::AgentId /*id*/, const ib::access::Message& message,
                 Instant now) override {
    Add({now, false, InTestersTerms(message.peer), message.bytes});
  }
  void OnNoResponse(ib::access::AgentId /*id*/, const ib::access::Message& request,
                    Instant now) override {
    Add({now, true, InTestersTerms(request.peer), request.bytes});
  }

  ib::access::Address InLayersTerms(const harness::Address& to) const {
    ib::access::Address address{.lid = ib::Lid{to.lid.value()},
                                .qpn = ib::Qpn{to.qp.value()},
                                .sl = to.sl,
                                .path_bits = to.path_bits};
    const fabric::Port& port = station_.port();
    while (to.pkey && address.pkey_index < port.pkey_capacity() &&
           port.pkey(address.pkey_index) != *to.pkey)
      ++address.pkey_index;
    if (const auto& route = to.global) {
      address.global = {
          .gid = {route->destination.prefix, ib::Guid{route->destination.guid.value()}},
          .traffic_class = route->traffic_class,
          .flow_label = route->flow_label,
          .hop_limit = route->hop_limit};
    }
    return address;
  }

  harness::Address InTestersTerms(const ib::access::Address& from) const {
    harness::Address address{.lid = Lid(Raw(from.lid)),
                             .qp = Qpn(Raw(from.qpn)),
                             .sl = from.sl,
                             .pkey = station_.port().pkey(from.pkey_index),
                             .path_bits = from.path_bits};
    if (const auto& route = from.global) {
      address.global = {.source = {route->gid.prefix, Guid(Raw(route->gid.guid))},
                        .destination = station_.port().gid(),
                        .traffic_class = route->traffic_class,
                        .flow_label = route->flow_label,
                        .hop_limit = route->hop_limit};
    }
    return address;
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
