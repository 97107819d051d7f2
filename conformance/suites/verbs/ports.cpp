// What a consumer learns of its port.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(verbs_port, first_gid, Verifies(req::kFirstGidIsFixed),
                 Needs(Role::kVerbs, Ability::kDeviceChanges)) {
  const VerbsRig rig(test);
  const Gid own = rig.port.gid();
  Expect("entry 0 is the port's GID",
         rig.device.QueryPort(rig.port.number()).value().gids.at(0) == own);
  test.host(1)
      .smp(rig.port.lid())
      .Set(Record(guid_info::kLayout).With(guid_info::kGuids[0], 0xBAD));
  Expect("an SM cannot change it",
         rig.device.QueryPort(rig.port.number()).value().gids.at(0) == own);
}

CONFORMANCE_TEST(verbs_port, query, Verifies(req::kPortQuery),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  const VerbsRig rig(test);
  const auto query = [&] { return rig.device.QueryPort(rig.port.number()).value(); };
  const verbs::PortStatus up = query();
  ExpectEqual("the state is the port's", up.state, rig.port.Get(port_info::kPortState));
  Expect("so are its LID and its SM's",
         up.lid == rig.port.lid() && up.sm_lid == rig.subnet.sm_port().lid());
  ExpectEqual("the P_Key table has its size", up.pkeys.size(), rig.port.pkey_capacity());
  ExpectEqual("the GID table has its size", up.gids.size(), rig.port.Get(port_info::kGuidCap));
  ExpectEqual("the device has its node's GUID", rig.device.Query().node_guid,
              rig.port.node().guid());
  rig.subnet.control().LinkDown(rig.port);
  Expect("the state follows the link",
         rig.subnet.Poll([&] { return query().state == rig.port.Get(port_info::kPortState); }));
}

void ExpectTold(const char* check, VerbsRig& rig, verbs::EventType type) {
  const size_t times = rig.CountEvents(type, rig.port.number());
  if (Expect({req::kPortEvents, check}, times > 0))
    ExpectEqual({req::kPortEventsOnce, "it is told once"}, times, 1);
}

CONFORMANCE_TEST(verbs_port, link_events, Verifies(req::kPortEvents, req::kPortEventsOnce),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  VerbsRig rig(test);
  rig.subnet.control().LinkDown(rig.port);
  ExpectTold("the port's failure is told", rig, verbs::EventType::kPortError);
  rig.subnet.control().LinkUp(rig.port);
  rig.subnet.AwaitUp();
  ExpectTold("its return is told", rig, verbs::EventType::kPortActive);
}

CONFORMANCE_TEST(verbs_port, sm_events,
                 Verifies(req::kPortEvents, req::kPortEventsOnce, req::kPortQuery),
                 Needs(Role::kVerbs, Ability::kSmLifeCycle, Ability::kDeviceChanges)) {
  using enum verbs::EventType;
  VerbsRig rig(test);
  rig.subnet.StopSm(rig.subnet.sm_port());
  Host& tester = test.host(1);
  const SmpClient sma = tester.smp(DirectedRoute::Between(tester.port(), rig.port));
  const Record info = rig.port.info()
                          .With(port_info::kPortState, 0)
                          .With(port_info::kPhysicalState, 0)
                          .With(port_info::kClientReregister, 0);
  Given("the port takes a Set", sma.Set(info.With(port_info::kClientReregister, 1)));
  if (rig.port.Get(port_info::kCapabilityMask) & capability::kClientReregister)
    ExpectTold("ClientReregister is told", rig, kClientReregister);
  ExpectEqual({req::kPortEventsOnce, "the same LID is no news"}, rig.CountEvents(kLidChange, 1, 0),
              0);
  Given("the port takes a Set", sma.Set(info.With(port_info::kLid, 0x777)));
  ExpectTold("a new LID is told", rig, kLidChange);
  Given("the port takes a Set",
        sma.Set(Record(pkey_table::kLayout).With(pkey_table::kKeys[3], 0x8123)));
  ExpectTold("new P_Keys are told", rig, kPKeyChange);
  const verbs::PortStatus status = rig.device.QueryPort(1).value();
  Expect({req::kPortQuery, "Query Port has the news"},
         status.lid == 0x777 && status.pkeys.at(3) == 0x8123);
}

}  // namespace
}  // namespace ibconform::suites
