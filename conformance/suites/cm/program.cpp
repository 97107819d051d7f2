#include "conformance/suites/cm/program.h"

#include <fmt/format.h>

namespace ibconform::suites {

rdma::Channel& ChannelOrSkip(CmUser& user) {
  rdma::Channel* const channel = rdma::ChannelOf(user);
  if (!channel) NotApplicable("this CM has no interface of the RDMA CM");
  return *channel;
}

std::optional<rdma::Event> Program::Next(rdma::Id owner, Duration timeout) {
  size_t at = 0;
  const auto is_there = [&] {
    while (at < cm.events().size() && (awaited_.contains(at) || cm.events()[at].owner != owner))
      ++at;
    return at < cm.events().size();
  };
  if (!subnet_.WaitFor(is_there, timeout)) return std::nullopt;
  awaited_.insert(at);
  return cm.events()[at];
}

rdma::Event Program::Await(const Check& check, rdma::Id owner, News news, Duration timeout) {
  const std::optional<rdma::Event> event = Next(owner, timeout);
  const std::string instead = event ? fmt::format("event {} came, with status {}",
                                                  fmt::underlying(event->news), event->status)
                                    : "no event came";
  if (!Expect(check, event && event->news == news, instead)) StopAfterFailure();
  return *event;
}

size_t Program::SkipEvents() {
  subnet_.Watch(kQuietTime);
  const size_t skipped = cm.events().size() - awaited_.size();
  for (size_t at = 0; at < cm.events().size(); ++at) awaited_.insert(at);
  return skipped;
}

rdma::Id Program::Bound(PortSpace space, const Endpoint& own) {
  const rdma::Id id = cm.Create(space);
  Given({req::kIpCmListeners, "an id binds to a free port"}, cm.Bind(id, own));
  return id;
}

rdma::Id Program::Listener(PortSpace space, const Endpoint& own) {
  const rdma::Id id = Bound(space, own);
  Given({req::kIpCmListeners, "it listens"}, cm.Listen(id));
  return id;
}

void Program::ResolveAddress(rdma::Id id, const Endpoint& peer) {
  const Check check(req::kIpCmResolves, "the address is resolved");
  Given(check, cm.ResolveAddress(id, peer, kTimeout));
  Await(check, id, News::kAddressResolved, 2 * kTimeout);
}

void Program::ResolveRoute(rdma::Id id) {
  const Check check(req::kIpCmResolves, "the route is resolved");
  Given(check, cm.ResolveRoute(id, kTimeout));
  Await(check, id, News::kRouteResolved, 2 * kTimeout);
}

verbs::QpAttributes Program::AttributesFor(rdma::Id id, verbs::QpState state) {
  const std::optional<verbs::QpAttributes> attributes = cm.AttributesFor(id, state);
  Given({req::kCmSetsUpTheQp, "the CM gives the QP's attributes"}, attributes.has_value());
  return *attributes;
}

void ExpectAddress(req::Rule rule, const std::string& whose, const verbs::AddressVector& address,
                   const Port& port, const Envelope& packets) {
  const auto has = [&](const char* what) { return Check(rule, whose + " has the right " + what); };
  ExpectEqual(has("port"), address.port, port.number());
  ExpectEqual(has("DLID"), address.lid, packets.destination);
  ExpectEqual(has("SL"), address.sl, packets.sl);
  ExpectEqual(has("path bits"), address.path_bits, packets.source - port.lid());
  if (!packets.global) return;
  if (!Expect({rule, whose + " has a GRH"}, address.global.has_value())) return;
  ExpectThat(has("DGID"), address.global->destination, Eq(packets.global->destination));
  ExpectEqual(has("traffic class"), address.global->traffic_class, packets.global->traffic_class);
  ExpectEqual(has("flow label"), address.global->flow_label, packets.global->flow_label);
}

}  // namespace ibconform::suites
