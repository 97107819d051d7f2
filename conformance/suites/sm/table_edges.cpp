// Multicast tables that end exactly where a block or a port mask does.
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// With port 0, its ports fill one mask. Its groups fill one block, if the SA lets them.
CONFORMANCE_TEST(sm_smps, nothing_past_a_full_multicast_table, Verifies(req::kSmpsAreValid),
                 Needs(Role::kSm, Role::kSa, Ability::kFabricControl)) {
  constexpr uint64_t kOneBlock = 32;
  Subnet& subnet = test.Start({.topology = Star(15, {1, 2, 15}), .prepare = [](Fabric& fabric) {
                                 fabric.FindEndPort("switch0").node().SetSwitchInfo(
                                     switch_info::kMulticastFdbCap, kOneBlock);
                               }});
  for (uint64_t group = 1; group <= kOneBlock + 1; ++group) {
    for (Host* host : {&subnet.host(0), &subnet.host(1)})
      host->sa().Set(Creation(TestMgid(group), host->gid()));
  }
  subnet.AwaitQuiet();
  const auto is_refusal = [](const Frame& frame) {
    return frame.packet.is_smp() && frame.Is(Method::kGetResp, mft::kLayout) &&
           frame.packet.mad().Get<Status>(dr_smp::kStatus) == Status::kInvalidField;
  };
  ExpectEqual("no request is out of range",
              std::ranges::count_if(subnet.wire().arrived(), is_refusal), 0);
}

}  // namespace
}  // namespace ibconform::suites
