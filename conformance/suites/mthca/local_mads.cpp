// What the driver tells the firmware of a MAD, and what becomes of a MAD to the local agents.
#include <algorithm>

#include "conformance/harness/conformance.h"
#include "conformance/harness/host_stack.h"
#include "conformance/harness/infinihost.h"
#include "conformance/spec/requirements/mad_services.h"
#include "conformance/spec/requirements/mthca.h"
#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites {
namespace {

namespace mad_ifc {
constexpr uint16_t kOpcode = 0x24;
constexpr Field kLocalQp{"my_qpn", 0x100 * 8, 32};
constexpr Field kSourceQp{"rqpn", 0x108 * 8, 32};
constexpr Field kSl{"sl", 0x10C * 8, 4};
constexpr Field kHasGrh{"g", 0x10D * 8, 1};
constexpr Field kPathBits{"mlpath", 0x10D * 8 + 1, 7};
constexpr Field kSourceLid{"rlid", 0x10E * 8, 16};
constexpr Field kPKeyIndex{"pkey_index", 0x112 * 8, 16};
constexpr Field kFlowLabel{"flow_label", 0x140 * 8 + 12, 20};
constexpr Field kSourceGuid{"sgid", 0x150 * 8, 64};
constexpr Field kDestinationGuid{"dgid", 0x160 * 8, 64};
}  // namespace mad_ifc

// Each port has four LIDs, and a second partition.
struct LocalScene {
  explicit LocalScene(Scenario& test)
      : subnet(test.Start({.start_sm = false})),
        port(subnet.port("host0")),
        tester(test.host(1)),
        adapter(subnet.infinihost(port)) {
    subnet.StartSm(subnet.sm_port(),
                   SmSettings()
                       .With(setting::kLmc, 2)
                       .With(setting::kPartitions, "Default=0x7fff: ALL=full; p=0x123: ALL=full;"));
    subnet.AwaitUp();
    subnet.StopSm(subnet.sm_port());
    subnet.Watch(kQuietTime);
    adapter.RecordCommands();
  }

  FirmwareCommand CommandFor(const Record& request) const {
    const auto found =
        std::ranges::find_if(adapter.commands(), [&](const FirmwareCommand& command) {
          return command.opcode == mad_ifc::kOpcode &&
                 Read(command.mailbox, mad::kTid) == request.Get(mad::kTid);
        });
    if (!Expect("the MAD is given to MAD_IFC", found != adapter.commands().end()))
      StopAfterFailure();
    return *found;
  }

  // Sends a directed-route SMP with no hops from the adapter's own port, and returns what comes of
  // it.
  std::deque<AgentEvent> AskLocally(Method method, Duration timeout) const {
    const std::unique_ptr<MadAgent> agent =
        subnet.stack(port).OpenAgent(port, {.mad_class = MadClass::kSubnDirected});
    const Layout& attribute = method == Method::kGet ? node_info::kLayout : notice::kLayout;
    const Record request = tester.smp(DirectedRoute()).Request(method, Record(attribute));
    Given({req::kLocalMadEnds, "the MAD is taken"},
          agent && agent->Send({.lid = kPermissiveLid, .qp = kSmiQp}, request.bytes(), timeout));
    subnet.Watch(kQuietTime);
    return agent->events();
  }

  Subnet& subnet;
  Port& port;
  Host& tester;
  Infinihost& adapter;
};

Needs LocalMadNeeds() {
  return Needs(Role::kMthca, Ability::kFabricControl, Ability::kSmLifeCycle);
}

CONFORMANCE_TEST(mthca_source, of_smp, Verifies(req::kLocalMadSource), LocalMadNeeds()) {
  const LocalScene scene(test);
  const SmpClient sma = scene.tester.smp(scene.port.lid());
  const Record request = sma.Request(Method::kGet, Record(node_info::kLayout));
  Given({req::kLocalMadEnds, "the SMA answers"}, sma.Call(request, node_info::kLayout));
  const FirmwareCommand command = scene.CommandFor(request);
  ExpectEqual("the source is present, and keys are checked", command.op_modifier, 0x4);
  ExpectEqual("the modifier has the source LID and the port", command.input_modifier,
              uint32_t{scene.tester.lid()} << 16 | 1);
  ExpectEqual("the LID is given", Read(command.mailbox, mad_ifc::kSourceLid), scene.tester.lid());
  ExpectEqual("the local QP is QP0", Read(command.mailbox, mad_ifc::kLocalQp), 0);
  ExpectEqual("there is no GRH", Read(command.mailbox, mad_ifc::kHasGrh), 0);
}

CONFORMANCE_TEST(mthca_source, of_gmp, Verifies(req::kLocalMadSource), LocalMadNeeds()) {
  const LocalScene scene(test);
  const Record request = scene.tester.NewRequest(MadClass::kPerformance, Method::kGet,
                                                 class_port_info::kLayout.attribute);
  const Address to{.lid = Lid(scene.port.lid() + 3),
                   .sl = 5,
                   .pkey = PKey(0x8123),
                   .global = {{scene.tester.gid(), scene.port.gid(), 0, 0xABCDE, 1}},
                   .local_qp = Qpn(0x4321)};
  Expect("the answer finds its way back",
         scene.tester.Call(to, request.bytes(), kTimeout).has_value());
  const Bytes mailbox = scene.CommandFor(request).mailbox;
  ExpectEqual("the local QP is QP1", Read(mailbox, mad_ifc::kLocalQp), 1);
  ExpectEqual("the source QP is given", Read(mailbox, mad_ifc::kSourceQp), 0x4321);
  ExpectEqual("the SL is given", Read(mailbox, mad_ifc::kSl), 5);
  ExpectEqual("the path bits are given", Read(mailbox, mad_ifc::kPathBits), 3);
  ExpectEqual("the LID is given", Read(mailbox, mad_ifc::kSourceLid), scene.tester.lid());
  ExpectEqual("the P_Key's index is given", scene.port.pkey(Read(mailbox, mad_ifc::kPKeyIndex)),
              0x8123);
  Expect("the GRH is given", Read(mailbox, mad_ifc::kHasGrh) == 1 &&
                                 Read(mailbox, mad_ifc::kFlowLabel) == 0xABCDE &&
                                 Read(mailbox, mad_ifc::kSourceGuid) == scene.tester.guid() &&
                                 Read(mailbox, mad_ifc::kDestinationGuid) == scene.port.guid());
}

CONFORMANCE_TEST(mthca_source, none, Verifies(req::kLocalMadSource), LocalMadNeeds()) {
  const LocalScene scene(test);
  Given({req::kPortQuery, "the port can be queried"},
        scene.adapter.verbs().QueryPort(1).has_value());
  Given("the firmware is asked", !scene.adapter.commands().empty());
  for (const FirmwareCommand& command : scene.adapter.commands()) {
    ExpectEqual("the driver's own question skips both key checks", command.op_modifier, 0x3);
    ExpectEqual("its modifier is only the port", command.input_modifier, 1);
  }
}

CONFORMANCE_TEST(mthca_source, of_local_send, Verifies(req::kLocalMadSource), LocalMadNeeds()) {
  const LocalScene scene(test);
  scene.AskLocally(Method::kGet, 10ms);
  if (!ExpectEqual("the firmware is asked once", scene.adapter.commands().size(), 1)) return;
  const FirmwareCommand& command = scene.adapter.commands().front();
  ExpectEqual("a local send has a source too", command.op_modifier, 0x4);
  ExpectEqual("it is that of its address", command.input_modifier >> 16, kPermissiveLid);
}

CONFORMANCE_TEST(mthca_local, answer_beats_timeout, Verifies(req::kLocalMadEnds), LocalMadNeeds()) {
  const std::deque<AgentEvent> events = LocalScene(test).AskLocally(Method::kGet, Duration(1));
  Expect("the answer comes, and no timeout", events.size() == 1 && !events[0].timed_out);
}

CONFORMANCE_TEST(mthca_local, no_answer_due, Verifies(req::kLocalMadEnds), LocalMadNeeds()) {
  const LocalScene scene(test);
  Expect("nothing is received", scene.AskLocally(Method::kTrapRepress, {}).empty());
  ExpectEqual("the firmware gets the MAD", scene.adapter.commands().size(), 1);
}

// No answer can be had. The error must come long before the request's timeout.
CONFORMANCE_TEST(mthca_local, firmware_fails, Verifies(req::kLocalMadEnds), LocalMadNeeds()) {
  const LocalScene scene(test);
  scene.adapter.FailNext(mad_ifc::kOpcode);
  const std::deque<AgentEvent> failed = scene.AskLocally(Method::kGet, 10s);
  Given("the firmware fails", !scene.adapter.commands().empty());
  Expect("the request ends once, with an error", failed.size() == 1 && failed[0].timed_out);
  const std::deque<AgentEvent> next = scene.AskLocally(Method::kGet, 10ms);
  Expect("the next is answered", next.size() == 1 && !next[0].timed_out);
}

CONFORMANCE_TEST(mthca_local, vendors_smp_goes_to_an_agent, Verifies(req::kRequestsFindTheirAgent),
                 LocalMadNeeds()) {
  constexpr uint16_t kFirstVendorAttribute = 0xFF00;
  const LocalScene scene(test);
  const std::unique_ptr<MadAgent> agent =
      scene.subnet.stack(scene.port)
          .OpenAgent(scene.port,
                     {.mad_class = MadClass::kSubnLidRouted, .methods = {Method::kGet}});
  Given({req::kRequestsFindTheirAgent, "an agent can register"}, agent != nullptr);
  const SmpClient sma = scene.tester.smp(scene.port.lid());
  const Record request = sma.Request(Method::kGet, Record(node_info::kLayout));
  scene.tester.Send(sma.address(), request.With(mad::kAttribute, kFirstVendorAttribute).bytes());
  Expect("the agent gets it", scene.subnet.WaitFor([&] { return !agent->events().empty(); }));
}

}  // namespace
}  // namespace ibconform::suites
