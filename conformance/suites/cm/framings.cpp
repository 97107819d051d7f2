// Handshakes on RoCE's other framings. All other tests use the first that both ends have.
#include <fmt/format.h>

#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

void CheckHandshake(Scenario& test, harness::Framing framing, CmState established) {
  Dialogue dialogue(test, framing);
  dialogue.Reach(established);
  dialogue.PeerSends(dialogue.FromPeer(cm_dreq::kLayout), ++dialogue.tid);
  dialogue.Await(CmNews::kDisconnected);
  dialogue.Await(cm_drep::kLayout);
}

DERIVED_TESTS(cm_framings) {
  const auto derive = [](const char* name, harness::Framing framing) {
    DeriveTest("cm_roce", fmt::format("calls_over_{}", name), Verifies(req::kCmStates), CmNeeds(),
               [=](Scenario& test) { CheckHandshake(test, framing, CmState::kEstablishedActive); });
    DeriveTest(
        "cm_roce", fmt::format("accepts_over_{}", name), Verifies(req::kCmStates), CmNeeds(),
        [=](Scenario& test) { CheckHandshake(test, framing, CmState::kEstablishedPassive); });
  };
  derive("ipv6", harness::Framing::kIpv6);
  derive("vlan", harness::Framing::kVlan);
}

}  // namespace
}  // namespace ibconform::suites
