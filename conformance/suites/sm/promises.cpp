#include "conformance/suites/sm/promises.h"

#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/subnet_setup.h"

namespace ibconform::suites {
namespace {

void AuditAllButSpines(const ManagedSubnet& managed, Flaws& flaws) {
  model::AuditAll(managed, flaws);
  std::erase_if(flaws, [](const model::Flaw& flaw) {
    return flaw.claim.requirement == &req::kSwitchesReachEachOther;
  });
}

}  // namespace

model::SlOfPairs SlsOfPaths(Subnet& subnet) {
  model::SlOfPairs sls;
  const std::vector<const Port*> hosts = HostsIn(ManagedSubnet(subnet.sm_port()));
  for (const Port* from : hosts) {
    const Record query = Record(path_record::kLayout)
                             .Set(path_record::kSgid, from->gid())
                             .Set(path_record::kNumbPath, 1);
    for (const Record& path : subnet.host(0).sa().GetTable(query).records()) {
      const Port* to = subnet.truth().PortWithLid(path.Get<Lid>(path_record::kDlid));
      if (std::ranges::count(hosts, to) > 0) sls[{from, to}] = path.Get<uint8_t>(path_record::kSl);
    }
  }
  if (!ExpectEqual({req::kPathEnds, "each pair of hosts has a path"}, sls.size(),
                   hosts.size() * hosts.size()))
    StopAfterFailure();
  return sls;
}

model::SlOfPairs ExpectPromiseKept(Subnet& subnet, Promise promise, Spines spines) {
  if (spines == Spines::kJoined) {
    ExpectInOrder(subnet);
  } else {
    ExpectEventually(subnet, AuditAllButSpines);
  }
  subnet.AwaitQuiet();
  const model::SlOfPairs sls = SlsOfPaths(subnet);
  ExpectEventually(subnet, [&](const ManagedSubnet& managed, Flaws& flaws) {
    model::AuditLanesOfPaths(sls, flaws);
    if (promise == Promise::kNoCreditLoop) model::AuditCreditLoops(managed, sls, flaws);
  });
  return sls;
}

Verifies EngineRules() {
  return InOrderAnd({&req::kNoCreditLoop, &req::kPathEnds, &req::kPathHasLane});
}

}  // namespace ibconform::suites
