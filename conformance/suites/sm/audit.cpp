#include "conformance/suites/sm/audit.h"

#include <fmt/format.h>

#include <set>

#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/support/claims.h"

namespace ibconform::suites {
namespace {

constexpr Duration kTimeToMend = 2 * kTimeout;

template <class Item>
void CompareLists(const std::set<Item>& listed, const std::set<Item>& truth, const char* check,
                  Flaws& flaws) {
  if (listed == truth) return;
  flaws.push_back({{req::kSaFollowsSubnet, check},
                   fmt::format("it has {}, and the subnet {}", testing::PrintToString(listed),
                               testing::PrintToString(truth))});
}

void AuditNodeRecords(Host& host, const ManagedSubnet& managed, Flaws& flaws) {
  std::set<std::pair<uint64_t, uint64_t>> listed;
  std::set<std::pair<uint64_t, uint64_t>> ports;
  for (const Record& record : host.sa().GetTable(Record(node_record::kLayout)).records()) {
    listed.emplace(record.Get(node_record::kLid),
                   record.Part(node_record::kInfo).Get(node_info::kPortGuid));
  }
  for (const Port* port : managed.end_ports) ports.emplace(port->lid(), port->guid());
  CompareLists(listed, ports, "the SA has a NodeRecord for just the ports that are there", flaws);
}

void AuditLinkRecords(Host& host, const ManagedSubnet& managed, Flaws& flaws) {
  const Reply table = host.sa().GetTable(Record(link_record::kLayout));
  if (!table.ok() && !Advertises(host, sa_feature::kOptionalRecords)) return;
  std::set<std::array<uint64_t, 4>> listed_links;
  std::set<std::array<uint64_t, 4>> links;
  for (const Record& link : table.records()) {
    listed_links.insert({link.Get(link_record::kFromLid), link.Get(link_record::kFromPort),
                         link.Get(link_record::kToLid), link.Get(link_record::kToPort)});
  }
  for (const Port* port : managed.linked_ports)
    links.insert({port->lid(), port->number(), port->peer()->lid(), port->peer()->number()});
  CompareLists(listed_links, links, "the SA has a LinkRecord for just the links that are up",
               flaws);
}

// An SA drops requests while its SM sweeps for the first time, so a sentinel goes first.
void AuditSa(Host& host, const ManagedSubnet& managed, Flaws& flaws) {
  if (!host.subnet().SaAnswers(host)) {
    flaws.push_back({{req::kBringsSubnetUp, "the SA answers"}, "it gave no answer"});
    return;
  }
  AuditNodeRecords(host, managed, flaws);
  AuditLinkRecords(host, managed, flaws);
}

}  // namespace

// It goes to the last of the port's LIDs, which is the likeliest to lack a route.
bool Arrives(Subnet& subnet, const Port& from, const Port& to, PKey key, size_t size) {
  const std::deque<Frame>& arrived = subnet.wire().arrived();
  const auto before = static_cast<ptrdiff_t>(arrived.size());
  const Envelope envelope{.source = from.lid(),
                          .destination = Lid(to.lid() + model::LidCount(to) - 1),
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

bool ExpectEventually(Subnet& subnet, const Audit& audit, const Port* master) {
  Flaws flaws;
  const auto clean = [&] {
    flaws.clear();
    audit(ManagedSubnet(master ? *master : subnet.sm_port()), flaws);
    return flaws.empty();
  };
  CountAsChecked();
  if (subnet.Poll(clean, kTimeToMend)) return true;
  for (const auto& [claim, detail] : flaws) Expect(CheckOf(claim), false, detail);
  return false;
}

void ExpectInOrder(Subnet& subnet, const Port* master) {
  const Port& sm = master ? *master : subnet.sm_port();
  ExpectEventually(
      subnet,
      [&](const ManagedSubnet& managed, Flaws& flaws) {
        model::AuditAll(managed, flaws);
        Host* witness = flaws.empty() ? subnet.ReachableHost(sm, /*active=*/true) : nullptr;
        // Only a full member sees all ports.
        if (witness && witness->port().Admits(Limited(kDefaultPKey)))
          AuditSa(*witness, managed, flaws);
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

SmSettings WithShortTimeouts(const SmSettings& settings) {
  return settings.With(setting::kSweepSeconds, 1)
      .With(setting::kTimeoutMs, 20)
      .With(setting::kRetries, 1);
}

LostSet::LostSet(Subnet& subnet, const Node& node, const Layout& attribute) : subnet_(subnet) {
  subnet.control().Intercept(
      fabric::Stage::kReachingDestination,
      [this, &node, &attribute](const Port& port, Packet& packet) {
        if (&port.node() != &node || !Frame{{}, &port, packet}.Is(Method::kSet, attribute))
          return fabric::Disposition{};
        const uint64_t tid = packet.mad().Get(mad::kTid);
        tid_ = tid_.value_or(tid);
        return fabric::Disposition{.drop = tid == tid_};
      });
}

void LostSet::Await() const {
  if (!subnet_.WaitFor([&] { return tid_.has_value(); }))
    NotApplicable("this SM sends no such Set");
}

}  // namespace ibconform::suites
