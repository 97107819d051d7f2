// Clients ask the SA, untrusted. While the subnet is not calm, any answer will do.
#include <fmt/format.h>

#include "conformance/explorer/subnet/auditor.h"
#include "conformance/explorer/subnet/moves.h"
#include "conformance/model/partitions.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites::histories {
namespace {

enum class Naming : uint8_t { kGid, kLid, kMultiPath, kAlias };
constexpr std::array kNamings{"by GID", "by LID", "by MultiPath", "by its alias"};

Reply AskForPath(Host& host, Naming naming, const Gid& gid, Lid lid) {
  if (naming == Naming::kMultiPath) {
    return host.sa().GetMulti(Record(multipath_record::kLayout)
                                  .Set(multipath_record::kNumbPath, 2)
                                  .Set(multipath_record::kSgidCount, 1)
                                  .Set(multipath_record::kDgidCount, 1),
                              {host.gid(), gid});
  }
  Record query(path_record::kLayout);
  query.Set(path_record::kSgid, host.gid()).Set(path_record::kNumbPath, 4);
  return host.sa().GetTable(naming == Naming::kLid ? query.Set(path_record::kDlid, lid)
                                                   : query.Set(path_record::kDgid, gid));
}

void JudgePaths(Scene& scene, const Manager& master, const Port& from, const Port& to,
                const Reply& reply) {
  if (scene.MasterOf(to) != &master) {
    ExpectNothingFound({req::kPathEnds, "a port that has left has no path"}, reply);
  } else if (!model::SharePartition(from, to)) {
    ExpectNothingFound({req::kPathsStayInPartition, "no path leads out of a partition"}, reply);
  } else if (Expect({req::kPathHolds, "a path that is asked for is given"},
                    reply.ok() && !reply.records().empty(), reply.Describe())) {
    Flaws flaws;
    for (const Record& path : reply.records()) {
      AuditPath(scene.fabric(), master.registry, path, flaws);
      Expect({req::kPathEnds, "a path leads to the port that is asked for"},
             to.Owns(path.Get<Lid>(path_record::kDlid)), to.Name());
    }
    scene.Report(flaws);
  }
}

// The LID of a port that has left may be another's by now.
Planned AskPath(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  const unsigned other = arguments.at("other_host");
  const auto naming = static_cast<Naming>(arguments.at("naming"));
  const Port& to = scene.port(other);
  const Manager* master = scene.MasterOf(scene.port(host));
  if (!master || host == other || (naming == Naming::kMultiPath && !scene.features().multipath) ||
      (naming == Naming::kLid && scene.MasterOf(to) != master))
    return std::nullopt;
  Gid gid{scene.port(host).gid().prefix, to.guid()};
  if (naming == Naming::kAlias) {
    const auto& aliases = master->registry.aliases.entries();
    const auto alias =
        std::ranges::find_if(aliases, [&](const auto& entry) { return entry.second.port == &to; });
    if (alias == aliases.end()) return std::nullopt;
    gid.guid = alias->second.record.Get<Guid>(model::alias_entry::kGuid);
  }
  return {{fmt::format("{} asks for a path to {} {}", NameOfHost(host), NameOfHost(other),
                       kNamings.at(arguments.at("naming"))),
           [=, &scene, &to] {
             ClaimLids(ManagedSubnet(*master->port));
             const Lid last(to.lid() + model::LidCount(to) - 1);
             const Reply reply = AskForPath(scene.client(host), naming, gid, last);
             if (scene.IsCalm()) JudgePaths(scene, *master, scene.port(host), to, reply);
             scene.Conclude(Reach::kRegistrations);
           }}};
}

void JudgeNodes(const Manager& master, const Port& asker, const Records& table) {
  std::multiset<uint64_t> listed;
  for (const Record& record : table)
    listed.insert(record.Part(node_record::kInfo).Get(node_info::kPortGuid));
  for (const Port* port : ManagedSubnet(*master.port).end_ports) {
    Expect({req::kRecordsStayInPartition, "a host is shown just the ports of its partitions"},
           port == &asker || listed.count(port->guid()) == model::SharePartition(asker, *port),
           port->Name());
  }
}

void JudgeGroups(const Manager& master, const Port& asker, const Records& table) {
  for (const model::Group& group : master.registry.groups()) {
    const auto is_it = [&](const Record& one) {
      return one.GetGid(mc_member::kMgid) == group.mgid;
    };
    const bool is_due = master.registry.Exists(group) && model::HoldsPKey(asker, group.pkey);
    Expect({req::kGroupsListed, "a host is shown each group of its partitions once"},
           std::ranges::count_if(table, is_it) == is_due, ToString(group.mgid));
  }
}

Planned AskTable(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  const bool of_groups = arguments.at("table") == 1;
  const Manager* master = scene.MasterOf(scene.port(host));
  if (!master || (of_groups && !scene.features().multicast)) return std::nullopt;
  const Layout& layout = of_groups ? mc_member::kLayout : node_record::kLayout;
  return {{fmt::format("{} asks for all {}s", NameOfHost(host), layout.name), [=, &scene, &layout] {
             ClaimLids(ManagedSubnet(*master->port));
             const Reply reply = scene.client(host).sa().GetTable(Record(layout));
             if (scene.IsCalm() &&
                 ExpectOk({req::kRecordsAreTrue, "a host is given a table"}, reply))
               (of_groups ? JudgeGroups : JudgeNodes)(*master, scene.port(host), reply.records());
             scene.Conclude(Reach::kRegistrations);
           }}};
}

}  // namespace

Moves QueryMoves() {
  const explorer::Parameter host{"host", kClients};
  return {{{"path", 6, {host, {"other_host", kClients}, {"naming", kNamings.size()}}}, AskPath},
          {{"table", 3, {host, {"table", 2}}}, AskTable}};
}

}  // namespace ibconform::suites::histories
