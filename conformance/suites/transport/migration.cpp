// Automatic path migration. The alternate path leads from the adapter's second port to another
// port of the peer's.
#include "conformance/spec/requirements/migration.h"

#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

using verbs::MigrationState;

Scenario& WithSecondPort(Scenario& test) {
  fabric::Topology topology;
  const fabric::NodeIndex sm = topology.AddHost("sm");
  const fabric::NodeIndex tested = topology.AddHost("host0", 2);
  const std::array hosts{sm,
                         tested,
                         tested,
                         topology.AddHost("host1"),
                         topology.AddHost("host2"),
                         topology.AddHost("host3")};
  const fabric::NodeIndex hub = topology.AddSwitch("switch0");
  for (const fabric::NodeIndex host : hosts) topology.Connect(host, hub);
  test.Start({.topology = topology});
  return test;
}

bool HasMigReq(const Frame& frame) { return Read(frame.packet.bth(), bth::kMigrated) != 0; }

// The QP starts in Rearm.
class TwoPaths : public Script {
 public:
  explicit TwoPaths(Scenario& test, const QpSetup& setup = {})
      : Script(WithSecondPort(test), setup),
        second_peer_port(subnet.port("host2")),
        alternate(subnet, second_peer_port, kPeerQp, tested_port.node().port(2)) {
    RequireInfiniband();
    if (!tested.device.Query().path_migration) NotApplicable("the device has no path migration");
    Given({req::kMigrationIsArmed, "the QP takes an alternate path"},
          tested.device.ModifyQp(
              tested.qp, {.state = QpState::kRts,
                          .alternate =
                              verbs::AlternatePath{
                                  {.port = 2, .lid = second_peer_port.lid()}, 0, setup.timeout},
                          .migration = MigrationState::kRearm}));
  }

  // Returns whether the write takes effect.
  bool WriteAlong(Wire& path, bool migreq) {
    const Bytes data = Pattern(8, ++writes_);
    const Bytes headers = RethFor(0, 8);
    TransportFields write = Compose(Op::kWriteOnly, taken_, data, headers);
    write.migrated = migreq;
    path.Send(write);
    subnet.Watch(kQuietTime);
    const bool is_taken = tested.Memory(0, 8) == data;
    taken_ += is_taken ? 1 : 0;
    return is_taken;
  }
  void Arm() {
    WriteAlong(wire, /*migreq=*/false);
    Given({req::kMigrationIsArmed, "the QP is armed"}, IsIn(MigrationState::kArmed));
    Hear();
  }

  verbs::QpAttributes Query() const { return tested.device.QueryQp(tested.qp).value().attributes; }
  bool IsIn(MigrationState state) const { return Query().migration == state; }
  void ExpectMigrated() const {
    const verbs::QpAttributes now = Query();
    Expect("the QP is in Migrated", now.migration == MigrationState::kMigrated);
    Expect("the alternate path has become its path",
           now.port == 2 && now.path->lid == second_peer_port.lid());
  }
  void ExpectMigrationTold() {
    ExpectEqual("the user is told once", std::ranges::count(Events(), EventType::kPathMigrated), 1);
  }

  Port& second_peer_port;
  Wire alternate;

 private:
  uint64_t writes_ = 0;
  int taken_ = 0;
};

CONFORMANCE_TEST(transport_migration, peer_arms_it, Verifies(req::kMigrationIsArmed), OnTheWire()) {
  TwoPaths paths(test);
  Expect("a packet with MigReq is taken", paths.WriteAlong(paths.wire, true));
  Expect("the QP stays in Rearm", paths.IsIn(MigrationState::kRearm));
  Expect("a packet without it is taken", paths.WriteAlong(paths.wire, false));
  Expect("the QP is armed", paths.IsIn(MigrationState::kArmed));
  paths.Post(Opcode::kSend, 8);
  paths.Hear(3);
  Expect("none of its packets has MigReq",
         !paths.heard.empty() && std::ranges::none_of(paths.heard, HasMigReq));
}

CONFORMANCE_TEST(transport_migration, not_before_it_is_armed, Verifies(req::kMigrationIsArmed),
                 OnTheWire()) {
  TwoPaths paths(test, {.timeout = 12, .retries = 1});
  Expect("a packet on the alternate path is dropped", !paths.WriteAlong(paths.alternate, true));
  paths.Post(Opcode::kSend, 8);
  Expect("the QP fails when its retries are spent", paths.AwaitError(LongestWaitFor(1)));
  ExpectEqual("nothing is sent on the alternate path", paths.alternate.waiting().size(), 0);
}

void FollowsPeer(Scenario& test, QpType type) {
  TwoPaths paths(test, {.type = type});
  paths.Arm();
  Expect("a packet with MigReq is taken", paths.WriteAlong(paths.alternate, true));
  paths.ExpectMigrated();
  paths.ExpectMigrationTold();
  Expect("the old path is closed", !paths.WriteAlong(paths.wire, true));
  paths.Post(Opcode::kSend, 8);
  ExpectThat("nothing is sent on the old path", paths.Hear(), testing::IsEmpty());
  const std::vector<Frame> sent = paths.alternate.TakeArrivals();
  Expect("it sends on the new one, with MigReq",
         !sent.empty() && std::ranges::all_of(sent, HasMigReq));
}

CONFORMANCE_TEST(transport_migration, rc_follows_its_peer, Verifies(req::kMigrationIsFollowed),
                 OnTheWire()) {
  FollowsPeer(test, QpType::kRc);
}

CONFORMANCE_TEST(transport_migration, uc_follows_its_peer, Verifies(req::kMigrationIsFollowed),
                 OnTheWire()) {
  FollowsPeer(test, QpType::kUc);
}

CONFORMANCE_TEST(transport_migration, not_along_another_path, Verifies(req::kMigrationIsFollowed),
                 OnTheWire()) {
  TwoPaths paths(test);
  paths.Arm();
  Expect("MigReq on the primary path is dropped", !paths.WriteAlong(paths.wire, true));
  Expect("a packet without it on the alternate path is dropped",
         !paths.WriteAlong(paths.alternate, false));
  // Each of these two has one end of the alternate path.
  const Lid second = paths.tested_port.node().port(2).lid();
  const Bytes headers = paths.RethFor(0, 0);
  const TransportFields write = paths.Compose(Op::kWriteOnly, 1, {}, headers);
  paths.wire.Send(
      Packet(RoutingHeaders{.source = paths.peer_port.lid(), .destination = second}, write));
  paths.alternate.Send(Packet(RoutingHeaders{.source = paths.second_peer_port.lid(),
                                             .destination = paths.tested_port.lid()},
                              write));
  ExpectEqual("it tells of no migration",
              std::ranges::count(paths.Events(), EventType::kPathMigrated), 0);
  Expect("the QP stays armed", paths.IsIn(MigrationState::kArmed));
  Expect("the primary path still works", paths.WriteAlong(paths.wire, false));
}

CONFORMANCE_TEST(transport_migration, when_retries_are_spent, Verifies(req::kMigrationIsStarted),
                 OnTheWire()) {
  constexpr uint8_t kRetries = 2;
  TwoPaths paths(test, {.timeout = 14, .retries = kRetries});
  paths.Arm();
  paths.Post(Opcode::kSend, 8);
  if (!Expect("it has all its tries on the alternate path too",
              paths.subnet.WaitFor([&] { return paths.alternate.waiting().size() > kRetries; },
                                   2 * LongestWaitFor(kRetries))))
    return;
  Expect("those have MigReq", std::ranges::all_of(paths.alternate.waiting(), HasMigReq));
  ExpectEqual("the primary path has had all its tries", paths.wire.waiting().size(), kRetries + 1);
  const Bytes header{kAck, 0, 0, 1};
  TransportFields ack = paths.Compose(Op::kAcknowledge, 0, {}, header);
  ack.ack_request = false;
  paths.alternate.Send(ack);
  paths.ExpectCompleted("the send succeeds", {WcStatus::kSuccess});
  paths.ExpectMigrated();
  paths.ExpectMigrationTold();
}

CONFORMANCE_TEST(transport_migration, only_once, Verifies(req::kMigrationIsStarted), OnTheWire()) {
  TwoPaths paths(test, {.timeout = 12, .retries = 1});
  paths.Arm();
  paths.Post(Opcode::kSend, 8);
  Expect("the QP fails when both paths are silent", paths.AwaitError(2 * LongestWaitFor(1)));
  paths.ExpectCompleted("the send fails", {WcStatus::kRetryExceeded});
}

CONFORMANCE_TEST(transport_migration, at_its_users_word, Verifies(req::kMigrationIsStarted),
                 OnTheWire()) {
  TwoPaths paths(test);
  paths.Arm();
  Expect("the QP can be set to Migrated",
         paths.tested.device.ModifyQp(
             paths.tested.qp, {.state = QpState::kRts, .migration = MigrationState::kMigrated}));
  paths.ExpectMigrated();
  paths.Post(Opcode::kSend, 8);
  ExpectThat("nothing is sent on the old path", paths.Hear(), testing::IsEmpty());
  const std::vector<Frame> sent = paths.alternate.TakeArrivals();
  Expect("it sends on the new one, with MigReq", sent.size() == 1 && HasMigReq(sent[0]));
}

}  // namespace
}  // namespace ibconform::suites::transport
