// Paths and partitions.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "conformance/harness/conformance.h"
#include "conformance/model/partitions.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// Whether packets pass between the ports in this partition.
bool TalkIn(PKey partition, const Port& a, const Port& b) {
  for (unsigned index = 0; index < a.pkey_capacity(); ++index) {
    if (Limited(a.pkey(index)) == Limited(partition) && b.Admits(a.pkey(index))) return true;
  }
  return false;
}

PATH_TEST(between_partitions, Verifies(req::kPathsStayInPartition), kOwnSubnet) {
  test.Start(Partitioned());
  const auto paths = [&](size_t asker, size_t from, size_t to) {
    return ask(test.host(asker).sa(), PathQuery(test.host(from).port(), test.host(to).port()));
  };
  const auto expect_red = [&](const std::string& who, const Reply& reply) {
    if (!Expect(who + " have a path", !reply.records().empty(), reply.Describe())) return;
    ExpectEqual(who + " have it in their partition",
                Full(reply.records()[0].Get<PKey>(path_record::kPKey)), kRed);
  };
  expect_red("two full members", paths(kRed0, kRed0, kRed1));
  expect_red("a full and a limited member", paths(kRed0, kRed0, kLimitedRed0));
  expect_red("two others that the requester reaches", paths(kRed0, kLimitedRed0, kRed1));
  ExpectNothingFound("two limited members have none", paths(kRed0, kLimitedRed0, kLimitedRed1));
  ExpectNothingFound("there is none to a stranger", paths(kRed0, kRed0, kBlue0));
  ExpectNothingFound("there is none from a stranger", paths(kRed0, kBlue0, kRed0));
  ExpectNothingFound("a stranger is told of none", paths(kBlue0, kRed0, kRed1));

  const Port& sm = test.subnet().sm_port();
  const SaClient stranger = test.host(kBlue0).sa();
  ExpectNothingFound("the requester must reach the source",
                     ask(stranger, PathQuery(test.host(kRed0).port(), sm)));
  ExpectNothingFound("the requester must reach the destination",
                     ask(stranger, PathQuery(sm, test.host(kRed0).port())));
}

// A storage client is often a limited member of all that it is in.
PATH_TEST(for_a_limited_member, Verifies(req::kPathsStayInPartition), kOwnSubnet) {
  test.Start(Partitioned());
  Host& host = test.host(kLimitedRed0);
  const Reply reply = ask(host.sa(), PathQuery(host.port(), test.host(kRed0).port()));
  Expect("it gets its own path to a full member", !reply.records().empty(), reply.Describe());
}

PATH_TEST(by_pkey, Verifies(req::kPathsStayInPartition), kOwnSubnet) {
  Subnet& subnet = test.Start(Partitioned());
  Host& host = test.host(kRed0);
  const auto paths = [&](const Port& to, PKey key) {
    return ask(host.sa(), PathQuery(host.port(), to).With(path_record::kPKey, key));
  };
  for (const auto& [name, key] : {std::pair{"red", kRed}, std::pair{"the default", kDefaultPKey}}) {
    const Records found = paths(subnet.sm_port(), key).records();
    Expect(fmt::format("of two shared partitions, {} is given when named", name),
           !found.empty() && Full(found[0].Get<PKey>(path_record::kPKey)) == key);
  }
  ExpectNothingFound("a partition that the source lacks has none", paths(subnet.sm_port(), kBlue));
  ExpectNothingFound("a partition that the destination lacks has none",
                     paths(subnet.port("switch0"), kRed));
  ExpectNothingFound("an unknown partition has none", paths(test.host(kRed1).port(), PKey(0x8777)));
  ExpectNothingFound("the invalid key has none", paths(test.host(kRed1).port(), PKey(0x8000)));
}

PATH_TEST(by_pkey_of_limited_members, Verifies(req::kPathsStayInPartition), kOwnSubnet) {
  test.Start(Partitioned());
  const Record query = PathQuery(test.host(kRed0).port(), test.host(kRed1).port());
  ExpectNothingFound("a partition in which both are limited has none",
                     ask(test.host(kRed0).sa(), query.With(path_record::kPKey, kDefaultPKey)));
}

using ThreeKeys = std::array<uint16_t, 3>;

// A host for each way of being in three partitions. Each has a partition of its own too, so that it
// reaches itself.
SubnetPlan EveryMembership(const std::vector<std::string>& ways, const ThreeKeys& keys) {
  const size_t hosts = ways.size() * ways.size() * ways.size();
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  const auto hub = topology.AddSwitch("hub", static_cast<uint8_t>(hosts + 1));
  topology.Connect(sm, hub);
  std::string text = "Default=0x7fff : ALL=limited, SELF=full ;\n";
  std::array<std::string, 3> members;
  for (size_t host = 0; host < hosts; ++host) {
    const auto node = topology.AddHost(fmt::format("host{}", host));
    topology.Connect(node, hub);
    const uint64_t guid = topology.nodes[node].end_ports[0].guid;
    text += fmt::format("Own{}={:#x} : {:#x}=full ;\n", host, 0x0180 + host, guid);
    size_t digits = host;
    for (std::string& list : members) {
      const std::string& way = ways[digits % ways.size()];
      if (!way.empty()) list += fmt::format(", {:#x}={}", guid, way);
      digits /= ways.size();
    }
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    text += fmt::format("Shared{}={:#x} : SELF=full{} ;\n", i, keys[i], members[i]);
  }
  return {.topology = topology, .settings = SmSettings().With(setting::kPartitions, text)};
}

bool ExpectReachOf(Scenario& test, Host& host, size_t hosts) {
  const Record from = Record(path_record::kLayout)
                          .Set(path_record::kSgid, host.gid())
                          .Set(path_record::kNumbPath, 1);
  const Records paths = TableOf(host.sa(), from);
  const Records nodes = TableOf(host.sa(), Record(node_record::kLayout));
  for (size_t index = 0; index < hosts; ++index) {
    const Port& other = test.host(index).port();
    const bool peers = model::SharePartition(host.port(), other);
    const Records found = Where(
        paths, [&](const Record& path) { return path.Get(path_record::kDlid) == other.lid(); });
    const bool seen = std::ranges::any_of(
        nodes, [&](const Record& node) { return node.Get(node_record::kLid) == other.lid(); });
    const std::string pair = fmt::format("{} and {}", host.port().Name(), other.Name());
    const bool held =
        Expect({req::kPathsStayInPartition, peers ? "peers have a path" : "strangers have none"},
               found.empty() != peers, pair) &&
        Expect({req::kPathsStayInPartition, "packets pass with the path's key"},
               !peers || TalkIn(found[0].Get<PKey>(path_record::kPKey), host.port(), other),
               pair) &&
        Expect({req::kRecordsStayInPartition, "just peers see each other"}, seen == peers, pair);
    if (!held) return false;
  }
  return true;
}

void ExpectEveryReach(const ThreeKeys& keys, bool both_keys, Scenario& test) {
  std::vector<std::string> ways{"", "limited", "full"};
  if (both_keys) ways.emplace_back("both");
  SubnetPlan plan = EveryMembership(ways, keys);
  if (both_keys) plan.settings = plan.settings.With(setting::kBothPKeys, 1);
  test.Start(plan);
  const size_t hosts = ways.size() * ways.size() * ways.size();
  for (size_t host = 0; host < hosts; ++host) {
    if (!ExpectReachOf(test, test.host(host), hosts)) return;
  }
}

// A search through sorted keys goes wrong in different ways, by which byte decides their order.
DERIVED_TESTS(sa_membership) {
  const std::vector<std::pair<std::string, ThreeKeys>> orders{
      {"low_byte", {0x0001, 0x0002, 0x0003}},
      {"high_byte", {0x0100, 0x0200, 0x0300}},
      {"both_bytes", {0x0103, 0x0202, 0x0301}}};
  for (const auto& [name, keys] : orders) {
    for (const bool both_keys : {false, true}) {
      DeriveTest("sa_membership", name + (both_keys ? "_with_both_keys" : ""),
                 Verifies(req::kPathsStayInPartition, req::kRecordsStayInPartition), kOwnSubnet,
                 std::bind_front(ExpectEveryReach, keys, both_keys));
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
