// The form of the SMPs that an SM sends.
#include <map>

#include "conformance/spec/classes.h"
#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// A subnet that makes an SM use most of what it can.
Subnet& StartBusy(Scenario& test) {
  fabric::Topology topology = Redundant();
  topology.nodes.at(1).pkey_capacity = 1;
  topology.nodes.at(2).pkey_capacity = 33;
  topology.nodes.at(topology.nodes.size() - 2).enhanced_port0 = true;
  Subnet& subnet =
      test.Start({topology, SmSettings().With(setting::kLmc, 1).With(setting::kQos, 1)});
  subnet.AwaitQuiet();
  return subnet;
}

std::vector<Frame> RequestsOfSm(const Subnet& subnet) {
  return subnet.wire().Sent([&](const Frame& frame) {
    return frame.port == &subnet.sm_port() && frame.packet.is_smp() &&
           (frame.Is(Method::kGet) || frame.Is(Method::kSet));
  });
}

CONFORMANCE_TEST(sm_smps, headers_are_well_formed, Verifies(req::kSmpsAreWellFormed),
                 SmOnFabric()) {
  for (const Frame& frame : RequestsOfSm(StartBusy(test))) {
    const Record smp = frame.packet.mad();
    ExpectFields("a request has version 1 and no status", smp,
                 smp.With(mad::kBaseVersion, 1).With(mad::kClassVersion, 1).With(mad::kStatus, 0),
                 {mad::kBaseVersion, mad::kClassVersion, mad::kStatus});
  }
}

CONFORMANCE_TEST(sm_smps, reserved_header_bits_are_zero, Verifies(req::kSmpsAreValid),
                 SmOnFabric()) {
  for (const Frame& frame : RequestsOfSm(StartBusy(test))) {
    const Record smp = frame.packet.mad();
    for (const Field& field : Leaves(smp.layout())) {
      if (field.reserved())
        Expect("reserved bits of an SMP are zero", smp.IsZero(field), Summary(frame.packet));
    }
  }
}

CONFORMANCE_TEST(sm_smps, tids_differ, Verifies(req::kSmTidsDiffer), SmOnFabric()) {
  const Subnet& subnet = StartBusy(test);
  // TIDs need differ only within a class.
  using Transaction = std::pair<uint64_t, uint64_t>;
  const auto transaction_of = [](const Frame& frame) {
    return Transaction(frame.packet.mad().Get(mad::kClass), frame.packet.mad().Get(mad::kTid));
  };
  std::multimap<Transaction, Instant> answers;
  for (const Frame& frame : subnet.wire().arrived()) {
    if (frame.port == &subnet.sm_port() && frame.Is(Method::kGetResp))
      answers.emplace(transaction_of(frame), frame.at);
  }
  std::map<Transaction, Frame> latest;
  for (const Frame& frame : RequestsOfSm(subnet)) {
    const Transaction tid = transaction_of(frame);
    const auto earlier = latest.find(tid);
    const auto [first, last] = answers.equal_range(tid);
    const bool is_free = earlier == latest.end() ||
                         earlier->second.packet.mad() == frame.packet.mad() ||
                         std::any_of(first, last, [&](const auto& answer) {
                           return answer.second > earlier->second.at && answer.second <= frame.at;
                         });
    Expect("a new request has a TID that is free", is_free);
    latest.insert_or_assign(tid, frame);
  }
}

CONFORMANCE_TEST(sm_smps, agents_refuse_none, Verifies(req::kSmpsAreValid), SmOnFabric()) {
  const Subnet& subnet = StartBusy(test);
  for (const Frame& frame : subnet.wire().arrived()) {
    if (frame.port != &subnet.sm_port() || !frame.packet.is_smp()) continue;
    Expect("no request is out of range",
           frame.packet.mad().Get<Status>(dr_smp::kStatus) != Status::kInvalidField,
           Summary(frame.packet));
  }
}

CONFORMANCE_TEST(sm_smps, plain_switch_gets_no_pkey_table, Verifies(req::kNoTableNoEnforcement),
                 SmOnFabric()) {
  const Subnet& subnet = test.Start({.prepare = [](Fabric& fabric) {
    for (const Field& field :
         {switch_info::kPartitionEnforcementCap, switch_info::kInboundEnforcementCap,
          switch_info::kOutboundEnforcementCap}) {
      fabric.FindEndPort("switch1").node().SetSwitchInfo(field, 0);
    }
  }});
  const auto sets_external_table = [&](const Frame& frame) {
    return frame.port == &subnet.port("switch1") && frame.Is(Method::kSet, pkey_table::kLayout) &&
           frame.packet.mad().Get(mad::kModifier) >> 16 != 0;
  };
  Expect("no P_Key table of an external port is set",
         std::ranges::none_of(subnet.wire().arrived(), sets_external_table));
}

}  // namespace
}  // namespace ibconform::suites
