// UC and UD, which answer nothing.
#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr uint32_t kGrhRoom = 40;

void ExpectOnlyNextMessage(Script& script, int psn) {
  script.Send(Op::kSendOnly, psn, Pattern(8, 2));
  script.ExpectHeard("nothing is answered", {});
  if (!script.ExpectCompleted("one message is received", {WcStatus::kSuccess})) return;
  ExpectEqual("it is the good one", script.completions[0].length, 8);
  Expect("at the start of the buffer", script.tested.Memory(0, 8) == Pattern(8, 2));
}

CONFORMANCE_TEST(transport_uc, gap_drops_the_message, Verifies(req::kUcLoss), OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  script.PostReceive(1024);
  script.Send(Op::kSendFirst, 0, Pattern(kMtu, 1));
  script.Send(Op::kSendLast, 2, Pattern(4, 1));
  ExpectOnlyNextMessage(script, 3);
}

CONFORMANCE_TEST(transport_uc, lost_end_drops_the_message, Verifies(req::kUcLoss), OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  script.PostReceive(1024);
  script.Send(Op::kSendFirst, 0, Pattern(kMtu, 1));
  ExpectOnlyNextMessage(script, 2);
}

CONFORMANCE_TEST(transport_uc, short_first_drops_the_message, Verifies(req::kPacketLength),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  script.PostReceive(1024);
  script.Send(Op::kSendFirst, 0, Pattern(kMtu - 4, 1));
  script.Send(Op::kSendLast, 1, Pattern(4, 1));
  ExpectOnlyNextMessage(script, 2);
}

CONFORMANCE_TEST(transport_uc, message_without_its_start_is_dropped, Verifies(req::kUcLoss),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  script.PostReceive(1024);
  script.Send(Op::kSendMiddle, 0, Pattern(kMtu, 1));
  script.Send(Op::kSendLast, 1, Pattern(4, 1));
  ExpectOnlyNextMessage(script, 2);
}

CONFORMANCE_TEST(transport_uc, takes_any_psn_between_messages, Verifies(req::kUcLoss),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  for (const int psn : {100, 50}) {
    script.PostReceive(1024);
    script.Send(Op::kSendFirst, psn, Pattern(kMtu, 1));
    script.Send(Op::kSendLast, psn + 1, Pattern(4, 1));
    script.ExpectCompleted("the message is received", {WcStatus::kSuccess});
  }
}

CONFORMANCE_TEST(transport_uc, write_with_a_gap_takes_no_receive, Verifies(req::kUcLoss),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  const Bytes rest = script.tested.Memory(4096 + kMtu, 2 * size_t{kMtu});
  script.PostReceive(1024);
  script.Send(Op::kWriteFirst, 0, Pattern(kMtu, 1), script.RethFor(4096, 3 * kMtu));
  script.Send(Op::kWriteLastImmediate, 2, Pattern(kMtu, 1), Bytes(4));
  script.ExpectCompleted("it does not complete", {});
  Expect("its end is not stored", script.tested.Memory(4096 + kMtu, rest.size()) == rest);
  for (const int psn : {3, 4}) script.Send(Op::kSendOnly, psn);
  script.ExpectCompleted("a later send gets the receive", {WcStatus::kSuccess});
}

void ExpectWriteHasNoEffect(Script& script, uint32_t key) {
  const Bytes before = script.tested.Memory(0, 2 * size_t{kMtu});
  script.Send(Op::kWriteFirst, 0, Pattern(kMtu, 1),
              Reth(script.tested.region.address, key, 2 * kMtu));
  script.Send(Op::kWriteLast, 1, Pattern(kMtu, 1));
  script.Hear();
  Expect("it is not executed", script.tested.Memory(0, before.size()) == before);
}

CONFORMANCE_TEST(transport_uc, write_with_a_wrong_key, Verifies(req::kRegionProtects),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  ExpectWriteHasNoEffect(script, ~script.tested.region.rkey);
}

CONFORMANCE_TEST(transport_uc, write_without_the_qps_right, Verifies(req::kQpRights), OnTheWire()) {
  Script script(test, {.type = QpType::kUc});
  if (!script.tested.device.ModifyQp(script.tested.qp, {.state = QpState::kRts, .access = 0}))
    NotApplicable("the QP keeps its rights in RTS");
  ExpectWriteHasNoEffect(script, script.tested.region.rkey);
}

// The receive that the broken message has taken is used again, or completes with an error.
CONFORMANCE_TEST(transport_uc, broken_message_loses_no_shared_receive, Verifies(req::kUcLoss),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUc, .shares_receives = true});
  for (int i = 0; i < 2; ++i) script.PostReceive(1024);
  script.Send(Op::kSendFirst, 0, Pattern(kMtu, 1));
  for (int psn = 2; psn < 6; ++psn) script.Send(Op::kSendOnly, psn, Pattern(8, 2));
  std::vector<verbs::Completion> done;
  script.subnet.Poll([&] {
    std::ranges::copy(script.tested.TakeCompletions(), std::back_inserter(done));
    return done.size() >= 2;
  });
  Expect("both receives complete, unless the QP has failed",
         done.size() == 2 || script.tested.State() == QpState::kError);
  for (const verbs::Completion& one : done)
    Expect("only a whole message succeeds", one.status != WcStatus::kSuccess || one.length == 8);
}

void CheckWithoutReceive(Scenario& test, QpType type) {
  Script script(test, {.type = type});
  script.Send(Op::kSendOnly, 0, Pattern(4, 1));
  script.ExpectHeard({req::kUnreadyDrops, "nothing is answered"}, {});
  script.PostReceive(1024);
  script.ExpectCompleted({req::kUnreadyDrops, "it is not kept for a later receive"}, {});

  TransportFields other = script.Compose(Op::kSendOnly, 1);
  other.opcode = static_cast<uint8_t>(Op::kSendOnly);
  script.wire.Send(other);
  script.ExpectCompleted({req::kForeignPackets, "a packet of RC is not received"}, {});
  script.Send(Op::kSendOnly, 1, Pattern(8, 2));
  script.ExpectCompleted({req::kUnreadyDrops, "the next message is"}, {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_uc, goes_on_after_what_it_cannot_take,
                 Verifies(req::kUnreadyDrops, req::kForeignPackets), OnTheWire()) {
  CheckWithoutReceive(test, QpType::kUc);
}

CONFORMANCE_TEST(transport_ud, goes_on_after_what_it_cannot_take,
                 Verifies(req::kUnreadyDrops, req::kForeignPackets), OnTheWire()) {
  CheckWithoutReceive(test, QpType::kUd);
}

CONFORMANCE_TEST(transport_ud, wrong_qkey_is_dropped, Verifies(req::kUdQKey), OnTheWire()) {
  Script script(test, {.type = QpType::kUd});
  script.PostReceive(1024);
  const Bytes data(8);
  TransportFields datagram = script.Compose(Op::kSendOnly, 0, data);
  datagram.qkey = kQKey + 1;
  script.wire.Send(datagram);
  script.ExpectCompleted("it is not received", {});
  script.Send(Op::kSendOnly, 77, Bytes(8));
  script.ExpectCompleted("the right key is, with any PSN", {WcStatus::kSuccess});
}

size_t MtuOfDatagrams(const Script& script) {
  const size_t of_fabric = BytesOf(script.tested_port.info().Get<Mtu>(port_info::kMtuCap));
  const RoceStack* roce = script.tested.roce;
  if (!roce) return of_fabric;
  const std::optional<verbs::PortStatus> port = script.tested.device.QueryPort(roce->port());
  Given({req::kPortQuery, "the port can be queried"}, port.has_value());
  const size_t mtu = BytesOf(static_cast<Mtu>(port->active_mtu));
  if (mtu > of_fabric ||
      bth::kLayout.bytes + deth::kLayout.bytes + mtu + 4 > roce->longest_transport_packet())
    NotApplicable("the tester's link cannot carry more than the adapter's MTU");
  return mtu;
}

CONFORMANCE_TEST(transport_ud, payload_above_the_mtu, Verifies(req::kUdLength), OnTheWire()) {
  Script script(test, {.type = QpType::kUd});
  const size_t mtu = MtuOfDatagrams(script);
  script.PostReceive(8192);
  script.Send(Op::kSendOnly, 0, Bytes(mtu + 4));  // Still short enough for a link.
  script.Hear();
  const auto completion = script.tested.device.Poll(script.tested.cq);
  Expect("it is not received", !completion || completion->status != WcStatus::kSuccess);
}

CONFORMANCE_TEST(transport_ud, payload_above_the_buffer, Verifies(req::kUdLength), OnTheWire()) {
  Script script(test, {.type = QpType::kUd});
  const Bytes beyond = script.tested.Memory(kGrhRoom + 8, 8);
  script.PostReceive(kGrhRoom + 8);
  script.Send(Op::kSendOnly, 0, Bytes(8));
  script.ExpectCompleted("what just fits is received", {WcStatus::kSuccess});
  script.PostReceive(kGrhRoom + 8);
  script.Send(Op::kSendOnly, 1, Bytes(9));
  script.Hear();
  const auto completion = script.tested.device.Poll(script.tested.cq);
  Expect("one byte more is not", !completion || completion->status != WcStatus::kSuccess);
  Expect("nothing is stored beyond the buffer", script.tested.Memory(kGrhRoom + 8, 8) == beyond);
}

Packet GlobalDatagram(const Script& script, const Gid& destination) {
  return script.wire.Framed(
      script.Compose(Op::kSendOnly, 0, Pattern(8, 1)),
      GlobalRoute{.source = script.peer_port.gid(), .destination = destination});
}

CONFORMANCE_TEST(transport_ud, unicast_dgid_is_not_checked,
                 Verifies(req::kUdDgid, req::kDatagramSource), OnTheWire()) {
  Script script(test, {.type = QpType::kUd});
  script.RequireInfiniband();
  script.PostReceive(1024);
  const Packet packet = GlobalDatagram(script, {script.tested_port.gid().prefix, Guid(0x77)});
  script.wire.Send(packet);
  if (!script.ExpectCompleted({req::kUdDgid, "it is received"}, {WcStatus::kSuccess})) return;
  Expect({req::kDatagramSource, "with its GRH"},
         std::ranges::equal(script.tested.Memory(0, kGrhRoom), packet.grh()));
}

CONFORMANCE_TEST(transport_ud, multicast_dgid_is_checked, Verifies(req::kUdDgid), OnTheWire()) {
  Script script(test, {.type = QpType::kUd});
  script.RequireInfiniband();
  const Gid group{0xFF12000000000000, Guid(1)};
  if (script.tested.device.Query().qps_per_group == 0) NotApplicable("the device has no multicast");
  Given({req::kMulticastAttach, "the QP attaches"},
        script.tested.device.Attach(script.tested.qp, group, kFirstMulticastLid));
  script.PostReceive(1024);
  const auto send_to = [&](const Gid& gid) {
    Packet packet = GlobalDatagram(script, gid);
    packet.SetInLrh(lrh::kDlid, kFirstMulticastLid);
    packet.SetInBth(bth::kDestinationQp, kMulticastQp);
    script.subnet.control().Send(*script.tested_port.peer(), packet);  // Past the switch's table.
  };
  send_to({group.prefix, Guid(2)});
  script.ExpectCompleted("another group on the same MLID is not received", {});
  send_to(group);
  script.ExpectCompleted("the QP's own group is", {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_ud, zero_pkey_matches_nothing, Verifies(req::kZeroPKeyIsInvalid),
                 OnTheWire()) {
  Script script(test, {.type = QpType::kUd});
  script.RequireInfiniband();
  const auto send_with = [&](PKey key) {
    script.tested_port.SetPKey(0, key);
    Packet packet = script.wire.Framed(script.Compose(Op::kSendOnly, 0, Pattern(8, 1)));
    packet.SetInBth(bth::kPKey, key);
    script.tested_port.peer()->SetPKey(0, key);
    script.subnet.control().Send(*script.tested_port.peer(), packet);
  };
  script.PostReceive(64);
  send_with(PKey(0x8000));
  script.ExpectCompleted("it is not received, though the QP has the same key", {});
  send_with(kDefaultPKey);
  script.ExpectCompleted("with a valid key it is", {WcStatus::kSuccess});
}

// The PMA answers on QP1, whichever index software gave that QP.
CONFORMANCE_TEST(transport_ud, gsi_takes_any_key_of_the_port, Verifies(req::kGsiPKey),
                 OnTheWire()) {
  Subnet& subnet = test.subnet();
  Port& port = subnet.port("host0");
  Host& asker = subnet.host(1);
  const PKey key(0x8123);
  for (Port* end : {&port, port.peer(), &asker.port(), asker.port().peer()}) end->SetPKey(5, key);
  if (OpenAdapter(subnet, port).roce) NotApplicable("the link is not InfiniBand");

  const Record request =
      asker.NewRequest(MadClass::kPerformance, Method::kGet, class_port_info::kLayout.attribute);
  Expect("a request with the key at another index is answered",
         asker.Call({.lid = port.lid(), .qp = kGsiQp, .pkey = key}, request.bytes(), kTimeout)
             .has_value());
}

}  // namespace
}  // namespace ibconform::suites::transport
