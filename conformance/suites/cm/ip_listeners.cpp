// Which id may have a port, and which of them a request reaches.
#include <fmt/format.h>

#include "conformance/suites/cm/ip_site.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Endpoint AnyIpv4(uint16_t port) { return {MappedIp("0.0.0.0"), port}; }
Endpoint AnyIpv6(uint16_t port) { return {Gid(), port}; }

// Returns the new id.
rdma::Id ExpectReaches(IpSite& site, IpPeer& peer, const Check& check, const Endpoint& to,
                       rdma::Id listener) {
  peer.Send(peer.Request(cm_req::kLayout, PortSpace::kTcp, to));
  const rdma::Id id = site.program.Await(check, listener, News::kConnectRequest).id;
  Expect(check, site.cm.RouteOf(id).source == to, "the new id has another address");
  return id;
}

void ExpectTurnedAway(IpSite& site, const Check& check, const Record& request) {
  site.peer.Send(request);
  site.peer.Await(check, cm_rej::kLayout);
  ExpectEqual(check, site.program.SkipEvents(), 0);
}

rdma::Id Ipv6Listener(IpSite& site, uint16_t port, bool one_family) {
  const rdma::Id id = site.cm.Create(PortSpace::kTcp);
  Given({req::kIpCmOptions, "a listener can choose its families"},
        site.cm.Set(id, rdma::Option::kOneFamily, one_family) && site.cm.Bind(id, AnyIpv6(port)) &&
            site.cm.Listen(id));
  return id;
}

CONFORMANCE_TEST(cm_ip, request_finds_its_listener,
                 Verifies(req::kIpCmListeners, req::kIpCmOptions, req::kIpCmRequests),
                 IpCmNeeds()) {
  using enum Family;
  enum : uint16_t { kOfAddresses = kServerPort, kOfIpv4, kOfBoth, kOfIpv6, kOfUdp };
  IpSite site(test);
  const auto reaches = [&](const Check& check, const Endpoint& to, rdma::Id listener) {
    ExpectReaches(site, site.peer, check, to, listener);
  };
  const auto is_refused = [&](const Check& check, const Endpoint& to,
                              PortSpace space = PortSpace::kTcp) {
    ExpectTurnedAway(site, check, site.peer.Request(cm_req::kLayout, space, to));
  };
  const rdma::Id ipv4 = site.program.Listener(PortSpace::kTcp, site.own(kIpv4, kOfAddresses));
  const rdma::Id ipv6 = site.program.Listener(PortSpace::kTcp, site.own(kIpv6, kOfAddresses));
  const rdma::Id any_ipv4 = site.program.Listener(PortSpace::kTcp, AnyIpv4(kOfIpv4));
  const rdma::Id any = Ipv6Listener(site, kOfBoth, /*one_family=*/false);
  const rdma::Id any_ipv6 = Ipv6Listener(site, kOfIpv6, /*one_family=*/true);
  site.program.Listener(PortSpace::kUdp, AnyIpv4(kOfUdp));

  reaches({req::kIpCmListeners, "IPv4 reaches its address"}, site.own(kIpv4, kOfAddresses), ipv4);
  reaches({req::kIpCmListeners, "IPv6 reaches its address"}, site.own(kIpv6, kOfAddresses), ipv6);
  is_refused({req::kIpCmListeners, "another IPv4 address is refused"},
             {MappedIp("192.0.2.99"), kOfAddresses});
  is_refused({req::kIpCmListeners, "another IPv6 address is refused"},
             {MappedIp("2001:db8::c0:99"), kOfAddresses});
  reaches({req::kIpCmListeners, "IPv4 reaches its wildcard"}, site.own(kIpv4, kOfIpv4), any_ipv4);
  is_refused({req::kIpCmListeners, "IPv6 does not reach that"}, site.own(kIpv6, kOfIpv4));
  for (const Family family : kFamilies)
    reaches({req::kIpCmListeners, "each family reaches the wildcard of both"},
            site.own(family, kOfBoth), any);
  reaches({req::kIpCmListeners, "IPv6 reaches its wildcard"}, site.own(kIpv6, kOfIpv6), any_ipv6);
  is_refused({req::kIpCmOptions, "IPv4 does not reach that"}, site.own(kIpv4, kOfIpv6));
  is_refused({req::kIpCmListeners, "TCP does not reach a port of UDP"}, site.own(kIpv4, kOfUdp));
  is_refused({req::kIpCmListeners, "a REQ does not reach a listener for lookups"},
             site.own(kIpv4, kOfUdp), PortSpace::kUdp);
  ExpectTurnedAway(site, {req::kIpCmRequests, "another major version of the header is refused"},
                   site.peer.Request(cm_req::kLayout, PortSpace::kTcp, site.own(kIpv4, kOfIpv4))
                       .Set(Field{"MajV", cm_req::kPrivateData.bit, 4}, 1));

  for (const rdma::Id id : {ipv4, any_ipv4}) site.cm.Destroy(id);
  is_refused({req::kIpCmListeners, "a destroyed listener is not reached"},
             site.own(kIpv4, kOfAddresses));
  is_refused({req::kIpCmListeners, "nor is a destroyed wildcard"}, site.own(kIpv4, kOfIpv4));
  reaches({req::kIpCmListeners, "the other listener of the port still is"},
          site.own(kIpv6, kOfAddresses), ipv6);
  reaches({req::kIpCmListeners, "a new listener takes over"}, site.own(kIpv4, kOfIpv4),
          site.program.Listener(PortSpace::kTcp, AnyIpv4(kOfIpv4)));
}

void ExpectSharing(IpSite& site, const Endpoint& shared) {
  const auto sharer = [&] {
    const rdma::Id id = site.cm.Create(PortSpace::kTcp);
    site.cm.Set(id, rdma::Option::kReuseAddress, 1);
    return id;
  };
  const std::array ids{sharer(), sharer()};
  for (const rdma::Id id : ids)
    Expect({req::kIpCmPorts, "ids that allow it share a port"}, site.cm.Bind(id, shared));
  Expect({req::kIpCmPorts, "one that does not is refused"},
         !site.cm.Bind(site.cm.Create(PortSpace::kTcp), shared));
  site.cm.Destroy(ids[1]);
  Expect({req::kIpCmPorts, "the last of them may listen"}, site.cm.Listen(ids[0]));
  const rdma::Id late = sharer();
  Expect({req::kIpCmPorts, "no second one listens there"},
         !site.cm.Bind(late, shared) || !site.cm.Listen(late));
}

CONFORMANCE_TEST(cm_ip, ports, Verifies(req::kIpCmPorts, req::kIpCmGoesOn), IpCmNeeds()) {
  IpSite site(test);
  const Endpoint taken = site.own(Family::kIpv4, kServerPort);
  const rdma::Id first = site.program.Bound(PortSpace::kTcp, taken);
  const rdma::Id second = site.cm.Create(PortSpace::kTcp);
  Expect({req::kIpCmPorts, "a port in use is refused"}, !site.cm.Bind(second, taken));
  Expect({req::kIpCmPorts, "it is refused to a wildcard"},
         !site.cm.Bind(second, AnyIpv4(kServerPort)));
  Expect({req::kIpCmPorts, "another host's address is refused"},
         !site.cm.Bind(site.cm.Create(PortSpace::kTcp), {site.peer.ip(Family::kIpv4)}));
  Expect({req::kIpCmPorts, "UDP has ports of its own"},
         site.cm.Bind(site.cm.Create(PortSpace::kUdp), taken));
  site.cm.Destroy(first);
  Expect({req::kIpCmGoesOn, "the refused id gets the port once it is free"},
         site.cm.Bind(second, taken));

  std::set<uint16_t> ports{0, kServerPort};
  for (int i = 0; i < 3; ++i) {
    const rdma::Id id = site.program.Bound(PortSpace::kTcp, site.own(Family::kIpv4));
    Expect({req::kIpCmPorts, "port 0 becomes a free one"},
           ports.insert(site.cm.RouteOf(id).source.port).second);
  }
  ExpectSharing(site, site.own(Family::kIpv4, kServerPort + 2));
}

CONFORMANCE_TEST(cm_ip, refused_bind_leaves_no_trace, Verifies(req::kIpCmGoesOn), IpCmNeeds()) {
  IpSite site(test);
  const Endpoint taken = site.own(Family::kIpv4, kServerPort);
  site.program.Bound(PortSpace::kTcp, taken);
  const rdma::Id id = site.cm.Create(PortSpace::kTcp);
  Given("a port in use is refused", !site.cm.Bind(id, taken));
  Expect("another host's address is still refused",
         !site.cm.Bind(id, {site.peer.ip(Family::kIpv4)}));
}

// Both interfaces are in one IP subnet, so no route tells their requests apart.
struct SecondInterface {
  uint8_t port;
  PKey pkey;
};

ipoib::LinkPlan WithTwoPorts() {
  ipoib::LinkPlan plan;
  fabric::Topology& topology = plan.topology;
  const std::array hosts{topology.AddHost("sm"), topology.AddHost("host0", 2),
                         topology.AddHost("host1"), topology.AddHost("host2")};
  const fabric::NodeIndex hub = topology.AddSwitch("switch0");
  for (const fabric::NodeIndex host : hosts) topology.Connect(host, hub);
  topology.Connect(hosts[1], hub);
  plan.partitions += fmt::format(" Red={:#x} : ALL=full ;", Limited(kRed).value());
  return plan;
}

void ExpectOn(IpSite& site, const IpPeer& peer, rdma::Id id, const Port& port, PKey pkey) {
  const rdma::Route route = site.cm.RouteOf(id);
  Expect({req::kIpCmResolves, "the id is on the interface's port and partition"},
         route.port == port.number() && route.pkey == pkey && route.source_gid == port.gid());
  const verbs::QpAttributes first = site.program.AttributesFor(id, verbs::QpState::kInit);
  Expect({req::kCmSetsUpTheQp, "so is its QP"},
         first.port == port.number() && first.pkey_index && port.pkey(*first.pkey_index) == pkey);
  Expect({req::kCmKeepsToThePath, "so is its message"},
         peer.last->from.lid == port.lid() && peer.last->from.pkey == pkey);
}

void UseSecondInterface(SecondInterface second, Scenario& test) {
  IpSite site(test, WithTwoPorts());
  Subnet& subnet = site.link.subnet;
  Port& port = site.link.port.node().port(second.port);
  Record broadcast = ipoib::InPartition(site.link.broadcast(), second.pkey);
  ipoib::Peer neighbour(subnet.host(subnet.port("host2")), port, broadcast, 9);
  neighbour.JoinLink();
  IpPeer peer(neighbour, port, second.pkey);
  const IpoibPlan plan{
      .pkey = second.pkey, .ipv4 = ipoib::Ip("192.0.2.101"), .ipv6 = ipoib::Ip("2001:db8::c0:101")};
  IpoibEndpoint& interface = subnet.stack(port).OpenIpoib(port, plan);
  Given({req::kIpoibJoinsBroadcast, "the second interface has a carrier"},
        subnet.WaitFor([&] { return interface.carrier(); }, ipoib::kRecoveryTime));

  for (const Family family : kFamilies) {
    const Endpoint own{Mapped(family == Family::kIpv4 ? plan.ipv4 : plan.ipv6), kServerPort};
    const rdma::Id of_second = site.program.Listener(PortSpace::kTcp, own);
    const rdma::Id of_first = site.program.Listener(PortSpace::kTcp, site.own(family, kServerPort));
    ExpectReaches(site, site.peer,
                  {req::kIpCmListeners, "the first interface's listener is reached"},
                  site.own(family, kServerPort), of_first);
    const rdma::Id id = ExpectReaches(
        site, peer, {req::kIpCmListeners, "the second one's is reached"}, own, of_second);
    site.cm.Accept(id, {.qp = Qpn(0x100 + id)});
    peer.Await({req::kIpCmListeners, "a REP is sent"}, cm_rep::kLayout);
    ExpectOn(site, peer, id, port, second.pkey);
  }
  const rdma::Id caller = site.program.Bound(PortSpace::kTcp, {Mapped(plan.ipv4)});
  site.program.ResolveAddress(caller, {peer.ip(Family::kIpv4), kServerPort});
  site.program.ResolveRoute(caller);
  site.cm.Connect(caller, {.qp = Qpn(0x99)});
  peer.Await({req::kIpCmResolves, "a REQ is sent"}, cm_req::kLayout);
  ExpectOn(site, peer, caller, port, second.pkey);
}

DERIVED_TESTS(cm_ip_interfaces) {
  const auto derive = [](const char* name, SecondInterface second) {
    DeriveTest("cm_ip", name,
               Verifies(req::kIpCmListeners, req::kIpCmResolves, req::kCmSetsUpTheQp,
                        req::kCmKeepsToThePath),
               IpCmNeeds(), std::bind_front(UseSecondInterface, second));
  };
  derive("interface_in_another_partition", {1, kRed});
  derive("interface_in_the_same_partition", {1, kDefaultPKey});
  derive("interface_on_another_port", {2, kDefaultPKey});
}

}  // namespace
}  // namespace ibconform::suites
