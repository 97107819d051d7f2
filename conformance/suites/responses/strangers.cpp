// Requests from a LID that the SA does not know, as from a port that the SM has just dropped.
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/responses.h"
#include "conformance/suites/convergence/whole_audit.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites {
namespace {

constexpr Lid kStrangersLid{0x777};

// A sweep needs all that a request may have locked, so it shows that the SA has let go.
void ExpectStrangerIgnored(Scenario& test, const std::function<void(Host&)>& send) {
  Subnet& subnet = test.subnet();
  Host& stranger = subnet.host(1);
  unsigned disguised = 0;
  const size_t disguise = subnet.control().Intercept(
      fabric::Stage::kLeavingSource, [&](const Port& port, Packet& packet) {
        if (&port != &stranger.port() || packet.is_smp()) return fabric::Disposition{};
        packet.SetInLrh(lrh::kSlid, kStrangersLid);
        ++disguised;
        return fabric::Disposition{};
      });
  send(stranger);
  Given({req::kStrangersGetNothing, "the request is sent"}, disguised > 0);
  subnet.control().StopIntercepting(disguise);
  subnet.AwaitQuiet();

  const auto serves_it = [](const Frame& frame) {
    if (frame.packet.destination() != kStrangersLid) return false;
    const Record answer = frame.packet.mad();
    return answer.IsZero(mad::kStatus) && !answer.IsZero(sa::kData);
  };
  Expect({req::kStrangersGetNothing, "the stranger is given no record"},
         subnet.wire().Sent(serves_it).empty());
  subnet.control().Reboot(stranger.port().node());
  ExpectConverged(req::kStrangersGetNothing, subnet.host(0));
}

void SendAsIs(Host& host, Method method, const Record& record) {
  host.Send(host.sa().address(), host.sa().Request(method, record));
  host.subnet().Watch(1ms);
}

// A trusted request needs no port, so these are not.
DERIVED_TESTS(strangers) {
  const auto derive = [](const std::string& name, Method method,
                         const std::function<Record(Host&)>& record) {
    DeriveTest("sa_stranger", name, Verifies(req::kStrangersGetNothing), kOwnSubnet,
               [=](Scenario& test) {
                 const Record made = record(test.host(1));
                 ExpectStrangerIgnored(test, [&](Host& host) { SendAsIs(host, method, made); });
               });
  };
  std::vector<const Layout*> layouts{&mc_member::kLayout, &service_record::kLayout,
                                     &inform_record::kLayout};
  layouts.insert(layouts.end(), kSubnetRecords.begin(), kSubnetRecords.end());
  for (const Layout* layout : layouts)
    derive("asks_for_" + TopicOf(*layout), Method::kGetTable,
           [=](Host&) { return Record(*layout); });
  derive("asks_for_path", Method::kGetTable,
         [](Host& host) { return PathQuery(host.port(), host.subnet().sm_port()); });
  derive("subscribes", Method::kSet, [](Host&) { return SubscriptionToAll(); });
  derive("registers", Method::kSet, [](Host& host) { return Service(host.gid()); });
  derive("creates", Method::kSet, [](Host& host) { return Creation(TestMgid(), host.gid()); });
  derive("leaves", Method::kDelete, [](Host& host) {
    CreateGroup(host);
    return Membership(TestMgid(), host.gid());
  });
  derive("takes_an_alias", Method::kSet, [](Host& host) {
    return Record(guid_record::kLayout)
        .Set(guid_record::kLid, host.lid())
        .Set(guid_record::kBlock, 0)
        .Set(Inside(guid_record::kTable, guid_info::kGuids[1]), 0x0200'1BC0'0000'0A01);
  });
}

}  // namespace
}  // namespace ibconform::suites
