#include "conformance/suites/sa/truth.h"

#include <algorithm>
#include <map>

#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/support/knowledge.h"

namespace ibconform::suites {
namespace {

using Facts = std::vector<Fact>;

// An SA need not know of an SM that is not its master.
void AddSm(Subnet& subnet, const Port& port, Facts& facts) {
  if (!port.Can(capability::kIsSm)) return;
  const Record info =
      Given(
          {req::kSmInfoIsTrue, "the SM gives its SMInfo"},
          subnet.host(0).smp(port.lid()).WithMKey(port.Get(port_info::kMKey)).Get(sm_info::kLayout))
          .record();
  facts.push_back(
      {Record(sm_record::kLayout).Set(sm_record::kLid, port.lid()).Set(sm_record::kInfo, info),
       &port == &subnet.sm_port(),
       {Inside(sm_record::kInfo, sm_info::kSmKey), Inside(sm_record::kInfo, sm_info::kActCount)}});
}

// Counters and groups may move between sweeps, and partitions may hide ports from the tester.
void AllowForWhatIsUnknown(Subnet& subnet, Facts& facts) {
  RequireWholeTruth(subnet);
  const Knowledge knowledge = subnet.knowledge();
  const bool sees_all = knowledge.partitions_are_known || SeesAllPorts(subnet.host(0));
  for (Fact& fact : facts) {
    fact.required = fact.required && sees_all;
    if (knowledge.stays_true) continue;
    if (&fact.record.layout() == &switch_record::kLayout)
      fact.unknown.push_back(Inside(switch_record::kInfo, switch_info::kMulticastFdbTop));
    if (&fact.record.layout() != &port_record::kLayout) continue;
    for (const Field& field : {port_info::kMKey, port_info::kDiagCode, port_info::kMKeyViolations,
                               port_info::kPKeyViolations, port_info::kQKeyViolations})
      fact.unknown.push_back(Inside(port_record::kInfo, field));
  }
}

}  // namespace

std::string TopicOf(const Layout& layout) {
  static const std::map<const Layout*, const char*> kTopics{
      {&node_record::kLayout, "node"},
      {&port_record::kLayout, "port"},
      {&switch_record::kLayout, "switch"},
      {&link_record::kLayout, "link"},
      {&lft_record::kLayout, "lft"},
      {&mft_record::kLayout, "mft"},
      {&pkey_record::kLayout, "pkey"},
      {&sl_to_vl_record::kLayout, "sl_to_vl"},
      {&vl_arbitration_record::kLayout, "vl_arbitration"},
      {&guid_record::kLayout, "guid"},
      {&sm_record::kLayout, "sm"},
      {&class_port_info::kLayout, "class_port_info"},
      {&inform_info::kLayout, "inform_info"},
      {&inform_record::kLayout, "inform_record"},
      {&service_record::kLayout, "service"},
      {&path_record::kLayout, "path"},
      {&multipath_record::kLayout, "multipath"},
      {&mc_member::kLayout, "member"}};
  return kTopics.at(&layout);
}

Record QueryFor(const Record& record, const std::vector<Field>& fields) {
  Record query(record.layout());
  for (const Field& field : fields) query = query.WithFieldOf(record, field);
  return query;
}

std::vector<Fact> FactsOf(Subnet& subnet, const Layout& layout) {
  Facts facts;
  for (const Port* port : subnet.truth().EndPorts()) {
    if (&layout == &sm_record::kLayout) {
      AddSm(subnet, *port, facts);
    } else {
      model::AddFacts(layout, *port, facts);
    }
  }
  AllowForWhatIsUnknown(subnet, facts);
  return facts;
}

}  // namespace ibconform::suites
