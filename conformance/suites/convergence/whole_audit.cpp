#include "conformance/suites/convergence/whole_audit.h"

#include <fmt/format.h>

#include "conformance/model/paths.h"
#include "conformance/model/sa_tables.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {
namespace {

constexpr Duration kShortestPause = 10ms;
constexpr Duration kLongestPause = 2s;

// What is left in a switch's multicast table above MulticastFDBTop is not in use.
bool IsBeyondTop(const Record& record, const Fabric& truth) {
  if (&record.layout() != &mft_record::kLayout) return false;
  const Record info = truth.PortWithLid(record.Get<Lid>(mft_record::kLid))->node().switch_info();
  const uint64_t top = info.Get(switch_info::kMulticastFdbTop);
  return top != 0 &&
         top < kFirstMulticastLid + record.Get(mft_record::kBlock) * mft::kPortMasks.entries;
}

// SwitchInfoRecord and others are optional.
bool IsLacking(const SaClient& sa, const Reply& table) {
  return table.answered() && !table.ok() && !Advertises(sa.host(), sa_feature::kOptionalRecords);
}

}  // namespace

void AuditTable(const SaClient& sa, const Layout& layout, const ManagedSubnet& managed,
                Flaws& flaws) {
  const Reply table = sa.GetTable(Record(layout));
  if (IsLacking(sa, table)) return;
  const Fabric& truth = sa.host().subnet().truth();
  std::vector<model::Fact> facts;
  for (const Port* port : managed.end_ports) model::AddFacts(layout, *port, facts);
  for (model::Fact& fact : facts) fact.required &= !IsBeyondTop(fact.record, truth);
  for (const auto& [check, example] :
       model::CompareTable(truth, std::move(facts), table.ok() ? table.records() : Records()))
    flaws.push_back({fmt::format("of the {}s, {}", layout.name, check).c_str(), example});
}

void AuditPathsFrom(Host& host, const ManagedSubnet& managed, Flaws& flaws) {
  const Reply table = host.sa().GetTable(Record(path_record::kLayout)
                                             .Set(path_record::kSgid, host.gid())
                                             .Set(path_record::kNumbPath, 1));
  std::set<Gid> reached;
  for (const Record& path : table.ok() ? table.records() : Records()) {
    reached.insert(path.GetGid(path_record::kDgid));
    for (const auto& [claim, holds] : model::JudgePath(host.subnet().truth(), path, false)) {
      if (!holds) flaws.push_back({("of each path, " + claim.name).c_str(), ToString(path)});
    }
  }
  for (const Port* port : managed.end_ports) {
    if (!reached.contains(port->gid())) flaws.push_back({"each port has a path", port->Name()});
  }
}

bool ExpectInTheEnd(const Requirement& rule, Subnet& subnet, const Audit& audit,
                    const Port* master) {
  const Instant start = subnet.now();
  Instant next = start;
  Flaws last;
  const Audit now_and_then = [&](const ManagedSubnet& managed, Flaws& flaws) {
    if (subnet.now() >= next) {
      last.clear();
      audit(managed, last);
      for (model::Flaw& flaw : last) flaw.claim.requirement = &rule;
      next = subnet.now() + std::clamp(subnet.now() - start, kShortestPause, kLongestPause);
    }
    flaws = last;
  };
  return ExpectEventually(subnet, now_and_then, master);
}

bool ExpectConverged(const Requirement& rule, Host& witness, const Port* master) {
  const Audit audit = [&](const ManagedSubnet& managed, Flaws& flaws) {
    model::AuditAll(managed, flaws);
    if (!flaws.empty()) return;
    if (!witness.subnet().SaAnswers(witness)) flaws.push_back({"the SA answers", ""});
    for (const Layout* layout :
         {&node_record::kLayout, &port_record::kLayout, &link_record::kLayout}) {
      if (flaws.empty()) AuditTable(witness.trusted_sa(), *layout, managed, flaws);
    }
  };
  return ExpectInTheEnd(rule, witness.subnet(), audit, master);
}

}  // namespace ibconform::suites
