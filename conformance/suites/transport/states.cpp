// What a QP does with packets in each of its states, and after a reset.
#include <fmt/format.h>

#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr uint32_t kInbox = 1024;

void Enter(const Script& script, QpState state) {
  Given({req::kQpSteps, "the QP takes a usual step"},
        script.tested.device.ModifyQp(script.tested.qp, {.state = state}));
}

void ExpectDeaf(Script& script, const std::string& when) {
  const Bytes before = script.tested.Memory(0, kInbox);
  if (script.tested.setup.type != QpType::kUd)
    script.Send(Op::kWriteOnly, 0, Pattern(8, 1), script.RethFor(0, 8));
  script.Send(Op::kSendOnly, 0, Pattern(8, 1));
  ExpectThat(when + ", it acknowledges nothing", script.Hear(), Each(testing::HasSubstr("Nak")));
  Expect(when + ", no memory changes", script.tested.Memory(0, kInbox) == before);
  for (const verbs::Completion& completion : script.tested.TakeCompletions())
    Expect(when + ", no receive succeeds", completion.status != WcStatus::kSuccess);
}

// It has been connected before, so it may still hold all that a packet is checked against.
void CheckReceivingStates(Scenario& test, QpType type) {
  Script script(test, {.type = type});
  script.PostReceive(kInbox);
  Enter(script, QpState::kError);
  ExpectDeaf(script, "in Error");
  Enter(script, QpState::kReset);
  ExpectDeaf(script, "in Reset");
  script.tested.EnterInit();
  script.PostReceive(kInbox);
  ExpectDeaf(script, "in Init");

  script.tested.Connect(script.peer_port.lid(), kPeerQp, QpState::kRtr);
  script.Send(Op::kSendOnly, 0, Pattern(8, 2));
  script.ExpectHeard("in RTR, RC acknowledges", type == QpType::kRc ? Lines{"Ack 0"} : Lines{});
  script.ExpectCompleted("in RTR, the receive from Init is used", {WcStatus::kSuccess});

  script.StartAgain();
  script.PostReceive(kInbox);
  Given({req::kInUse, "the QP is destroyed"}, script.tested.device.DestroyQp(script.tested.qp));
  ExpectDeaf(script, "once destroyed");
}

void CheckEstablished(Scenario& test, QpType type) {
  Script script(test, {.type = type});
  script.tested.ReplaceQp();
  script.tested.Connect(script.peer_port.lid(), kPeerQp, QpState::kRtr);
  for (const int psn : {0, 1})
    script.Send(Op::kWriteOnly, psn, Pattern(8, 1), script.RethFor(0, 8));
  script.Hear(type == QpType::kRc ? 1 : 0);
  std::vector<EventType> events;
  script.subnet.Poll([&] { return !(events = script.Events()).empty(); });
  const auto& raises = type == QpType::kRc ? req::kEstablishedEvent : req::kEstablishedOnce;
  if (ExpectThat({raises, "the event is raised"}, events,
                 Contains(EventType::kCommunicationEstablished)))
    ExpectEqual({req::kEstablishedOnce, "two requests raise it once"}, events.size(), 1);
}

DERIVED_TESTS(transport_receiving_states) {
  for (const auto& [name, service] :
       {std::pair{"rc", QpType::kRc}, std::pair{"uc", QpType::kUc}, std::pair{"ud", QpType::kUd}}) {
    DeriveTest("transport_state", fmt::format("{}_receives_from_rtr_on", name),
               Verifies(req::kReceivingStates), OnTheWire(),
               [type = service](Scenario& test) { CheckReceivingStates(test, type); });
    if (service == QpType::kUd) continue;
    DeriveTest("transport_state", fmt::format("{}_tells_of_a_request_in_rtr", name),
               service == QpType::kRc ? Verifies(req::kEstablishedEvent, req::kEstablishedOnce)
                                      : Verifies(req::kEstablishedOnce),
               OnTheWire(), [type = service](Scenario& test) { CheckEstablished(test, type); });
  }
}

// --- SQD ---

// A send of two packets awaits its ACK.
void BeginToDrain(Script& script) {
  script.Post(Opcode::kSend, 2 * kMtu);
  Given("the send leaves", script.Hear(2).size() == 2);
  if (!script.tested.device.ModifyQp(script.tested.qp,
                                     {.state = QpState::kSqd, .notify_when_drained = true}))
    NotApplicable("the device has no SQD state");
}

void ExpectToDrainWithTheAck(Script& script) {
  script.Acknowledge(1);
  script.ExpectCompleted({req::kSendQueueDrains, "the send completes"}, {WcStatus::kSuccess});
  std::vector<EventType> events;
  script.subnet.Poll([&] { return !(events = script.Events()).empty(); });
  ExpectThat({req::kSendQueueDrains, "then it tells that it has drained"}, events,
             ElementsAre(EventType::kSendQueueDrained));
}

CONFORMANCE_TEST(transport_state, drains_when_all_is_acknowledged,
                 Verifies(req::kSendQueueDrains, req::kReceivingStates), OnTheWire()) {
  Script script(test);
  BeginToDrain(script);
  Expect({req::kSendQueueDrains, "it takes a new send"},
         script.tested.device.PostSend(script.tested.qp, {}));
  script.Send(Op::kWriteOnly, 0, Pattern(8, 1), script.RethFor(4096, 8));
  const Lines heard = script.Hear(1);
  ExpectThat({req::kReceivingStates, "it answers a request"}, heard, Contains("Ack 0"));
  ExpectThat({req::kSendQueueDrains, "and begins no new send"}, heard, Each("Ack 0"));
  ExpectThat({req::kSendQueueDrains, "it has not drained yet"}, script.Events(), IsEmpty());
  Expect({req::kSendQueueDrains, "a query tells that it is draining"},
         script.tested.device.QueryQp(script.tested.qp).value().draining);
  ExpectToDrainWithTheAck(script);
}

CONFORMANCE_TEST(transport_state, repeats_while_it_drains, Verifies(req::kSendQueueDrains),
                 OnTheWire()) {
  Script script(test);
  BeginToDrain(script);
  script.Acknowledge(1, kSequenceNak);
  if (ExpectThat("the message that it has begun is brought to its end", script.Hear(1),
                 Contains("SendLast 1 +256")))
    ExpectToDrainWithTheAck(script);
}

// --- Reset ---

void ExpectResponderAsNew(Script& script) {
  script.PostReceive(kInbox, kInbox);
  script.Send(Op::kSendOnly, 1);
  script.ExpectHeard("a gap gets its NAK", {"SequenceNak 0"});
  script.Send(Op::kSendOnly, 0, Pattern(8, 3));
  script.ExpectHeard("a send is acknowledged", {"Ack 0"});
  ExpectEqual("as the first message", MsnOf(script.heard[0]), 1);
  script.ExpectCompleted("it is received", {WcStatus::kSuccess});
  Expect("at the start of the new buffer", script.tested.Memory(kInbox, 8) == Pattern(8, 3));
}

// The QP has one retry, and room for one read.
void ExpectRequesterAsNew(Script& script) {
  script.Post(Opcode::kSend, 1);
  script.ExpectHeard("a send has the first PSN", {"SendOnly 0 +1"});
  script.Acknowledge(0, kSequenceNak);
  script.ExpectHeard("it is repeated after a NAK", {"SendOnly 0 +1"});
  script.Acknowledge(0);
  script.ExpectCompleted("and completes", {WcStatus::kSuccess});
  script.Post(Opcode::kRdmaRead, 4);
  script.ExpectHeard("there is room for a read", {"Read 1"});
  script.Respond(Op::kReadOnly, 1, Pattern(4, 1));
  script.ExpectCompleted("which completes", {WcStatus::kSuccess});
}

struct Interruption {
  const char* name;
  void (*lead_up)(Script&);
};

void Refuse(Script& script, Opcode opcode, uint8_t syndrome) {
  script.Post(opcode, 2 * kMtu);
  script.Hear(2);
  script.Acknowledge(0, syndrome);
}

constexpr auto kInterruptions = std::to_array<Interruption>({
    {"within_a_receive",
     [](Script& s) {
       s.PostReceive(kInbox);
       s.Send(Op::kSendFirst, 0, Bytes(kMtu));
     }},
    {"within_a_peers_write",
     [](Script& s) { s.Send(Op::kWriteFirst, 0, Bytes(kMtu), s.RethFor(0, 2 * kMtu)); }},
    {"after_a_gap",
     [](Script& s) {
       s.Send(Op::kRead, 0, {}, s.RethFor(0, 8));
       s.Send(Op::kSendOnly, 5);
     }},
    {"after_a_bad_request", [](Script& s) { s.Send(Op::kSendLast, 0, Bytes(4)); }},
    {"after_a_fatal_nak", [](Script& s) { Refuse(s, Opcode::kRdmaWrite, kAccessNak); }},
    {"within_a_retry", [](Script& s) { Refuse(s, Opcode::kSend, kSequenceNak); }},
    {"within_an_rnr_wait", [](Script& s) { Refuse(s, Opcode::kSend, kRnrNak); }},
    {"with_a_read_unanswered",
     [](Script& s) {
       s.Post(Opcode::kRdmaRead, 4);
       s.tested.PostSend({.fence = true});
     }},
    {"within_a_reads_answer",
     [](Script& s) {
       s.Post(Opcode::kRdmaRead, 2 * kMtu);
       s.Hear(1);
       s.Respond(Op::kReadFirst, 0, Bytes(kMtu));
     }},
});

void CheckReset(Scenario& test, const Interruption& interruption) {
  Script script(test, {.retries = 1, .fetches = 1});
  interruption.lead_up(script);
  script.Hear();
  Enter(script, QpState::kReset);
  script.Hear();
  script.tested.TakeCompletions();  // Whether these stay is for verbs.post.reset_discards to judge.
  script.tested.setup.send_psn = Psn(0x1000);
  script.tested.setup.receive_psn = Psn(0x2000);
  script.tested.EnterInit();
  script.Connect();
  ExpectResponderAsNew(script);
  ExpectRequesterAsNew(script);
}

DERIVED_TESTS(transport_resets) {
  for (const Interruption& interruption : kInterruptions) {
    DeriveTest("transport_reset", interruption.name, Verifies(req::kResetDiscards), OnTheWire(),
               [=](Scenario& test) { CheckReset(test, interruption); });
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
