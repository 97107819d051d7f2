// Tables whose sizes differ from node to node, and that end at the edge of a block.
#include <set>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/spec/requirements/sweeps.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

size_t RefusedAsOutOfRange(const Subnet& subnet, const Layout& attribute) {
  return std::ranges::count_if(subnet.wire().arrived(), [&](const Frame& frame) {
    return frame.packet.is_smp() && frame.Is(Method::kGetResp, attribute) &&
           frame.packet.mad().Get<Status>(dr_smp::kStatus) == Status::kInvalidField;
  });
}

// The SA's query makes an SM read the tables that it has only written so far.
CONFORMANCE_TEST(sm_smps, nothing_past_the_arbitration_tables, Verifies(req::kSmpsAreValid),
                 Needs(Role::kSm, Ability::kFabricControl, Hosts(4))) {
  const auto prepare = [](Fabric& fabric) {
    using Sizes = std::tuple<const char*, uint64_t, uint64_t>;
    for (const auto& [host, low, high] :
         {Sizes{"host0", 32, 32}, {"host1", 8, 64}, {"host2", 64, 8}, {"host3", 33, 0}}) {
      fabric.FindEndPort(host).Set(port_info::kVlArbitrationLowCap, low);
      fabric.FindEndPort(host).Set(port_info::kVlArbitrationHighCap, high);
    }
  };
  Subnet& subnet =
      test.Start({.settings = SmSettings().With(setting::kQos, 1), .prepare = prepare});
  subnet.host(0).sa().GetTable(Record(vl_arbitration_record::kLayout));
  subnet.AwaitQuiet();
  ExpectEqual("no request is out of range", RefusedAsOutOfRange(subnet, vl_arbitration::kLayout),
              0);
}

CONFORMANCE_TEST(sm_leftover, vl_high_limit, Verifies(req::kLeftoversAreReplaced), SmOnFabric()) {
  const Subnet& subnet =
      test.Start({.settings = SmSettings().With(setting::kQos, 1), .prepare = [](Fabric& fabric) {
                    fabric.FindEndPort("host0").Set(port_info::kVlHighLimit, 1);
                    fabric.FindEndPort("host1").Set(port_info::kVlHighLimit, 200);
                  }});
  ExpectFields("both ports end with one value", subnet.port("host0").info(),
               subnet.port("host1").info(), {port_info::kVlHighLimit});
}

// The switch's table has room for one more LID, and for that of a host that has left.
CONFORMANCE_TEST(sm_lids, last_two_go_to_two_newcomers, Verifies(req::kLidsAreUnique),
                 SmOnFabric()) {
  constexpr uint64_t kLidsInTable = 7;
  fabric::Topology topology = Star(8, {1, 2, 3, 4});
  for (const char* name : {"first", "second"}) topology.AddHost(name);
  const auto prepare = [](Fabric& fabric) {
    fabric.FindEndPort("switch0").node().SetSwitchInfo(switch_info::kLinearFdbCap, kLidsInTable);
    fabric.FindEndPort("host2").Set(port_info::kLid, kLidsInTable - 1);
  };
  Subnet& subnet = test.Start({.topology = topology, .prepare = prepare});
  subnet.control().LinkDown(subnet.port("host2"));
  subnet.AwaitQuiet();
  Port& first = subnet.port("first");
  Port& second = subnet.port("second");
  subnet.control().Connect(first, SwitchPort(subnet, "switch0", 5));
  subnet.control().Connect(second, SwitchPort(subnet, "switch0", 6));
  if (!subnet.Poll([&] { return first.lid() != 0 && second.lid() != 0; }))
    NotApplicable("this SM keeps the absent port's LID, and leaves a newcomer without one");
  std::set<Lid> lids;
  const std::array present{"sm", "host0", "host1", "switch0", "first", "second"};
  for (const char* name : present) lids.insert(subnet.port(name).lid());
  ExpectEqual("each port has a LID of its own", lids.size(), present.size());
}

}  // namespace
}  // namespace ibconform::suites
