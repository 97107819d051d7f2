// A subnet that never ends. The conformance suites cannot test this: each SM has its own limit.
#include "reference/sm/discovery.h"

#include <gtest/gtest.h>

namespace ib::sm {
namespace {

// Behind each of the first two ports of each switch there is a new switch. The rest do not answer.
std::optional<wire::DirectedRouteSmp> InventedAnswer(wire::DirectedRouteSmp smp) {
  const Guid guid{smp.tid};
  if (smp.attribute == wire::NodeInfo::kAttribute) {
    wire::EncodeInto(smp.data, wire::NodeInfo{.type = wire::NodeType::kSwitch,
                                              .num_ports = 254,
                                              .node_guid = guid,
                                              .port_guid = guid,
                                              .local_port_num = 254});
  } else if (smp.attribute == wire::PortInfo::kAttribute) {
    if (smp.modifier > 2) return std::nullopt;
    wire::EncodeInto(smp.data, wire::PortInfo{.state = wire::PortState::kInit});
  }
  return smp;
}

TEST(EndlessSubnet, IsWalkedUpToTheLimit) {
  const Config config{.smp_window = 1};
  SmpQueue smps(config);
  Subnet subnet;
  Discovery discovery(config, smps, subnet, true, 2540);
  discovery.Walk();
  access::Outbox outbox;
  for (smps.Flush(outbox); !outbox.empty() && smps.sent_count() < 100'000; smps.Flush(outbox)) {
    const access::Message request = std::exchange(outbox, {}).at(0).message;
    const auto answer = InventedAnswer(wire::Decode<wire::DirectedRouteSmp>(request.bytes));
    answer ? smps.OnResponse({{}, wire::Encode(*answer)}) : smps.OnNoResponse(request);
  }
  EXPECT_EQ(subnet.nodes().size(), 10);
}

}  // namespace
}  // namespace ib::sm
