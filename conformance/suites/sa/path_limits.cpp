// Paths under a QoS policy, and under a cap on rates.
#include <fmt/format.h>

#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/policies.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kCappedMegabits = 5'000;

// {0} is the port GUID of host 1, and {1} the code of the capped rate.
constexpr std::string_view kPolicy = R"(port-groups
  port-group
    name: Storage
    port-guid: {0:#x}
  end-port-group
end-port-groups
qos-levels
  qos-level
    name: DEFAULT
    sl: 1
  end-qos-level
  qos-level
    name: Capped
    sl: 2
    mtu-limit: 2
    rate-limit: {1}
    packet-life: 9
  end-qos-level
  qos-level
    name: Quick
    sl: 3
  end-qos-level
end-qos-levels
qos-match-rules
  qos-match-rule
    qos-class: 7-9
    qos-level-name: Quick
  end-qos-match-rule
  qos-match-rule
    service-id: 0x1000-0x10ff
    qos-level-name: Capped
  end-qos-match-rule
  qos-match-rule
    destination: Storage
    qos-level-name: Capped
  end-qos-match-rule
end-qos-match-rules)";

// Returns the query for a path that no rule matches.
Record StartWithPolicy(Scenario& test) {
  fabric::Topology topology = TwoSwitches(3);
  const std::string policy =
      fmt::format(kPolicy, PlanOf(topology, "host1").guid.value(), *RateCodeOf(kCappedMegabits));
  test.Start({topology, SmSettings().With(setting::kQos, 1).With(setting::kQosPolicy, policy)});
  return PathQuery(test.host(0).port(), test.host(2).port());
}

Record ForService(const Record& query, uint64_t id) {
  return query.With(path_record::kServiceIdHigh, 0).With(path_record::kServiceIdLow, id);
}

PATH_TEST(policy_chooses_the_sl, Verifies(req::kQosPolicyApplies), kOwnSubnet) {
  const Record plain = StartWithPolicy(test);
  const Record to_storage = plain.With(path_record::kDgid, test.host(1).gid());
  const auto expect_sl = [&](const std::string& which, const Record& query, unsigned sl) {
    const Records paths = ask(test.host(0).sa(), query).records();
    if (Expect(which + " has a path", !paths.empty()))
      ExpectField(which + " has its level's SL", paths[0], path_record::kSl, sl);
  };
  expect_sl("a query that no rule matches", plain, 1);
  expect_sl("a named destination", to_storage, 2);
  expect_sl("the way back from it", PathQuery(test.host(1).port(), test.host(0).port()), 1);
  expect_sl("the first service of a range", ForService(plain, 0x1000), 2);
  expect_sl("the last service of a range", ForService(plain, 0x10FF), 2);
  expect_sl("the service after a range", ForService(plain, 0x1100), 1);
  expect_sl("a named class", plain.With(path_record::kQosClass, 9), 3);
  expect_sl("another class", plain.With(path_record::kQosClass, 10), 1);
  expect_sl("a query that two rules match", to_storage.With(path_record::kQosClass, 7), 3);
}

PATH_TEST(policy_sets_limits, Verifies(req::kQosPolicyApplies), kOwnSubnet) {
  const Record query = ForService(StartWithPolicy(test), 0x1000);
  const SaClient sa = test.host(0).sa();
  const Records paths = ask(sa, query).records();
  if (!Expect("a path is given", !paths.empty())) return;
  ExpectField("it has the level's MTU", paths[0], path_record::kMtu, Mtu::k512);
  ExpectEqual("it has the level's rate", MegabitsOfRateCode(paths[0].Get(path_record::kRate)),
              kCappedMegabits);
  ExpectField("it has the level's lifetime", paths[0], path_record::kLifeTime, 9);
  ExpectNothingFound("a larger MTU is not to be had",
                     ask(sa, query.With(path_record::kMtuSelector, Selector::kGreaterThan)
                                 .With(path_record::kMtu, Mtu::k512)));
  ExpectNothingFound("a higher rate is not to be had",
                     ask(sa, query.With(path_record::kRateSelector, Selector::kGreaterThan)
                                 .With(path_record::kRate, *RateCodeOf(kCappedMegabits))));
  ExpectNothingFound("another SL is not to be had", ask(sa, query.With(path_record::kSl, 1)));
}

PATH_TEST(old_rates_only, Verifies(req::kRatesAreCapped, req::kPathHolds), kOwnSubnet) {
  constexpr uint64_t kLastOldCode = 18;
  const std::array<LinkRate, 4> rates{{{Width::k1x, Speed::kHdr},
                                       {Width::k2x, Speed::kFdr},
                                       {Width::k8x, Speed::kHdr},
                                       {Width::k12x, Speed::kHdr}}};
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  const auto hub = topology.AddSwitch("hub");
  topology.Connect(sm, hub, rates.back());
  for (size_t i = 0; i < rates.size(); ++i)
    topology.Connect(topology.AddHost(fmt::format("host{}", i)), hub, rates[i]);
  Subnet& subnet = test.Start({topology, SmSettings().With(setting::kOldRatesOnly, 1)});
  for (size_t i = 0; i < rates.size(); ++i) {
    Host& host = test.host(i);
    const Records paths = ask(host.sa(), PathQuery(host.port(), subnet.sm_port())).records();
    if (!Expect({req::kRatesAreCapped, "each host has a path"}, !paths.empty())) continue;
    const uint64_t code = paths[0].Get(path_record::kRate);
    ExpectThat({req::kRatesAreCapped, "its rate has an old code"}, code, Le(kLastOldCode));
    ExpectThat({req::kPathHolds, "its route carries its rate"}, MegabitsOfRateCode(code),
               Le(MegabitsOf(rates[i])));
  }
}

}  // namespace
}  // namespace ibconform::suites
