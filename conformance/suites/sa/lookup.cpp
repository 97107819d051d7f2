// Finding records by the fields that index them: LIDs, ports and blocks.
#include <fmt/format.h>

#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

const Port& OwnerOf(Subnet& subnet, const Record& record) {
  const Port* port = subnet.truth().PortWithLid(record.Get<Lid>(IdentityOf(record.layout())[0]));
  Given({req::kRecordsAreTrue, "the record's LID is in use"}, port != nullptr);
  return *port;
}

// The first and the last record of each LID.
Records Outermost(const Records& table) {
  Records some;
  for (size_t i = 0; i < table.size(); ++i) {
    const Field lid = IdentityOf(table[i].layout())[0];
    const bool inner = i > 0 && i + 1 < table.size() && table[i].SameIn(table[i - 1], lid) &&
                       table[i].SameIn(table[i + 1], lid);
    if (!inner) some.push_back(table[i]);
  }
  return some;
}

// Runs each named check until it first fails, so that a flaw is told once and not for each record.
class UntilFailure {
 public:
  void Run(const std::string& name, const std::function<bool(const Check&)>& check) {
    if (!failed_.contains(name) && !check(name)) failed_.insert(name);
  }

 private:
  std::set<std::string> failed_;
};

std::string KindOfNode(const Port& port) { return port.node().is_switch() ? "switch" : "host"; }

void ExpectFoundByIndex(Scenario& test, const Layout& layout) {
  Subnet& subnet = StartFor(test, layout);
  const SaClient sa = ReaderOf(test, layout);
  const Records table = TableOf(sa, Record(layout));
  const std::vector<Field> identity = IdentityOf(layout);
  UntilFailure checks;
  for (const Record& record : Outermost(table)) {
    const std::string kind = KindOfNode(OwnerOf(subnet, record));
    checks.Run("a Get finds a " + kind + "'s record", [&](const Check& check) {
      return ExpectTable(check, sa.Get(QueryFor(record, identity)), {record});
    });
    for (size_t i = 1; i < identity.size(); ++i) {
      const Record query = QueryFor(record, {identity[0], identity[i]});
      checks.Run(fmt::format("a {}'s LID and {} find theirs", kind, identity[i].name),
                 [&](const Check& check) {
                   const Reply reply = sa.GetTable(query);
                   // A block that is not in use may have a record only when it is asked for.
                   Records expected = Matching(table, query);
                   for (const Record& given : Matching(reply.records(), query)) {
                     if (Matching(expected, QueryFor(given, identity)).empty())
                       expected.push_back(given);
                   }
                   return ExpectTable(check, reply, expected);
                 });
    }
  }
}

// Just past the end of the node's own range, and the ends of the field's.
std::set<uint64_t> EdgesOf(const Field& field, const Records& of_node) {
  uint64_t highest = 0;
  for (const Record& record : of_node) highest = std::max(highest, record.Get(field));
  const uint64_t all_ones = Mask(field.width) - 1;
  return {0, std::min(highest + 1, all_ones), all_ones / 2 + 1, all_ones - 1, all_ones};
}

// A block that is not in use may have a record or not, but no other may stand in for it.
bool ExpectOnlyMatches(const Check& check, const Reply& reply, const Record& query) {
  if (!reply.ok()) return ExpectNothingFound(check, reply);
  return ExpectTable(check, reply, Matching(reply.records(), query));
}

void ExpectEdgesHandled(Scenario& test, const Layout& layout) {
  Subnet& subnet = StartFor(test, layout);
  const SaClient sa = ReaderOf(test, layout);
  const std::vector<Field> identity = IdentityOf(layout);
  const Record by_lid(layout);
  UntilFailure checks;
  for (const unsigned lid :
       {0x0000U, subnet.port("router").lid() + 1U, 0xBFFFU, 0xC000U, 0xFFFFU}) {
    checks.Run(lid == 0 ? "LID 0 finds nothing" : "an unused LID finds nothing",
               [&](const Check& check) {
                 return ExpectTable(check, sa.GetTable(by_lid.With(identity[0], lid)), {});
               });
  }
  for (const Port* port : {&subnet.port("switch1"), &DualPort(subnet, 2)}) {
    // These have a test of their own.
    if (&layout == &sl_to_vl_record::kLayout && port->node().is_switch()) continue;
    const Record of_port = by_lid.With(identity[0], port->lid());
    const Records own = TableOf(sa, of_port);
    for (const Field& field : std::span(identity).subspan(1)) {
      if (IsSwitchPortOfTable(layout, field) && !port->node().is_switch()) continue;
      for (const uint64_t value : EdgesOf(field, own)) {
        const Record query = of_port.With(field, value);
        checks.Run(
            fmt::format("each {} of a {} finds its own or none", field.name, KindOfNode(*port)),
            [&](const Check& check) {
              return ExpectOnlyMatches(check, sa.GetTable(query), query);
            });
      }
    }
  }
}

void ExpectAliasesFind(Scenario& test, const Layout& layout, const Field& lid) {
  Subnet& subnet = StartFor(test, layout, SmSettings().With(setting::kLmc, 2));
  const SaClient sa = ReaderOf(test, layout);
  const Port& port = DualPort(subnet, 2);
  const auto by = [&](uint64_t value) { return Record(layout).Set(lid, value); };
  const Records own = Matching(TableOf(sa, Record(layout)), by(port.lid()));
  Given({req::kRecordsAreTrue, "the port has records"}, !own.empty());
  ExpectTable({req::kBaseLids, "the base LID finds them"}, sa.GetTable(by(port.lid())), own);
  const Requirement& by_any =
      &layout == &link_record::kLayout ? req::kLinksByAnyLid : req::kBaseLids;
  ExpectTable({by_any, "the next LID finds them"}, sa.GetTable(by(port.lid() + 1)), own);
  ExpectTable({by_any, "the last LID finds them"}, sa.GetTable(by(port.lid() + 3)), own);
  if (subnet.truth().PortWithLid(Lid(port.lid() + 4)) != nullptr) return;
  ExpectNothingFound({req::kBaseLids, "the LID after it does not"},
                     sa.GetTable(by(port.lid() + 4)));
}

DERIVED_TESTS(sa_lookup) {
  for (const Layout* layout : kSubnetRecords) {
    DeriveTest("sa_lookup", TopicOf(*layout), Verifies(req::kSaComponentMask), kOwnSubnet,
               [layout](Scenario& test) { ExpectFoundByIndex(test, *layout); });
    DeriveTest("sa_edges", TopicOf(*layout), Verifies(req::kSaComponentMask), kOwnSubnet,
               [layout](Scenario& test) { ExpectEdgesHandled(test, *layout); });
  }
  for (const Layout* layout :
       {&node_record::kLayout, &port_record::kLayout, &link_record::kLayout, &pkey_record::kLayout,
        &sl_to_vl_record::kLayout, &vl_arbitration_record::kLayout, &guid_record::kLayout}) {
    DeriveTest("sa_lmc", TopicOf(*layout),
               layout == &link_record::kLayout ? Verifies(req::kBaseLids, req::kLinksByAnyLid)
                                               : Verifies(req::kBaseLids),
               kOwnSubnet, [layout](Scenario& test) {
                 ExpectAliasesFind(test, *layout, IdentityOf(*layout)[0]);
               });
  }
}

CONFORMANCE_TEST(sa_lmc, link_to, Verifies(req::kBaseLids, req::kLinksByAnyLid), kOwnSubnet) {
  ExpectAliasesFind(test, link_record::kLayout, link_record::kToLid);
}

// A switch has one LID whatever the LMC, so it need not be aligned.
CONFORMANCE_TEST(sa_lmc, unaligned_switch, Verifies(req::kSaComponentMask), kOwnSubnet) {
  fabric::Topology topology = TwoSwitches(2);
  PlanOf(topology, "switch1").lid = Lid(0x0101);
  Subnet& subnet =
      test.Start({.topology = topology, .settings = SmSettings().With(setting::kLmc, 2)});
  RequireRecords(test.host(0), link_record::kLayout);
  const SaClient sa = test.host(0).sa();
  for (const Layout* layout :
       {&node_record::kLayout, &port_record::kLayout, &link_record::kLayout}) {
    const Record query = Record(*layout).Set(IdentityOf(*layout)[0], subnet.port("switch1").lid());
    ExpectTable(fmt::format("its LID finds its {}s", layout->name), sa.GetTable(query),
                Matching(TableOf(sa, Record(*layout)), query));
  }
}

// The two ports of a host lead to different switches.
CONFORMANCE_TEST(sa_lookup, link_by_both_ends, Verifies(req::kSaComponentMask), kOwnSubnet) {
  Subnet& subnet = StartFor(test, link_record::kLayout);
  const SaClient sa = test.host(0).sa();
  const Records table = TableOf(sa, Record(link_record::kLayout));
  const std::vector<const Port*> ends{&DualPort(subnet, 1), &DualPort(subnet, 2),
                                      &subnet.port("switch0"), &subnet.port("switch1")};
  const auto expect = [&](const char* check, const Record& query) {
    return ExpectTable(check, sa.GetTable(query), Matching(table, query));
  };
  for (const Port* to : ends) {
    const Record query = Record(link_record::kLayout).Set(link_record::kToLid, to->lid());
    for (const Port* from : ends) {
      if (!expect("two LIDs find the links between",
                  query.With(link_record::kFromLid, from->lid()))) {
        return;
      }
    }
    for (const unsigned port : {0, 1, 2, 17, 21, 255}) {
      if (!expect("ToLID and ToPort find their link", query.With(link_record::kToPort, port)))
        return;
    }
  }
}

// These index the switch's ports, and a loop that counts in 8 bits never gets past 255.
CONFORMANCE_TEST(sa_edges, ports_of_sl_to_vl, Verifies(req::kSaComponentMask), kOwnSubnet) {
  const Port& a_switch = test.subnet().port("switch0");
  const Record of_switch =
      Record(sl_to_vl_record::kLayout).Set(sl_to_vl_record::kLid, a_switch.lid());
  std::string found;
  for (unsigned port = a_switch.node().port_count() + 1; port <= 0xFF; ++port) {
    for (const Field& field : {sl_to_vl_record::kOutputPort, sl_to_vl_record::kInputPort}) {
      const Reply reply = test.host(0).sa().GetTable(of_switch.With(field, port));
      if (!Expect("each is answered", reply.answered())) return;
      if (!reply.records().empty()) found = ToString(reply.records().front());
    }
  }
  Expect("a port that the switch lacks finds nothing", found.empty(), found);
}

}  // namespace
}  // namespace ibconform::suites
