#include "conformance/agent/remote/remote_mads.h"

#include <endian.h>
#include <rdma/ib_user_mad.h>

namespace ibconform::remote {
namespace {

constexpr spec::Field kWholeGid{"GID", 0, 128};

ib_user_mad_reg_req2 RegistrationFor(const harness::AgentPlan& plan) {
  const bool is_smp = plan.mad_class == spec::MadClass::kSubnDirected ||
                      plan.mad_class == spec::MadClass::kSubnLidRouted;
  ib_user_mad_reg_req2 registration{.qpn = is_smp ? kSmiQp : kGsiQp,
                                    .mgmt_class = static_cast<uint8_t>(plan.mad_class),
                                    .mgmt_class_version = plan.class_version,
                                    .oui = plan.oui,
                                    .rmpp_version = plan.rmpp};
  for (const spec::Method method : plan.methods) {
    const auto number = static_cast<unsigned>(method);
    registration.method_mask[number / 64 % 2] |= spec::Mask(number % 64);
  }
  return registration;
}

class RemoteMadAgent : public harness::MadAgent {
 public:
  RemoteMadAgent(AgentLink& link, const fabric::Port& port, AddressGuard guard)
      : scheduler_(link.scheduler()),
        port_(port),
        guard_(std::move(guard)),
        session_(link, std::bind_front(&RemoteMadAgent::OnNews, this)) {}

  bool Register(const harness::AgentPlan& plan) const {
    return session_.Call(OpeningOf(port_.number(), plan)).value == 0;
  }

  bool Send(const harness::Address& to, ByteView message, Duration timeout,
            unsigned retries) override {
    ib_user_mad_hdr header = HeaderFor(guard_(to));
    header.timeout_ms = timeout / 1ms;
    header.retries = retries;
    agent::Message request{.kind = agent::Kind::kMad};
    return session_.Call(request.Add(header).AddBytes(message)).value == 0;
  }

 private:
  void OnNews(const agent::Message& news) {
    const auto header = news.Head<ib_user_mad_hdr>();
    const ByteView mad = news.After<ib_user_mad_hdr>();
    Add({scheduler_.now(),
         header.status == ETIMEDOUT,
         AddressIn(header),
         {mad.begin(), mad.end()}});
  }

  ib_user_mad_hdr HeaderFor(const harness::Address& to) const {
    ib_user_mad_hdr header{.qpn = htobe32(to.qp),
                           .qkey = htobe32(to.qkey),
                           .lid = htobe16(to.lid),
                           .sl = to.sl,
                           .path_bits = to.path_bits};
    while (to.pkey && header.pkey_index < port_.pkey_capacity() &&
           port_.pkey(header.pkey_index) != *to.pkey)
      ++header.pkey_index;
    if (!to.global) return header;
    header.grh_present = 1;
    header.hop_limit = to.global->hop_limit;
    header.traffic_class = to.global->traffic_class;
    header.flow_label = htobe32(to.global->flow_label);
    spec::Write(header.gid, kWholeGid, to.global->destination);
    return header;
  }

  harness::Address AddressIn(const ib_user_mad_hdr& header) const {
    harness::Address from{.lid = Lid(be16toh(header.lid)),
                          .qp = Qpn(be32toh(header.qpn)),
                          .sl = header.sl,
                          .pkey = port_.pkey(header.pkey_index),
                          .path_bits = header.path_bits};
    if (!header.grh_present) return from;
    from.global = {.source = spec::ReadGid(header.gid, kWholeGid),
                   .destination = {port_.gid().prefix, port_.guid(header.gid_index)},
                   .traffic_class = header.traffic_class,
                   .flow_label = be32toh(header.flow_label),
                   .hop_limit = header.hop_limit};
    return from;
  }

  const fabric::Scheduler& scheduler_;
  const fabric::Port& port_;
  AddressGuard guard_;
  Session session_;
};

}  // namespace

agent::Message OpeningOf(uint8_t port, const harness::AgentPlan& plan) {
  return agent::Message{.kind = agent::Kind::kOpenMads, .value = port}.Add(RegistrationFor(plan));
}

std::unique_ptr<harness::MadAgent> OpenMadAgent(AgentLink& link, const fabric::Port& port,
                                                const harness::AgentPlan& plan,
                                                AddressGuard guard) {
  auto agent = std::make_unique<RemoteMadAgent>(link, port, std::move(guard));
  return agent->Register(plan) ? std::move(agent) : nullptr;
}

}  // namespace ibconform::remote
