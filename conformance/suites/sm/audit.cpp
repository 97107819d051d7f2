#include "conformance/suites/sm/audit.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/spec/requirements/subnet_setup.h"

namespace ibconform::suites {
namespace {

constexpr Duration kTimeToMend = 2 * kTimeout;

unsigned LidCount(const Port& port) { return 1U << port.lmc(); }

void AuditStates(const Reach& reach, Flaws& flaws) {
  for (const Port* port : reach.linked_ports) {
    if (port->state() == PortState::kActive) continue;
    flaws.push_back({{req::kPortsAreActive, "each port with a link is Active"},
                     fmt::format("{} is {}", port->Name(), testing::PrintToString(port->state()))});
  }
}

void AuditAddresses(const Reach& reach, Flaws& flaws) {
  std::map<unsigned, const Port*> owners;
  for (const Port* port : reach.end_ports) {
    const std::string about =
        fmt::format("{} has LID {:#x} and LMC {}", port->Name(), port->lid().value(), port->lmc());
    if (port->lid() == 0 || port->lid() >= kFirstMulticastLid ||
        port->lid() % LidCount(*port) != 0) {
      flaws.push_back({{req::kLidsAreUnique, "each end port has a valid base LID"}, about});
      continue;
    }
    for (unsigned lid = port->lid(); lid < port->lid() + LidCount(*port); ++lid) {
      if (owners.emplace(lid, port).second) continue;
      flaws.push_back({{req::kLidsAreUnique, "no two ports share a LID"},
                       about + ", as has " + owners[lid]->Name()});
    }
    if (!reach.master.Owns(Lid(port->Get(port_info::kMasterSmLid)))) {
      flaws.push_back(
          {{req::kPortsKnowTheirSm, "MasterSMLID is the master's LID"},
           fmt::format("{} has {:#x}", port->Name(), port->Get(port_info::kMasterSmLid))});
    }
    if (port->gid().prefix != reach.master.gid().prefix) {
      flaws.push_back({{req::kPortsKnowTheirSm, "all ports have one GIDPrefix"},
                       port->Name() + " is " + ToString(port->gid())});
    }
    if (!port->Admits(kDefaultPKey)) {
      flaws.push_back(
          {{req::kDefaultPartition, "each end port is in the default partition"}, port->Name()});
    }
  }
}

void AuditLinks(const Reach& reach, Flaws& flaws) {
  for (const Port* port : reach.linked_ports) {
    for (const auto& [setting, capability] :
         {std::pair(port_info::kNeighborMtu, port_info::kMtuCap),
          std::pair(port_info::kOperationalVls, port_info::kVlCap)}) {
      const uint64_t value = port->Get(setting);
      if (value >= 1 && value <= port->Get(capability) && value == port->peer()->Get(setting))
        continue;
      flaws.push_back(
          {{req::kLinkEndsAgree,
            fmt::format("both ends of a link have one {} that they support", setting.name)},
           fmt::format("{} has {} and supports {}; its peer has {}", port->Name(), value,
                       port->Get(capability), port->peer()->Get(setting))});
    }
  }
}

bool HasHostsOrSm(const Node& node, const Reach& reach) {
  return &node == &reach.master.node() ||
         std::ranges::any_of(reach.linked_ports, [&](const Port* port) {
           return &port->node() == &node && !port->peer()->node().is_switch();
         });
}

Check BrokenBy(const Way& way, const Node& from, const Port& target, const Reach& reach) {
  if (way.loops) return {req::kNoForwardingLoop, "no route has a loop"};
  if (target.node().is_switch() && &target != &reach.master && !HasHostsOrSm(from, reach)) {
    return {req::kSwitchesReachEachOther, "each switch has a route to each other"};
  }
  return {req::kAllPairsReachable, "each switch has a route to each LID"};
}

void AuditRoutes(const Reach& reach, Flaws& flaws) {
  for (const Node* node : reach.switches) {
    for (const Port* target : reach.end_ports) {
      for (unsigned offset = 0; target->lid() != 0 && offset < LidCount(*target); ++offset) {
        const Way way = Trace(node->port(0), Lid(target->lid() + offset));
        if (way.end == target) continue;

        flaws.push_back({BrokenBy(way, *node, *target, reach),
                         fmt::format("from {} to LID {:#x} of {}", node->description(),
                                     target->lid() + offset, target->Name())});
      }
    }
  }
}

// Later steps of a sweep need the earlier ones, so only the first kind of flaw is telling.
void AuditAll(const Reach& reach, Flaws& flaws) {
  for (const auto audit : {AuditStates, AuditAddresses, AuditLinks, AuditRoutes}) {
    if (flaws.empty()) audit(reach, flaws);
  }
}

template <class Item>
void CompareLists(const std::set<Item>& listed, const std::set<Item>& truth, const char* check,
                  Flaws& flaws) {
  if (listed == truth) return;
  flaws.push_back({{req::kSaFollowsSubnet, check},
                   fmt::format("it has {}, and the subnet {}", testing::PrintToString(listed),
                               testing::PrintToString(truth))});
}

// An SA drops requests while its SM sweeps for the first time, so a sentinel goes first.
std::vector<Record> TableIfAnswered(Host& host, const Layout& layout) {
  if (!host.subnet().SaAnswers()) return {};
  return host.sa().Call(host.sa().Request(Method::kGetTable, Record(layout)), layout).records();
}

void AuditSa(Host& host, const Reach& reach, Flaws& flaws) {
  std::set<std::pair<uint64_t, uint64_t>> listed;
  std::set<std::pair<uint64_t, uint64_t>> ports;
  for (const Record& record : TableIfAnswered(host, node_record::kLayout)) {
    listed.emplace(record.Get(node_record::kLid),
                   record.Part(node_record::kInfo).Get(node_info::kPortGuid));
  }
  for (const Port* port : reach.end_ports) ports.emplace(port->lid(), port->guid());
  CompareLists(listed, ports, "the SA has a NodeRecord for just the ports that are there", flaws);

  std::set<std::array<uint64_t, 4>> listed_links;
  std::set<std::array<uint64_t, 4>> links;
  for (const Record& link : TableIfAnswered(host, link_record::kLayout)) {
    listed_links.insert({link.Get(link_record::kFromLid), link.Get(link_record::kFromPort),
                         link.Get(link_record::kToLid), link.Get(link_record::kToPort)});
  }
  for (const Port* port : reach.linked_ports)
    links.insert({port->lid(), port->number(), port->peer()->lid(), port->peer()->number()});
  CompareLists(listed_links, links, "the SA has a LinkRecord for just the links that are up",
               flaws);
}

}  // namespace

Reach::Reach(const Port& sm) : master(sm), end_ports{&sm} {
  std::set<const Port*> seen{&sm};
  for (size_t next = 0; next < end_ports.size(); ++next) {
    const Port& here = *end_ports[next];
    const Node& node = here.node();
    if (node.is_switch()) switches.push_back(&node);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const Port& port = node.port(number);
      if ((!node.is_switch() && &port != &here) || !port.peer() || port.state() == PortState::kDown)
        continue;
      linked_ports.push_back(&port);
      if (seen.insert(&port.peer()->end_port()).second)
        end_ports.push_back(&port.peer()->end_port());
    }
  }
}

Way Trace(const Port& from, Lid lid) {
  Way way;
  const Port* here = &from;
  while (!way.loops) {
    const Node& node = here->node();
    const Port* exit = here;
    if (node.is_switch()) {
      const std::optional<uint8_t> number = node.RouteOf(lid);
      if (!number || *number > node.port_count()) break;
      exit = &node.port(*number);
    }
    if (node.is_switch() ? exit->number() == 0 : here != &from || from.Owns(lid)) {
      way.end = exit;
      break;
    }
    if (!exit->peer() || exit->state() == PortState::kDown) break;
    way.loops = std::ranges::count(way.exits, exit) > 0;
    way.exits.push_back(exit);
    here = exit->peer();
  }
  return way;
}

// It goes to the last of the port's LIDs, which is the likeliest to lack a route.
bool Arrives(Subnet& subnet, const Port& from, const Port& to, PKey key, size_t size) {
  const std::deque<Frame>& arrived = subnet.wire().arrived();
  const auto before = static_cast<ptrdiff_t>(arrived.size());
  const Envelope envelope{.source = from.lid(),
                          .destination = Lid(to.lid() + LidCount(to) - 1),
                          .pkey = key,
                          .destination_qp = Qpn(0x42),
                          .source_qp = Qpn(0x42)};
  subnet.control().Send(from.node().port(from.number()), Packet(envelope, Bytes(size)));
  const auto is_it = [&](const Frame& frame) {
    return frame.port == &to && !frame.packet.is_mad();
  };
  return subnet.WaitFor([&] { return std::any_of(arrived.begin() + before, arrived.end(), is_it); },
                        1ms);
}

std::set<unsigned> KeysOf(const Port& port) {
  std::set<unsigned> keys;
  for (unsigned i = 0; i < port.pkey_capacity(); ++i) {
    if (IsValid(port.pkey(i))) keys.insert(port.pkey(i));
  }
  return keys;
}

bool ExpectEventually(Subnet& subnet, const Audit& audit, const Port* master) {
  Flaws flaws;
  const auto clean = [&] {
    flaws.clear();
    audit(Reach(master ? *master : subnet.sm_port()), flaws);
    return flaws.empty();
  };
  if (subnet.Poll(clean, kTimeToMend)) return Expect("the audit finds nothing", true);
  for (const auto& [check, detail] : flaws) Expect(check, false, detail);
  return false;
}

void ExpectInOrder(Subnet& subnet, const Port* master) {
  const Port& sm = master ? *master : subnet.sm_port();
  ExpectEventually(
      subnet,
      [&](const Reach& reach, Flaws& flaws) {
        AuditAll(reach, flaws);
        Host* witness = flaws.empty() ? subnet.Witness(sm, /*active=*/true) : nullptr;
        // Only a full member sees all ports.
        if (witness && witness->port().Admits(Limited(kDefaultPKey)))
          AuditSa(*witness, reach, flaws);
      },
      master);
}

Verifies InOrderAnd(std::initializer_list<const Requirement*> rules) {
  Verifies verifies(req::kPortsAreActive, req::kLidsAreUnique, req::kPortsKnowTheirSm,
                    req::kLinkEndsAgree, req::kAllPairsReachable, req::kSwitchesReachEachOther,
                    req::kNoForwardingLoop, req::kDefaultPartition, req::kSaFollowsSubnet);
  verifies.requirements.insert(verifies.requirements.begin(), rules);
  return verifies;
}

SmSettings Hasty(const SmSettings& settings) {
  return settings.With(setting::kSweepSeconds, 1)
      .With(setting::kTimeoutMs, 20)
      .With(setting::kRetries, 1);
}

void LoseNextSet(Subnet& subnet, const Node& node, const Layout& attribute) {
  subnet.control().Intercept(
      fabric::Stage::kReachingDestination, [&node, &attribute, lost = std::optional<uint64_t>()](
                                               const Port& port, Packet& packet) mutable {
        if (&port.node() != &node || !Frame{{}, &port, packet}.Is(Method::kSet, attribute))
          return fabric::Fate{};
        const uint64_t tid = packet.mad().Get(mad::kTid);
        lost = lost.value_or(tid);
        return fabric::Fate{.drop = tid == lost};
      });
}

}  // namespace ibconform::suites
