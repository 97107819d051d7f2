// What only RoCE has: its framings, congestion notification, and the counters of its adapters.
#include "conformance/spec/requirements/roce.h"

#include <fmt/format.h>

#include "conformance/spec/layouts/ip.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

void SendWrite(Script& script, int psn, Ecn ecn) {
  const GlobalRoute route{.traffic_class = static_cast<uint8_t>(ecn)};
  script.wire.Send(script.wire.Framed(
      script.Compose(Op::kWriteOnly, psn, Pattern(8, psn + 1), script.RethFor(0, 8)), route));
}

void CheckBothWays(Scenario& test, Framing framing) {
  Script script(test, {.framing = framing});
  SendWrite(script, 0, Ecn::kCongested);
  script.ExpectHeard("a write that a switch has marked is acknowledged", {"Ack 0"});
  Expect("and executed", script.tested.Memory(0, 8) == Pattern(8, 1));
  script.Post(Opcode::kSend, 5);
  script.ExpectHeard("a send arrives", {"SendOnly 0 +5"});
  script.Acknowledge(0);
  script.ExpectCompleted("and its ACK is taken", {WcStatus::kSuccess});
}

void CheckHeaderOfDatagram(Scenario& test, Framing framing) {
  Script script(test, {.type = QpType::kUd, .framing = framing});
  const auto ends = script.RequireRoce().PathTo(script.peer_port.lid(), kPeerQp).global;
  script.PostReceive(1024);
  script.Send(Op::kSendOnly, 0, Pattern(8, 1));
  if (!script.ExpectCompleted("a datagram is received", {WcStatus::kSuccess})) return;
  const Bytes room = script.tested.Memory(0, grh::kLayout.bytes);
  const Gid source =
      framing == Framing::kIpv6
          ? ReadGid(room, grh::kSgid)
          : GidOfIpv4(Read(ByteView(room).last(ipv4_header::kSize), ipv4_header::kSource));
  Expect("its IP header names the sender", source == ends.value().destination, IpText(source));
  Expect("its data follows", script.tested.Memory(room.size(), 8) == Pattern(8, 1));
}

void CheckMulticast(Scenario& test, Framing framing) {
  Script script(test, {.type = QpType::kUd, .framing = framing});
  verbs::Device& device = script.tested.device;
  if (device.Query().qps_per_group == 0) NotApplicable("the device has no multicast");
  const Bytes data = Pattern(8, 1);
  TransportFields datagram = script.Compose(Op::kSendOnly, 0, data);
  datagram.destination_qp = kMulticastQp;
  const auto send = [&] {
    const std::optional<Gid> group = script.RequireRoce().MulticastNextFrame();
    if (!group) NotApplicable("on a real wire, the tester sends to no address but the adapter's");
    script.wire.Send(datagram);
    return *group;
  };
  script.PostReceive(1024);
  script.PostReceive(1024);
  const Gid group = send();
  script.ExpectCompleted("a QP that is not attached gets nothing", {});
  Given("the QP attaches", device.Attach(script.tested.qp, group, kFirstMulticastLid));
  send();
  if (!script.ExpectCompleted("it then gets one copy", {WcStatus::kSuccess})) return;
  Expect("which has the data", script.tested.Memory(grh::kLayout.bytes, 8) == data);
  Given("the QP detaches", device.Detach(script.tested.qp, group, kFirstMulticastLid));
  send();
  script.ExpectCompleted("it then gets nothing", {});
}

// The tester's group lies among others, which come and go. The last QP has another Q_Key.
CONFORMANCE_TEST(transport_roce, multicast_to_several_qps, Verifies(req::kMulticastAttach),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUd, .framing = Framing::kIpv6});
  Endpoint& end = script.tested;
  if (end.device.Query().qps_per_group < 3) NotApplicable("a group has room for too few QPs");
  const auto send = [&] {
    TransportFields datagram = script.Compose(Op::kSendOnly, 0);
    datagram.destination_qp = kMulticastQp;
    const std::optional<Gid> group = script.RequireRoce().MulticastNextFrame();
    if (!group) NotApplicable("on a real wire, the tester sends to no address but the adapter's");
    script.wire.Send(datagram);
    script.Hear();
    return *group;
  };
  const Gid group = send();
  const std::array groups{Gid{group.prefix, Guid(0x100)}, Gid{group.prefix - (1ULL << 48), Guid(5)},
                          group, group, Gid{group.prefix, Guid(0x50)}};
  std::vector<Qpn> qps;
  for (int i = 0; i < 3; ++i) {
    if (i > 0) end.ReplaceQp();
    if (i > 0) script.Connect();
    for (int copy = 0; copy < 3; ++copy) script.PostReceive(1024);
    for (const Gid& gid : groups)
      Given("a QP attaches", end.device.Attach(end.qp, gid, kFirstMulticastLid));
    qps.push_back(end.qp);
  }
  Given("a QP takes another Q_Key",
        end.device.ModifyQp(qps[2], {.state = QpState::kRts, .qkey = kQKey + 1}));
  send();
  if (script.ExpectCompleted("each QP with the Q_Key gets one copy",
                             Statuses(2, WcStatus::kSuccess)))
    Expect("of its own", script.completions[0].qp != script.completions[1].qp);
  for (const Qpn qp : qps)
    Given("a QP detaches", end.device.Detach(qp, groups[0], kFirstMulticastLid));
  Given("a QP detaches", end.device.Detach(qps[0], group, kFirstMulticastLid));
  send();
  if (script.ExpectCompleted("one that has detached gets none", {WcStatus::kSuccess}))
    ExpectEqual("and the other still does", script.completions[0].qp, qps[1]);
}

DERIVED_TESTS(transport_framings) {
  for (const auto& [name, kind] :
       {std::pair{"ipv4", Framing::kIpv4}, std::pair{"ipv6", Framing::kIpv6},
        std::pair{"vlan", Framing::kVlan}}) {
    DeriveTest("transport_roce", fmt::format("connection_over_{}", name),
               Verifies(req::kRoceFraming), OnTheWire(),
               [framing = kind](Scenario& test) { CheckBothWays(test, framing); });
    DeriveTest("transport_roce", fmt::format("datagram_over_{}", name),
               Verifies(req::kRoceDatagramHeader), OnTheWire(),
               [framing = kind](Scenario& test) { CheckHeaderOfDatagram(test, framing); });
    DeriveTest("transport_roce", fmt::format("multicast_over_{}", name),
               Verifies(req::kMulticastAttach), OnTheWire(),
               [framing = kind](Scenario& test) { CheckMulticast(test, framing); });
  }
}

// --- Congestion ---

constexpr int kMarkedPackets = 16;

// Nothing tells whether an adapter has ECN switched on, but what it does.
size_t SendMarkedPackets(Script& script) {
  for (int psn = 0; psn < kMarkedPackets; ++psn) SendWrite(script, psn, Ecn::kCongested);
  script.ExpectHeard({req::kRoceFraming, "marked packets are acknowledged"},
                     {fmt::format("Ack {}", kMarkedPackets - 1)});
  if (script.wire.cnps().empty()) NotApplicable("the adapter sends no CNPs");
  return script.wire.cnps().size();
}

CONFORMANCE_TEST(transport_congestion, marks_get_cnps,
                 Verifies(req::kCongestionNotified, req::kRoceFraming), OnTheWire()) {
  Script script(test);
  script.RequireRoce();
  ExpectThat({req::kCongestionNotified, "there are no more CNPs than marks"},
             SendMarkedPackets(script), Le(size_t{kMarkedPackets}));
  for (const Frame& cnp : script.wire.cnps()) {
    ExpectEqual({req::kCongestionNotified, "a CNP is for the sender's QP"},
                cnp.packet.destination_qp(), kPeerQp);
  }
}

// The time counts from before the first mark, so a tester that is late accuses nobody.
CONFORMANCE_TEST(transport_congestion, cnps_keep_their_interval,
                 Verifies(req::kCongestionNotified, req::kRoceFraming), OnTheWire()) {
  Script script(test);
  const std::optional<Duration> interval = script.RequireRoce().cnp_interval();
  if (!interval) NotApplicable("the adapter does not tell its interval between CNPs");
  const Instant start = script.subnet.now();
  const size_t count = SendMarkedPackets(script);
  ExpectThat({req::kCongestionNotified, "the CNPs take as long as their intervals"},
             (script.wire.cnps().back().at - start).count(),
             Ge(static_cast<int64_t>(count - 1) * interval->count()));
}

CONFORMANCE_TEST(transport_congestion, unmarked_packets_get_none,
                 Verifies(req::kCongestionNotified, req::kRoceFraming), OnTheWire()) {
  Script script(test);
  script.RequireRoce();
  for (int psn = 0; const Ecn ecn : {Ecn::kNotCapable, Ecn::kCapable0, Ecn::kCapable1})
    SendWrite(script, psn++, ecn);
  script.ExpectHeard({req::kRoceFraming, "the packets are acknowledged"}, {"Ack 2"});
  ExpectEqual({req::kCongestionNotified, "no CNP comes"}, script.wire.cnps().size(), 0);
}

CONFORMANCE_TEST(transport_congestion, cnp_leaves_the_connection_whole, Verifies(req::kRcDelivery),
                 OnTheWire()) {
  Script script(test);
  script.RequireRoce();
  script.Post(Opcode::kSend, 1);
  script.ExpectHeard("a send arrives", {"SendOnly 0 +1"});
  const Bytes reserved(kCnpPayloadSize);
  Packet cnp = script.wire.Framed(
      {.opcode = kCnpOpcode, .destination_qp = script.tested.qp, .payload = reserved});
  cnp.SetInBth(bth::kReserved1, kBecn);
  script.wire.Send(cnp);
  script.ExpectHeard("a CNP is not answered", {});
  script.ExpectCompleted("and completes nothing", {});
  script.Post(Opcode::kSend, 1);
  script.ExpectHeard("the next send arrives", {"SendOnly 1 +1"});
  script.Acknowledge(1);
  script.ExpectCompleted("both complete", {WcStatus::kSuccess, WcStatus::kSuccess});
}

// --- Counters ---

struct CountedEvent {
  const char* name;
  std::vector<std::string> counters;  // Of Linux's rxe, mlx5 and irdma.
  uint64_t (*cause)(Script& script);  // Returns how many there were.
};

uint64_t CauseDuplicates(Script& script) {
  for (int copy = 0; copy < 3; ++copy) {
    script.Send(Op::kRead, 0, {}, script.RethFor(0, 4));
    Given("the read is answered", script.Hear(1) == Lines{"ReadOnly 0 +4"});
  }
  return 2;
}

uint64_t CauseNakOfDevice(Script& script, int psn, const char* nak) {
  script.Send(Op::kSendOnly, psn);
  Given("the send is refused", script.Hear(1) == Lines{nak});
  return 1;
}

uint64_t CauseNakOfPeer(Script& script, uint8_t syndrome) {
  script.Post(Opcode::kSend, 1);
  script.Hear(1);
  script.Acknowledge(0, syndrome);
  Given("the send is repeated", script.Hear(1) == Lines{"SendOnly 0 +1"});
  return 1;
}

std::vector<CountedEvent> CountedEvents() {
  return {
      {"duplicates", {"duplicate_request"}, CauseDuplicates},
      {"gaps",
       {"out_of_sequence", "out_of_seq_request"},
       [](Script& s) { return CauseNakOfDevice(s, 3, "SequenceNak 0"); }},
      {"sent_rnr_naks",
       {"out_of_buffer", "send_rnr_err"},
       [](Script& s) { return CauseNakOfDevice(s, 0, "RnrNak 0"); }},
      {"received_naks",
       {"packet_seq_err", "rcvd_seq_err"},
       [](Script& s) { return CauseNakOfPeer(s, kSequenceNak); }},
      {"received_rnr_naks",
       {"rnr_nak_retry_err", "rcvd_rnr_err"},
       [](Script& s) { return CauseNakOfPeer(s, kRnrNak | 1); }},
      {"sent_cnps", {"np_cnp_sent", "cnpSent"}, SendMarkedPackets},
  };
}

// Others may use the adapter too, so a counter may rise by more.
void CheckCounter(Scenario& test, const CountedEvent& event) {
  Script script(test);
  RoceStack& roce = script.RequireRoce();
  const std::optional<uint64_t> before = roce.Counter(event.counters);
  if (!before) NotApplicable("the adapter has no such counter");
  const uint64_t count = event.cause(script);
  uint64_t rise = 0;
  script.subnet.Poll(
      [&] {
        script.subnet.Watch(kQuietTime);  // Linux keeps what it has read for a while.
        return (rise = roce.Counter(event.counters).value_or(*before) - *before) >= count;
      },
      1s);
  ExpectThat({req::kCountersTellTheTruth, "the counter has risen by as many"}, rise, Ge(count));
}

DERIVED_TESTS(transport_counters) {
  for (const CountedEvent& event : CountedEvents()) {
    DeriveTest("transport_counters", event.name,
               Verifies(req::kCountersTellTheTruth, req::kRoceFraming), OnTheWire(),
               [event](Scenario& test) { CheckCounter(test, event); });
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
