// From an IP address to a path, and on to a connection or a lookup.
#include "conformance/spec/layouts/ip_cm.h"
#include "conformance/suites/cm/ip_site.h"

namespace ibconform::suites {
namespace {

constexpr Qpn kOwnQp{0xABC123};
constexpr uint8_t kGivenSl = 5;
constexpr size_t kRoomInReq = cm_req::kPrivateData.width / 8 - ip_cm::kSize;
constexpr size_t kRoomInSidrReq = sidr_req::kPrivateData.width / 8 - ip_cm::kSize;

// The vendor takes reserved bytes, and the options the attribute modifier.
constexpr Field kVendorInReq{"VendorID", 40, 24};
constexpr std::array kVendorInRep{cm_rep::kReserved1, cm_rep::kReserved2, cm_rep::kReserved3};
constexpr rdma::Ece kOwnEce{0x12'3456, 0x89AB'CDEF};
constexpr rdma::Ece kPeersEce{0xA1'B2C3, 0x0102'0304};

Record WithVendor(Record reply, uint32_t vendor) {
  for (size_t i = 0; i < 3; ++i) reply.Set(kVendorInRep[i], vendor >> (16 - 8 * i) & 0xFF);
  return reply;
}

// The last query that the host has sent, and the answer, which is made unlike the usual.
struct PathExchange {
  explicit PathExchange(IpSite& site) {
    site.Intercept(path_record::kLayout, [this](std::span<uint8_t> mad) {
      if (IsAnswer(mad)) {
        Write(mad, Inside(sa::kData, path_record::kSl), kGivenSl);
        Write(mad, Inside(sa::kData, path_record::kMtu), Mtu::k512);
      }
      (IsAnswer(mad) ? answer : query) = Record(sa::kLayout, mad);
      return fabric::Disposition{};
    });
  }

  Record query{sa::kLayout};
  Record answer{sa::kLayout};
};

void ExpectQueryNames(const Record& query, const Record& expected, const Check& check) {
  ExpectEqual(check, query.Get(sa::kComponentMask) & expected.components(), expected.components());
  std::vector<Field> named;
  std::ranges::copy_if(path_record::kFields, std::back_inserter(named),
                       [&](const Field& field) { return field.component & expected.components(); });
  ExpectFields(check, query.Part(sa::kData, path_record::kLayout), expected, named);
}

void ExpectEnds(const rdma::Route& route, const IpSite& site, const Check& check) {
  Expect(check, route.ca == site.link.port.node().guid() && route.port == site.link.port.number() &&
                    route.pkey == kDefaultPKey && route.source_gid == site.link.port.gid() &&
                    route.destination_gid == site.peer.peer.host.gid());
}

// Returns the id's source, which the CM has chosen.
Endpoint ExpectResolved(IpSite& site, const PathExchange& paths, rdma::Id id, Family family) {
  constexpr uint8_t kTypeOfService = 0x28;
  const Endpoint server{site.peer.ip(family), kServerPort};
  site.cm.Set(id, rdma::Option::kTypeOfService, kTypeOfService);
  site.program.ResolveAddress(id, server);
  site.program.ResolveRoute(id);

  Record wish = Record(path_record::kLayout)
                    .Set(path_record::kReversible, 1)
                    .Set(path_record::kServiceIdLow, ServiceOf(PortSpace::kTcp, kServerPort));
  if (family == Family::kIpv4) wish.Set(path_record::kQosClass, kTypeOfService);
  ExpectQueryNames(paths.query, wish, {req::kIpCmAsksForItsService, "the query names the service"});
  ExpectQueryNames(paths.query,
                   Record(path_record::kLayout)
                       .Set(path_record::kSgid, site.link.port.gid())
                       .Set(path_record::kDgid, site.peer.peer.host.gid())
                       .Set(path_record::kPKey, kDefaultPKey),
                   {req::kIpCmResolves, "it names both ports and the partition"});

  const rdma::Route route = site.cm.RouteOf(id);
  Expect({req::kIpCmResolves, "the id has the interface's address, a port, and the peer's"},
         route.source.ip == site.own(family).ip && route.source.port != 0 &&
             route.destination == server);
  ExpectEnds(route, site, {req::kIpCmResolves, "it tells its device and both GIDs"});
  if (ExpectEqual({req::kIpCmResolves, "it has one path"}, route.paths.size(), 1))
    ExpectRecord({req::kIpCmResolves, "that is the SA's"}, route.paths[0],
                 paths.answer.Part(sa::kData, path_record::kLayout));
  return route.source;
}

void ExpectCall(IpSite& site, const PathExchange& paths, Family family) {
  const rdma::Id id = site.cm.Create(PortSpace::kTcp);
  const Endpoint source = ExpectResolved(site, paths, id, family);
  const Bytes data = ipoib::Noise(kRoomInReq, 1);
  site.cm.Connect(id, {kOwnQp, data, kOwnEce});
  const Record request = site.peer.Await({req::kIpCmRequests, "a REQ is sent"}, cm_req::kLayout);
  ExpectFields({req::kIpCmRequests, "it has the service id, the header and the user's data"},
               request,
               request.With(cm_req::kServiceId, ServiceOf(PortSpace::kTcp, kServerPort))
                   .SetBytes(cm_req::kPrivateData,
                             ipoib::Joined({IpHeaderOf(source, site.peer.ip(family)), data})),
               {cm_req::kServiceId, cm_req::kPrivateData});
  Expect({req::kIpCmResolves, "it names the SA's path"},
         request.Get<Mtu>(cm_req::kMtu) == Mtu::k512 &&
             request.Part(cm_req::kPrimary).Get(cm_path::kSl) == kGivenSl);
  Expect({req::kIpCmCarriesEce, "it has the vendor's options"},
         request.Get(kVendorInReq) == kOwnEce.vendor &&
             site.peer.last->mad.Get(mad::kModifier) == kOwnEce.options);

  const Record reply = WithVendor(site.peer.Answer(cm_rep::kLayout), kPeersEce.vendor);
  site.peer.Send(reply, kPeersEce.options);
  const rdma::Event event =
      site.program.Await({req::kIpCmRequests, "the REP is told"}, id, News::kConnectResponse);
  Expect({req::kIpCmRequests, "its private data is told whole"},
         std::ranges::equal(event.offer.private_data, reply.GetBytes(cm_rep::kPrivateData)));
  Expect({req::kIpCmCarriesEce, "its options are told"}, event.offer.ece == kPeersEce);
  site.cm.Establish(id);
  site.peer.Await({req::kIpCmRequests, "an RTU is sent"}, cm_rtu::kLayout);
}

void ExpectAccepted(IpSite& site, Family family) {
  const Endpoint server = site.own(family, kServerPort);
  const rdma::Id listener = site.program.Listener(PortSpace::kTcp, server);
  const Bytes data = ipoib::Noise(kRoomInReq, 2);
  const Record request = site.peer.Request(cm_req::kLayout, PortSpace::kTcp, server, data)
                             .Set(kVendorInReq, kPeersEce.vendor);
  site.peer.Send(request, kPeersEce.options);
  const rdma::Event event =
      site.program.Await({req::kIpCmRequests, "the REQ is told"}, listener, News::kConnectRequest);
  Expect({req::kIpCmRequests, "its private data is told without the header"},
         event.offer.private_data == data);
  Expect({req::kIpCmCarriesEce, "the REQ's options are told"}, event.offer.ece == kPeersEce);

  const rdma::Route route = site.cm.RouteOf(event.id);
  Expect(
      {req::kIpCmRequests, "the new id has both addresses and ports"},
      route.source == server && route.destination == Endpoint{site.peer.ip(family), kCallersPort});
  ExpectEnds(route, site, {req::kIpCmRequests, "the new id tells its device and both GIDs"});
  Expect({req::kIpCmRequests, "it has the REQ's path, turned round"},
         route.paths.size() == 1 &&
             route.paths[0].Get(path_record::kSlid) == site.link.port.lid() &&
             route.paths[0].Get(path_record::kDlid) == site.peer.peer.host.lid() &&
             route.paths[0].Get(path_record::kMtu) == request.Get(cm_req::kMtu));

  site.cm.Accept(event.id, {kOwnQp, data, kOwnEce});
  const Record reply = site.peer.Await({req::kIpCmRequests, "a REP is sent"}, cm_rep::kLayout);
  ExpectFields({req::kIpCmRequests, "it has the user's data, and zeros after it"}, reply,
               Record(reply).SetBytes(cm_rep::kPrivateData, data), {cm_rep::kPrivateData});
  ExpectFields({req::kIpCmCarriesEce, "it has the vendor"}, reply,
               WithVendor(reply, kOwnEce.vendor), {kVendorInRep.begin(), kVendorInRep.end()});
  ExpectField({req::kIpCmCarriesEce, "it has the options"}, site.peer.last->mad, mad::kModifier,
              kOwnEce.options);
  // A connection outlives its listener.
  site.cm.Destroy(listener);
  site.peer.Send(site.peer.Answer(cm_rtu::kLayout));
  site.program.Await({req::kIpCmRequests, "the RTU is told"}, event.id, News::kEstablished);
  site.program.SkipEvents();
}

CONFORMANCE_TEST(cm_ip, calls_and_accepts,
                 Verifies(req::kIpCmRequests, req::kIpCmResolves, req::kIpCmAsksForItsService,
                          req::kIpCmCarriesEce),
                 IpCmNeeds()) {
  IpSite site(test);
  const PathExchange paths(site);
  for (const Family family : kFamilies) {
    site.link.Introduce(site.link.peer(), family);  // So that IPoIB asks for no path meanwhile.
    ExpectCall(site, paths, family);
    ExpectAccepted(site, family);
  }
}

void ExpectLookup(IpSite& site) {
  const Endpoint server{site.peer.ip(Family::kIpv4), kServerPort};
  const rdma::Id id = site.program.Bound(PortSpace::kUdp, site.own(Family::kIpv4, kCallersPort));
  site.program.ResolveAddress(id, server);
  site.program.ResolveRoute(id);
  const verbs::QpAttributes first = site.program.AttributesFor(id, verbs::QpState::kInit);
  Expect({req::kIpCmDatagrams, "the QP gets the port and UDP's Q_Key"},
         first.port == site.link.port.number() && first.pkey_index && first.qkey == kUdpQKey);

  const Bytes data = ipoib::Noise(kRoomInSidrReq, 3);
  site.cm.Connect(id, {.private_data = data});
  const Record question =
      site.peer.Await({req::kIpCmDatagrams, "a SIDR_REQ is sent"}, sidr_req::kLayout);
  const Bytes header = IpHeaderOf(site.own(Family::kIpv4, kCallersPort), server.ip);
  ExpectRecord({req::kIpCmRequests, "it has the service id, the header and the user's data"},
               question,
               question.With(sidr_req::kServiceId, ServiceOf(PortSpace::kUdp, kServerPort))
                   .SetBytes(sidr_req::kPrivateData, ipoib::Joined({header, data})));
  const Record answer = site.peer.Answer(sidr_rep::kLayout)
                            .Set(sidr_rep::kServiceId, question.Get(sidr_req::kServiceId))
                            .Set(sidr_rep::kQKey, kUdpQKey);
  site.peer.Send(answer);
  const rdma::Event event =
      site.program.Await({req::kIpCmDatagrams, "the answer is told"}, id, News::kEstablished);
  Expect({req::kIpCmDatagrams, "it has the QPN and the Q_Key"},
         event.offer.qp == answer.Get(sidr_rep::kQpn) && event.qkey == kUdpQKey);
  ExpectAddress(
      req::kIpCmDatagrams, "its address", event.address, site.link.port,
      {.source = site.link.port.lid(), .destination = site.peer.peer.host.lid(), .sl = kGivenSl});
}

void ExpectLookedUp(IpSite& site) {
  const Endpoint server = site.own(Family::kIpv6, kServerPort);
  const rdma::Id listener = site.program.Listener(PortSpace::kUdp, server);
  const Bytes data = ipoib::Noise(kRoomInSidrReq, 4);
  site.peer.Send(site.peer.Request(sidr_req::kLayout, PortSpace::kUdp, server, data));
  const rdma::Event event = site.program.Await({req::kIpCmDatagrams, "a question is told"},
                                               listener, News::kConnectRequest);
  const rdma::Route route = site.cm.RouteOf(event.id);
  Expect({req::kIpCmRequests, "the user gets its data and both addresses"},
         event.offer.private_data == data && route.source == server &&
             route.destination == Endpoint{site.peer.ip(Family::kIpv6), kCallersPort});
  site.cm.Accept(event.id, {.qp = kOwnQp});
  ExpectFields({req::kIpCmDatagrams, "the SIDR_REP has the QPN and UDP's Q_Key"},
               site.peer.Await({req::kIpCmDatagrams, "a SIDR_REP is sent"}, sidr_rep::kLayout),
               Record(sidr_rep::kLayout).Set(sidr_rep::kQpn, kOwnQp).Set(sidr_rep::kQKey, kUdpQKey),
               {sidr_rep::kStatus, sidr_rep::kQpn, sidr_rep::kQKey});
}

CONFORMANCE_TEST(cm_ip, lookups, Verifies(req::kIpCmDatagrams, req::kIpCmRequests), IpCmNeeds()) {
  IpSite site(test);
  const PathExchange paths(site);
  ExpectLookup(site);
  ExpectLookedUp(site);
}

enum class PathFault : uint8_t { kNone, kRefused, kLost, kLate };

void SpoilPaths(IpSite& site, const PathFault& fault) {
  site.Intercept(path_record::kLayout, [&fault](std::span<uint8_t> mad) {
    if (!IsAnswer(mad)) return fabric::Disposition{};
    if (fault == PathFault::kRefused) Write(mad, mad::kStatus, Status::kNoRecords);
    return fabric::Disposition{.drop = fault == PathFault::kLost,
                               .delay = fault == PathFault::kLate ? 300ms : 0ms};
  });
}

void ExpectEachStepToBeRetried(IpSite& site, PathFault& fault) {
  const Endpoint server{site.peer.ip(Family::kIpv4), kServerPort};
  const rdma::Id id = site.cm.Create(PortSpace::kTcp);
  const auto expect_failure = [&](const char* name, News news) {
    const Check check(req::kIpCmResolves, name);
    Expect(check, site.program.Await(check, id, news).status != 0, "its status is zero");
  };
  site.link.peer().answers = false;
  site.cm.ResolveAddress(id, server, 500ms);
  expect_failure("a silent peer is told of", News::kAddressError);
  site.link.peer().answers = true;
  site.link.Introduce(site.link.peer());
  Expect({req::kIpCmGoesOn, "the address can be asked for again"},
         site.cm.ResolveAddress(id, server, kTimeout));
  site.program.Await({req::kIpCmGoesOn, "it is then resolved"}, id, News::kAddressResolved);

  fault = PathFault::kRefused;
  site.cm.ResolveRoute(id, 500ms);
  expect_failure("a refused path is told of", News::kRouteError);
  Expect({req::kIpCmGoesOn, "there is no call without a route"},
         !site.cm.Connect(id, {.qp = kOwnQp}));
  fault = PathFault::kLost;
  Expect({req::kIpCmGoesOn, "the route can be asked for again"}, site.cm.ResolveRoute(id, 500ms));
  expect_failure("a silent SA is told of", News::kRouteError);
  fault = PathFault::kNone;
  site.cm.ResolveRoute(id, kTimeout);
  site.program.Await({req::kIpCmGoesOn, "the route is then resolved"}, id, News::kRouteResolved);

  for (const size_t size : {kRoomInReq + 1, size_t{256} - ip_cm::kSize + 1})
    Expect({req::kIpCmGoesOn, "too much private data is refused"},
           !site.cm.Connect(id, {kOwnQp, Bytes(size, 1)}));
  Expect({req::kIpCmGoesOn, "the call can be made again"}, site.cm.Connect(id, {.qp = kOwnQp}));
  site.peer.Await({req::kIpCmGoesOn, "a REQ is then sent"}, cm_req::kLayout);
  site.cm.Destroy(id);
}

void ExpectEachStepToBeCancelled(IpSite& site, PathFault& fault) {
  const rdma::Id first = site.cm.Create(PortSpace::kTcp);
  site.cm.ResolveAddress(first, {MappedIp("192.0.2.99"), kServerPort}, 2s);
  site.cm.Destroy(first);

  const rdma::Id second = site.cm.Create(PortSpace::kTcp);
  site.program.ResolveAddress(second, {site.peer.ip(Family::kIpv4), kServerPort});
  fault = PathFault::kLate;
  site.cm.ResolveRoute(second, 2s);
  site.cm.Destroy(second);
  site.link.subnet.Watch(3s);
  ExpectEqual({req::kIpCmGoesOn, "no event of a destroyed id follows"}, site.program.SkipEvents(),
              0);
}

CONFORMANCE_TEST(cm_ip, steps_fail_or_are_cancelled, Verifies(req::kIpCmGoesOn, req::kIpCmResolves),
                 IpCmNeeds()) {
  IpSite site(test);
  PathFault fault = PathFault::kNone;
  SpoilPaths(site, fault);
  ExpectEachStepToBeRetried(site, fault);
  ExpectEachStepToBeCancelled(site, fault);
}

CONFORMANCE_TEST(cm_ip, calls_its_own_host, Verifies(req::kIpCmListeners), IpCmNeeds()) {
  IpSite site(test);
  const rdma::Id listener =
      site.program.Listener(PortSpace::kTcp, {MappedIp("0.0.0.0"), kServerPort});
  const rdma::Id caller = site.program.Bound(PortSpace::kTcp, site.own(Family::kIpv4));
  site.program.ResolveAddress(caller, site.own(Family::kIpv4, kServerPort));
  site.program.ResolveRoute(caller);
  site.cm.Connect(caller, {.qp = kOwnQp});
  const rdma::Id called =
      site.program.Await("the call is told", listener, News::kConnectRequest).id;
  site.cm.Accept(called, {.qp = Qpn(kOwnQp + 1)});
  site.program.Await("the answer is told", caller, News::kConnectResponse);
  site.cm.Establish(caller);
  site.program.Await("the connection is established", called, News::kEstablished);
  site.cm.Destroy(caller);
  site.program.Await("its end is told", called, News::kDisconnected);
}

}  // namespace
}  // namespace ibconform::suites
