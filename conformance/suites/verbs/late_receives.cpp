// A send that has to wait for its receive.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/transport.h"

namespace ibconform::suites {
namespace {

// The rig's QPs repeat for ever after an RNR NAK. Their other retries are over in 2 s at most.
void ExpectSendWaits(Scenario& test, uint32_t size) {
  const VerbsRig rig(test);
  const Qpn sender = rig.NewQp(rig.Plan(verbs::QpType::kRc));
  const Qpn receiver = rig.NewQp(rig.Plan(verbs::QpType::kRc));
  rig.Bring(sender, verbs::QpType::kRc, verbs::QpState::kRts, receiver);
  rig.Bring(receiver, verbs::QpType::kRc, verbs::QpState::kRts, sender);
  rig.Post(sender, verbs::SendRequest{.gather = {rig.memory.Part(0, size)}});
  rig.subnet.Watch(2500ms);
  if (!Expect("RNR NAKs use up no retries for lost packets", !rig.device.Poll(rig.cq))) return;

  rig.Post(receiver, rig.Receive());
  const std::vector<verbs::Completion> both = rig.Completions(rig.cq, 2);
  Expect("it is delivered once there is a receive",
         both.size() == 2 && AllEndWith(both, verbs::WcStatus::kSuccess));
}

CONFORMANCE_TEST(verbs_rnr, one_packet_waits, Verifies(req::kRcRnr), Needs(Role::kVerbs)) {
  ExpectSendWaits(test, 8);
}

CONFORMANCE_TEST(verbs_rnr, several_packets_wait, Verifies(req::kRcRnr), Needs(Role::kVerbs)) {
  ExpectSendWaits(test, 4000);
}

}  // namespace
}  // namespace ibconform::suites
