#include "conformance/suites/sa/paths.h"

#include <algorithm>

#include "conformance/spec/requirements/paths.h"
#include "conformance/suites/sa/selectors.h"
#include "conformance/suites/support/features.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kMostHops = 64;

// MultiPath is optional, but ClassPortInfo can be read only once the test has started its subnet.
Reply AskByMultiPathIfAny(const SaClient& sa, const Record& path_query) {
  Reply reply = AskByMultiPath(sa, path_query);
  if (!reply.ok()) Require(sa.host(), sa_feature::kMultiPath);
  return reply;
}

bool Holds(const Port& port, PKey key) {
  for (unsigned index = 0; index < port.pkey_capacity(); ++index) {
    if (IsValid(key) && Limited(port.pkey(index)) == Limited(key)) return true;
  }
  return false;
}

bool ExpectCarried(const Record& path, const Port& from, const Port& to, bool lowered) {
  const std::string detail = ToString(path);
  const auto expect = [&](const Requirement& rule, const char* name, bool holds) {
    return Expect({rule, name}, holds, detail);
  };
  const auto there = BottleneckOf(from, path.Get<Lid>(path_record::kDlid));
  if (!expect(req::kPathHolds, "packets to its DLID arrive", there.has_value())) return false;
  const Bottleneck back = BottleneckOf(to, path.Get<Lid>(path_record::kSlid)).value_or(*there);

  const auto mtu = path.Get<Mtu>(path_record::kMtu);
  const unsigned megabits = MegabitsOfRateCode(path.Get(path_record::kRate));
  bool held =
      expect(req::kPathHolds, "its route carries its MTU", mtu >= Mtu::k256 && mtu <= there->mtu);
  held &= expect(req::kPathHolds, "its route carries its rate",
                 megabits > 0 && !SurelySlower(there->megabits, megabits));
  // A switch's port 0 has limits of its own, which are no link's.
  if (lowered || &from == &to || from.node().is_switch() || to.node().is_switch()) return held;
  held &= expect(req::kPathIsBest, "it has the largest MTU", mtu >= std::min(there->mtu, back.mtu));
  held &= expect(req::kPathIsBest, "it has the highest rate",
                 !SurelySlower(megabits, std::min(there->megabits, back.megabits)));
  held &= expect(req::kPathIsBest, "its packets have time", path.Get(path_record::kLifeTime) > 0);
  return held;
}

bool ExpectPathHolds(Subnet& subnet, const Record& path, bool lowered) {
  const auto expect = [&](const char* name, bool holds) {
    return Expect({req::kPathHolds, name}, holds, holds ? "" : ToString(path));
  };
  const Port* from = subnet.truth().PortWithLid(path.Get<Lid>(path_record::kSlid));
  const Port* to = subnet.truth().PortWithLid(path.Get<Lid>(path_record::kDlid));
  if (!expect("its LIDs belong to its GIDs",
              from && from->gid() == path.GetGid(path_record::kSgid) && to &&
                  to->gid() == path.GetGid(path_record::kDgid))) {
    return false;
  }
  const auto key = path.Get<PKey>(path_record::kPKey);
  const auto exact = [&](const Field& field) {
    return path.Get<Selector>(field) == Selector::kExactly;
  };
  bool held = expect("both ends hold its P_Key", Holds(*from, key) && Holds(*to, key));
  held &= expect("its selectors say exactly", exact(path_record::kMtuSelector) &&
                                                  exact(path_record::kRateSelector) &&
                                                  exact(path_record::kLifeTimeSelector));
  held &= expect("it is not for raw packets", path.IsZero(path_record::kRawTraffic));
  // A larger hop limit makes clients send a GRH.
  held &= expect("it stays in the subnet", path.Get(path_record::kHopLimit) <= 1);
  return ExpectCarried(path, *from, *to, lowered) && held;
}

}  // namespace

Record PathQuery(const Port& from, const Port& to) {
  return Record(path_record::kLayout)
      .Set(path_record::kSgid, from.gid())
      .Set(path_record::kDgid, to.gid())
      .Set(path_record::kNumbPath, 1);
}

Reply AskByPathRecord(const SaClient& sa, const Record& path_query) {
  return sa.GetTable(path_query);
}

Reply AskByMultiPath(const SaClient& sa, const Record& path_query) {
  return sa.GetMulti(MultiPathOf(path_query, 1, 1), {path_query.GetGid(path_record::kSgid),
                                                     path_query.GetGid(path_record::kDgid)});
}

Record MultiPathOf(const Record& path_query, size_t sources, size_t destinations) {
  Record multipath(multipath_record::kLayout);
  for (const Field& field : path_record::kFields) {
    const auto* twin = std::ranges::find(multipath_record::kFields, field.name, &Field::name);
    if (field.reserved() || twin == multipath_record::kFields.end()) continue;
    multipath.Set(*twin, path_query.Get(field));
    if ((path_query.components() & field.component) == 0) multipath = multipath.Unmasked(*twin);
  }
  return multipath.Set(multipath_record::kSgidCount, sources)
      .Set(multipath_record::kDgidCount, destinations);
}

void RegisterPathTests(std::string_view name, const Verifies& verifies, const Needs& needs,
                       std::function<void(Scenario&, PathAsker)> body) {
  DeriveTest("sa_path", name, verifies, needs,
             [body](Scenario& test) { body(test, AskByPathRecord); });
  DeriveTest("sa_multipath", name, verifies, needs,
             [body = std::move(body)](Scenario& test) { body(test, AskByMultiPathIfAny); });
}

std::optional<Bottleneck> BottleneckOf(const Port& from, Lid to) {
  Bottleneck least{Mtu::k4096, ~0U};
  const Port* at = &from;
  for (unsigned hop = 0; hop < kMostHops; ++hop) {
    if (at->end_port().Owns(to)) return least;
    if (at->node().is_switch()) {
      const std::optional<uint8_t> exit = at->node().RouteOf(to);
      if (!exit || *exit > at->node().port_count()) return std::nullopt;
      at = &at->node().port(*exit);
    } else if (hop > 0) {
      return std::nullopt;
    }
    if (at->peer() == nullptr) return std::nullopt;
    least.mtu = std::min(least.mtu, at->info().Get<Mtu>(port_info::kNeighborMtu));
    least.megabits = std::min(least.megabits, MegabitsOf(at->rate()));
    at = at->peer();
  }
  return std::nullopt;
}

bool ExpectPathsHold(Subnet& subnet, const Records& paths, bool lowered) {
  return std::ranges::all_of(
      paths, [&](const Record& path) { return ExpectPathHolds(subnet, path, lowered); });
}

}  // namespace ibconform::suites
