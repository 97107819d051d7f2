// Tests that need a hand inside the adapter. Those of `verbs` judge any driver on the model.
#include "conformance/adapters/infinihost/probe.h"
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/rate.h"
#include "conformance/spec/requirements/devices.h"

namespace ibconform::suites {
namespace {

// A driver may look for errors only every few seconds.
constexpr Duration kTimeToNotice = 30s;

Needs OnTheModel() { return Needs(Role::kVerbs, Ability::kFabricControl); }

infinihost::Probe& ProbeOf(const Port& port) {
  infinihost::Probe* const probe = infinihost::ProbeAt(port);
  if (!probe) NotApplicable("the adapter is not the InfiniHost model");
  return *probe;
}

bool CarriesMessage(const VerbsRig& rig, Qpn qp, const verbs::SendRequest& send) {
  rig.Post(qp, rig.Receive());
  rig.Post(qp, send);
  const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2);
  return done.size() == 2 && AllEndWith(done, verbs::WcStatus::kSuccess);
}

void SendsAtStaticRate(Scenario& test, verbs::QpType type) {
  VerbsRig rig(test);
  infinihost::Probe& probe = ProbeOf(rig.port);
  for (const unsigned megabits : {0U, 2500U, 5000U, 10000U}) {
    rig.peer_address.static_rate = megabits == 0 ? 0 : *RateCodeOf(megabits);
    const Qpn qp = rig.Looped(rig.Plan(type));
    verbs::SendRequest send = rig.SendTo(qp);
    send.ah = rig.NewAh(rig.pd, rig.peer_address);
    Expect("a message arrives", CarriesMessage(rig, qp, send));
    const unsigned used = probe.TakeStaticRate();
    if (megabits == 0) {
      ExpectEqual("without a static rate, the adapter is given none", used, 0);
    } else {
      Expect("the adapter is given that rate, or a slower one", used != 0 && used <= megabits,
             std::to_string(megabits) + " Mb/s becomes " +
                 (used == 0 ? "no limit" : std::to_string(used)));
    }
  }
}

CONFORMANCE_TEST(verbs_static_rate, of_a_connection, Verifies(req::kStaticRate), OnTheModel()) {
  SendsAtStaticRate(test, verbs::QpType::kRc);
}

CONFORMANCE_TEST(verbs_static_rate, of_an_address_handle, Verifies(req::kStaticRate),
                 OnTheModel()) {
  SendsAtStaticRate(test, verbs::QpType::kUd);
}

// A host asks the SA things of its own in its first seconds. Whether such a MAD meets the dead
// adapter must not be left to chance, so that has a test of its own.
void BreakWhenIdle(Subnet& subnet, const Port& port) {
  infinihost::Probe& probe = ProbeOf(port);
  subnet.Watch(5s);
  probe.CauseCatastrophicError();
}

CONFORMANCE_TEST(verbs_fatal_error, is_told, Verifies(req::kFatalErrorIsTold), OnTheModel()) {
  const VerbsRig rig(test);
  BreakWhenIdle(rig.subnet, rig.port);
  const auto is_told = [&] {
    const std::optional<verbs::AsyncEvent> event = rig.device.TakeEvent();
    if (!event) rig.subnet.Watch(500ms);
    return event && event->type == verbs::EventType::kDeviceFatal;
  };
  Expect("the program gets the event", rig.subnet.Poll(is_told, kTimeToNotice));
}

void ExpectReturn(Subnet& subnet, const Port& port) {
  Given("the port goes down", port.state() == PortState::kDown);
  if (!Expect("the port becomes Active again",
              subnet.WaitFor([&] { return port.state() == PortState::kActive; }, kTimeToNotice)))
    StopAfterFailure();
}

// The adapter will never complete that send, so the driver must not wait for it.
CONFORMANCE_TEST(mthca_fatal_error, mads_flow_again, Verifies(req::kDriverRecovers),
                 Needs(Role::kMthca, Role::kVerbs)) {
  constexpr MadClass kVendorsClass{0x0D};
  const VerbsRig rig(test);
  const std::unique_ptr<MadAgent> agent =
      rig.subnet.stack(rig.port).OpenAgent(rig.port, {.mad_class = kVendorsClass});
  Given("an agent can register", agent != nullptr);
  Host& other = rig.subnet.host(1);
  const auto send = [&] {
    agent->Send({.lid = other.lid()}, other.NewRequest(kVendorsClass, Method::kSend, 0x10).bytes());
  };
  BreakWhenIdle(rig.subnet, rig.port);
  send();
  ExpectReturn(rig.subnet, rig.port);
  rig.subnet.AwaitUp();
  const size_t before = other.inbox().size();
  send();
  Expect("an agent from before the error can send",
         rig.subnet.WaitFor([&] { return other.inbox().size() > before; }));
}

CONFORMANCE_TEST(mthca_fatal_error, sm_on_it_goes_on, Verifies(req::kDriverRecovers),
                 Needs(Role::kMthca, Ability::kSmLifeCycle)) {
  Subnet& subnet = test.Start({.start_sm = false});
  Port& port = subnet.sm_port();
  subnet.infinihost(port);
  subnet.StartSm(port, SmSettings().With(setting::kSweepSeconds, 1));
  subnet.AwaitUp();
  BreakWhenIdle(subnet, port);
  ExpectReturn(subnet, port);
  Expect("the port has IsSM again", port.Get(port_info::kCapabilityMask) & capability::kIsSm);
}

// Each time there is one of everything to be given up, and work under way.
CONFORMANCE_TEST(mthca_fatal_error, verbs_work_again, Verifies(req::kDriverRecovers),
                 Needs(Role::kMthca, Role::kVerbs)) {
  constexpr Gid kGroup{0xFF12'1BC0'0000'0000, Guid(1)};
  Subnet& subnet = test.Start({.start_sm = false});
  for (int round = 0; round < 3; ++round) {
    const VerbsRig rig(subnet, 0);
    const Qpn datagrams = rig.Looped(rig.Plan(verbs::QpType::kUd));
    Expect("a message arrives", CarriesMessage(rig, datagrams, rig.SendTo(datagrams)));
    Expect("a QP can join a group", rig.device.Attach(datagrams, kGroup, Lid(0xC001)));
    rig.NewSrq(4);
    Expect("a window can be made", rig.device.AllocateWindow(rig.pd).has_value());
    const Qpn waiting = rig.Looped(rig.Plan(verbs::QpType::kRc));
    rig.Post(waiting, rig.SendTo(waiting));
    BreakWhenIdle(subnet, rig.port);
    ExpectReturn(subnet, rig.port);
    Expect("what was made before is gone", !rig.device.QueryQp(waiting));
  }
}

}  // namespace
}  // namespace ibconform::suites
