// What trust and partitions let a requester see.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/model/partitions.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/support/plans.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sa_trust, m_key, Verifies(req::kMKeyHidden), kOwnSubnet) {
  constexpr uint64_t kMKey = 0x1122'3344'5566'7788;
  test.Start({.settings = SmSettings().With(setting::kMKey, kMKey)});
  const Field m_key = Inside(port_record::kInfo, port_info::kMKey);
  const Record one = Record(port_record::kLayout).Set(port_record::kLid, test.host(1).lid());
  const auto shown = [&](const SaClient& sa) {
    return Given({req::kRecordsAreTrue, "the record is given"}, sa.Get(one)).record();
  };
  Given("the port has the key", test.host(1).port().Get(port_info::kMKey) != 0);

  ExpectField("an untrusted Get shows 0", shown(test.host(0).sa()), m_key, 0);
  ExpectField("the port's own Get shows 0", shown(test.host(1).sa()), m_key, 0);
  Expect("an untrusted table shows 0",
         std::ranges::all_of(TableOf(test.host(0).sa(), Record(port_record::kLayout)),
                             [&](const Record& record) { return record.IsZero(m_key); }));
  ExpectField("a trusted Get still shows it", shown(test.host(0).trusted_sa()), m_key,
              test.host(1).port().Get(port_info::kMKey));
}

CONFORMANCE_TEST(sa_trust, sm_key, Verifies(req::kSmKeyHidden), kOwnSubnet) {
  test.Start({.settings = SmSettings().With(setting::kSmKey, 0x1122'3344'5566'7788)});
  RequireRecords(test.host(0), sm_record::kLayout);
  const Reply reply = Given({req::kRecordsAreTrue, "the record is given"},
                            test.host(0).sa().Get(Record(sm_record::kLayout)));
  ExpectField("it shows 0", reply.record().Part(sm_record::kInfo), sm_info::kSmKey, 0);
}

CONFORMANCE_TEST(sa_trust, pkey_tables, Verifies(req::kPKeyTablesHidden), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record own =
      Record(pkey_record::kLayout).Set(pkey_record::kLid, host.lid()).Set(pkey_record::kBlock, 0);
  Expect("an untrusted table has none",
         host.sa().GetTable(Record(pkey_record::kLayout)).records().empty());
  ExpectRefused("an untrusted Get of the port's own is refused", host.sa().Get(own));
  ExpectOk("a trusted Get succeeds", host.trusted_sa().Get(own));
}

// `query_for` names the records of one host.
void ExpectSeenByPeersOnly(Scenario& test, const Layout& layout,
                           const std::function<Record(const Host&)>& query_for) {
  const std::vector<std::tuple<std::string, size_t, size_t>> pairs{
      {"a full member, of another", kRed0, kRed1},
      {"a full member, of a limited one", kRed0, kLimitedRed0},
      {"a limited member, of a full one", kLimitedRed0, kRed0},
      {"a limited member, of another", kLimitedRed0, kLimitedRed1},
      {"a stranger", kBlue0, kRed0}};
  for (const auto& [name, asker, owner] : pairs) {
    // A link has a switch's port at its other end, which may hold just the host's limited keys.
    if (&layout == &link_record::kLayout && owner == kLimitedRed0) continue;
    const SaClient sa = test.host(asker).sa();
    const Record query = query_for(test.host(owner));
    const bool peers = model::SharePartition(test.host(asker).port(), test.host(owner).port());
    const std::string verdict = fmt::format("{} {}", name, peers ? "sees them" : "sees none");
    Expect(verdict + " by name", sa.GetTable(query).records().empty() != peers);
    Expect(verdict + " in the table",
           Matching(TableOf(sa, Record(layout)), query).empty() != peers);
  }
}

DERIVED_TESTS(sa_visibility) {
  for (const Layout* layout :
       {&node_record::kLayout, &port_record::kLayout, &link_record::kLayout,
        &sl_to_vl_record::kLayout, &vl_arbitration_record::kLayout, &guid_record::kLayout}) {
    DeriveTest("sa_visibility", TopicOf(*layout), Verifies(req::kRecordsStayInPartition),
               kOwnSubnet, [layout](Scenario& test) {
                 SubnetPlan plan = Partitioned();
                 plan.settings = SettingsFor(*layout, plan.settings);
                 test.Start(plan);
                 RequireRecords(test.host(0), *layout);
                 ExpectSeenByPeersOnly(test, *layout, [&](const Host& owner) {
                   return Record(*layout).Set(IdentityOf(*layout)[0], owner.lid());
                 });
               });
  }
}

CONFORMANCE_TEST(sa_visibility, link_to, Verifies(req::kRecordsStayInPartition), kOwnSubnet) {
  test.Start(Partitioned());
  RequireRecords(test.host(0), link_record::kLayout);
  ExpectSeenByPeersOnly(test, link_record::kLayout, [](const Host& owner) {
    return Record(link_record::kLayout).Set(link_record::kToLid, owner.lid());
  });
}

// Naming a port's number may take another way through the SA.
CONFORMANCE_TEST(sa_visibility, port_by_number, Verifies(req::kRecordsStayInPartition),
                 kOwnSubnet) {
  test.Start(Partitioned());
  ExpectSeenByPeersOnly(test, port_record::kLayout, [](const Host& owner) {
    return Record(port_record::kLayout)
        .Set(port_record::kLid, owner.lid())
        .Set(port_record::kPort, 1);
  });
}

CONFORMANCE_TEST(sa_visibility, subscriptions, Verifies(req::kRecordsStayInPartition), kOwnSubnet) {
  test.Start(Partitioned());
  RequireRecords(test.host(0), inform_record::kLayout);
  for (size_t host = 0; host < 6; ++host) {
    Given({req::kSubscriptionConfirmed, "the host subscribes"},
          test.host(host).sa().Set(Subscription(Trap::kPortInService)));
  }
  ExpectSeenByPeersOnly(test, inform_record::kLayout, [](const Host& owner) {
    return Record(inform_record::kLayout).Set(inform_record::kSubscriberGid, owner.gid());
  });
}

// Here the switches and the hosts are all limited members, so that only the SM reaches them.
CONFORMANCE_TEST(sa_visibility, switches, Verifies(req::kRecordsStayInPartition), kOwnSubnet) {
  Subnet& subnet =
      test.Start({.settings = SmSettings().With(setting::kPartitions,
                                                "Default=0x7fff : ALL=limited, SELF=full ;\n")});
  const Port& a_switch = subnet.port("switch0");
  if (model::SharePartition(test.host(0).port(), a_switch))
    NotApplicable("the SM makes switches full members");
  for (const Layout* layout :
       {&node_record::kLayout, &switch_record::kLayout, &lft_record::kLayout}) {
    const Record query = Record(*layout).Set(IdentityOf(*layout)[0], a_switch.lid());
    Expect(fmt::format("a host sees no {}", layout->name),
           test.host(0).sa().GetTable(query).records().empty());
  }
}

}  // namespace
}  // namespace ibconform::suites
