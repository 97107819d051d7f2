#include "conformance/targets/hosts/roce/adapter.h"

#include <netinet/ether.h>

#include <bit>

#include "conformance/agent/verb_calls.h"

namespace ibconform::roce {

agent::Description Describe(remote::AgentLink& link, const std::string& name, bool with_counters) {
  const remote::Session session(link, nullptr);
  agent::Message reply =
      session.Call(agent::Message{.kind = agent::Kind::kOpenDescription}.AddWord(name));
  const agent::Detail detail = with_counters ? agent::Detail::kCounters : agent::Detail::kPort;
  if (reply.value == 0)
    reply = session.Call({.kind = agent::Kind::kDescribe, .value = static_cast<int>(detail)});
  if (link.loss()) throw std::runtime_error(*link.loss());
  if (reply.value != 0) throw std::runtime_error(agent::WordsIn(reply.body).at(0));
  return agent::Decode(reply.body,
                       [](const nlohmann::json& json) { return json.get<agent::Description>(); });
}

Way WayTo(const agent::RoceAddress& address, const spec::Mac& own_mac, const Gid& own_ip) {
  constexpr uint8_t kHopLimit = 64;
  const std::optional<Gid> ip = spec::GidOfIpText(address.ip);
  ether_addr mac{};
  // So nothing that the tester sends can reach more than one machine.
  if (!ip || spec::IsIpMulticast(*ip) || !ether_aton_r(address.mac.c_str(), &mac) ||
      mac.ether_addr_octet[0] & 1 || address.index > UINT8_MAX) {
    throw std::runtime_error("the agent names an address that no adapter can have: " +
                             nlohmann::json(address).dump());
  }
  return {{.source = own_mac,
           .destination = std::bit_cast<spec::Mac>(mac),
           .ip = {.source = own_ip, .destination = *ip, .hop_limit = kHopLimit}},
          static_cast<uint8_t>(address.index)};
}

}  // namespace ibconform::roce
