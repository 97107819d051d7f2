#include "conformance/harness/smp_client.h"

#include <deque>
#include <set>

#include "conformance/harness/checks.h"
#include "conformance/harness/subnet.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/requests.h"

namespace ibconform::harness {

std::optional<DirectedRoute> DirectedRoute::Find(const fabric::Port& from, const fabric::Port& to) {
  std::deque<std::pair<const fabric::Port*, std::vector<uint8_t>>> frontier{{&from, {}}};
  std::set<const fabric::Port*> seen{&from};
  for (; !frontier.empty(); frontier.pop_front()) {
    const auto& [here, route] = frontier.front();
    if (here == &to.end_port()) return DirectedRoute(route);
    const fabric::Node& node = here->node();
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const fabric::Port& exit = node.port(number);
      const bool may_leave = node.is_switch() || &exit == &from;
      if (!may_leave || !exit.peer() || exit.state() == spec::PortState::kDown) continue;
      if (!seen.insert(&exit.peer()->end_port()).second) continue;
      frontier.emplace_back(&exit.peer()->end_port(), route).second.push_back(exit.number());
    }
  }
  return std::nullopt;
}

DirectedRoute DirectedRoute::Between(const fabric::Port& from, const fabric::Port& to) {
  const std::optional<DirectedRoute> route = Find(from, to);
  Given("cables lead to the port", route.has_value());
  return *route;
}

SmpClient::SmpClient(Host& host, const DirectedRoute& route)
    : host_(&host), address_{.lid = kPermissiveLid, .qp = kSmiQp}, route_(route) {}

Reply SmpClient::Get(const spec::Layout& attribute, uint32_t modifier) const {
  return Call(Request(spec::Method::kGet, spec::Record(attribute), modifier), attribute);
}

Reply SmpClient::Set(const spec::Record& attribute, uint32_t modifier) const {
  return Call(Request(spec::Method::kSet, attribute, modifier), attribute.layout());
}

spec::Record SmpClient::Request(spec::Method method, const spec::Record& attribute,
                                uint32_t modifier) const {
  const auto mad_class = route_ ? spec::MadClass::kSubnDirected : spec::MadClass::kSubnLidRouted;
  spec::Record request =
      host_->NewRequest(mad_class, method, attribute.layout().attribute, modifier);
  request.Set(spec::smp::kMKey, m_key_).Set(spec::smp::kData, attribute);
  return route_ ? AlongRoute(request, route_->ports()) : request;
}

Reply SmpClient::Call(const spec::Record& request, const spec::Layout& answer) const {
  return Exchange(request, answer, kTimeout);
}

Reply SmpClient::Try(const spec::Record& request, const spec::Layout& answer) const {
  const Duration promised = std::min(host_->subnet().AgentResponseTime(), kTimeout);
  if (Reply early = Exchange(request, answer, promised); early.answered()) return early;
  host_->subnet().AwaitSilence(kQuietTime / 4);
  const Arrival* late = host_->ResponseTo(request.bytes());
  return late ? Reply(*late, answer, spec::smp::kData) : Reply();
}

Reply SmpClient::Exchange(const spec::Record& request, const spec::Layout& answer,
                          Duration timeout) const {
  const std::optional<Arrival> arrival = host_->Call(address_, request.bytes(), timeout);
  return arrival ? Reply(*arrival, answer, spec::smp::kData) : Reply();
}

SmpClient SmpClient::WithMKey(uint64_t key) const {
  SmpClient copy = *this;
  copy.m_key_ = key;
  return copy;
}

}  // namespace ibconform::harness
