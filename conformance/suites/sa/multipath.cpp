// What only GetMulti can ask. The path tests ask it for single pairs too.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

using Gids = std::vector<Gid>;

Record UpTo(size_t paths) {
  return Record(path_record::kLayout).Set(path_record::kNumbPath, paths);
}

Reply AskBetween(Host& host, const Record& query, Gids sources, const Gids& destinations) {
  Require(host, sa_feature::kMultiPath);
  const Record multipath = MultiPathOf(query, sources.size(), destinations.size());
  sources.insert(sources.end(), destinations.begin(), destinations.end());
  return host.sa().GetMulti(multipath, sources);
}

Gids GidsOfHosts(Scenario& test, size_t first, size_t count) {
  Gids gids;
  for (size_t host = first; host < first + count; ++host) gids.push_back(test.host(host).gid());
  return gids;
}

// The different pairs of ends, if all paths lead from a source to a destination.
size_t PairsIn(const Records& paths, const Gids& sources, const Gids& destinations) {
  std::set<std::pair<Gid, Gid>> pairs;
  for (const Record& path : paths) {
    const Gid from = path.GetGid(path_record::kSgid);
    const Gid to = path.GetGid(path_record::kDgid);
    if (std::ranges::count(sources, from) == 0 || std::ranges::count(destinations, to) == 0)
      return 0;
    pairs.emplace(from, to);
  }
  return pairs.size();
}

CONFORMANCE_TEST(sa_multipath, header, Verifies(req::kMultiPath, req::kSaKeyChecked),
                 Needs(Role::kSa)) {
  Require(test.host(0), sa_feature::kMultiPath);
  const Reply reply = AskByMultiPath(test.host(0).trusted_sa(),
                                     PathQuery(test.host(0).port(), test.host(1).port()));
  if (!ExpectOk({req::kMultiPath, "it succeeds"}, reply)) return;
  ExpectField({req::kMultiPath, "the answer is a GetMultiResp"}, reply.mad(), mad::kMethod,
              Method::kGetMultiResp);
  ExpectField({req::kMultiPath, "it has PathRecord's id"}, reply.mad(), mad::kAttribute,
              path_record::kLayout.attribute);
  ExpectField({req::kMultiPath, "it is a transfer"}, reply.mad(), rmpp::kActive, 1);
  ExpectField({req::kSaKeyChecked, "it has SM_Key 0"}, reply.mad(), sa::kSmKey, 0);
}

CONFORMANCE_TEST(sa_multipath, several_ends,
                 Verifies(req::kMultiPath, req::kPathsAsManyAsAsked, req::kPathHolds,
                          req::kPathIsBest),
                 Needs(Role::kSa, Ability::kFabricControl, Hosts(5))) {
  const Gids sources = GidsOfHosts(test, 0, 2);
  const Gids destinations = GidsOfHosts(test, 2, 3);
  for (const size_t count : {1, 4, 6, 127}) {
    const Records paths = AskBetween(test.host(0), UpTo(count), sources, destinations).records();
    Expect({req::kMultiPath, fmt::format("NumbPath {} is not exceeded", count)},
           paths.size() <= count);
    ExpectEqual({req::kPathsAsManyAsAsked, fmt::format("NumbPath {} is used up", count)},
                paths.size(), std::min<size_t>(count, 6));
    Expect({req::kMultiPath, "each path leads from a source to a destination"},
           paths.empty() || PairsIn(paths, sources, destinations) > 0);
    ExpectEqual({req::kPathsAsManyAsAsked, fmt::format("NumbPath {} gives different pairs", count)},
                PairsIn(paths, sources, destinations), paths.size());
    if (!ExpectPathsHold(test.subnet(), paths)) return;
  }
}

// Eleven GIDs fill one MAD.
CONFORMANCE_TEST(sa_multipath, request_of_two_segments, Verifies(req::kPathsAsManyAsAsked),
                 Needs(Role::kSa, Ability::kFabricControl, Hosts(14))) {
  const Gids sources = GidsOfHosts(test, 0, 1);
  const auto reached = [&](size_t count) {
    const Gids destinations = GidsOfHosts(test, 1, count);
    return PairsIn(AskBetween(test.host(0), UpTo(127), sources, destinations).records(), sources,
                   destinations);
  };
  ExpectEqual("each destination of a full MAD has a path", reached(10), 10);
  ExpectEqual("each destination of a longer request has a path", reached(13), 13);
}

// An SA may have room for fewer.
CONFORMANCE_TEST(sa_multipath, longest_lists, Verifies(req::kSaAlwaysAnswers), Needs(Role::kSa)) {
  const Gids one{test.host(0).gid()};
  const Gids many(255, test.host(1).gid());
  Expect("255 sources are answered", AskBetween(test.host(0), UpTo(1), many, one).answered());
  Expect("255 destinations are answered", AskBetween(test.host(0), UpTo(1), one, many).answered());
}

CONFORMANCE_TEST(sa_multipath, two_independent_paths,
                 Verifies(req::kMultiPathIndependent, req::kPathHolds, req::kPathIsBest),
                 kOwnSubnet) {
  test.Start({.topology = TwoSwitches(4), .settings = SmSettings().With(setting::kLmc, 1)});
  Require(test.host(0), sa_feature::kMultiPath);
  const Record request = MultiPathOf(UpTo(2), 2, 2).Set(multipath_record::kIndependenceSelector, 1);
  for (const auto& order :
       {std::array{0, 1, 2, 3}, std::array{1, 0, 3, 2}, std::array{0, 3, 1, 2}}) {
    Gids gids;
    for (const int host : order) gids.push_back(test.host(host).gid());
    const Records paths = test.host(0).sa().GetMulti(request, gids).records();
    if (!ExpectEqual({req::kMultiPathIndependent, "two paths join sources and destinations"},
                     PairsIn(paths, {gids[0], gids[1]}, {gids[2], gids[3]}), 2)) {
      return;
    }
    Expect({req::kMultiPathIndependent, "they share no end"},
           !paths[0].SameIn(paths[1], path_record::kSgid) &&
               !paths[0].SameIn(paths[1], path_record::kDgid));
    ExpectPathsHold(test.subnet(), paths);
  }
}

// An SA may treat this shape apart, as it serves path migration.
CONFORMANCE_TEST(sa_multipath, two_by_two_with_gaps, Verifies(req::kPathsStayInPartition),
                 kOwnSubnet) {
  test.Start(Partitioned());
  const auto gids = [&](size_t a, size_t b) {
    return Gids{test.host(a).gid(), test.host(b).gid()};
  };
  ExpectNothingFound(
      "strangers have no path",
      AskBetween(test.host(kRed0), UpTo(2), gids(kRed0, kRed1), gids(kBlue0, kBlue1)));
  const Reply partly =
      AskBetween(test.host(kRed0), UpTo(2), gids(kRed0, kLimitedRed0), gids(kRed1, kBlue0));
  Expect("those that have one get it",
         PairsIn(partly.records(), gids(kRed0, kLimitedRed0), {test.host(kRed1).gid()}) > 0);
  ExpectNothingFound(
      "a stranger is told of none",
      AskBetween(test.host(kBlue0), UpTo(2), gids(kRed0, kLimitedRed0), gids(kRed1, kRed0)));
}

CONFORMANCE_TEST(sa_multipath, needs_ends,
                 Verifies(req::kMultiPathNeedsEnds, req::kSaAlwaysAnswers), Needs(Role::kSa)) {
  Require(test.host(0), sa_feature::kMultiPath);
  const SaClient sa = test.host(0).sa();
  const Gids gids = GidsOfHosts(test, 0, 2);
  const Record valid = MultiPathOf(UpTo(1), 1, 1);
  for (const Field& count : {multipath_record::kSgidCount, multipath_record::kDgidCount}) {
    const std::string name(count.name);
    ExpectStatus({req::kMultiPathNeedsEnds, name + " is needed"},
                 sa.GetMulti(valid.Unmasked(count), gids), Status::kInsufficientComponents);
    ExpectRefused({req::kMultiPathNeedsEnds, name + " 0 is refused"},
                  sa.GetMulti(valid.With(count, 0), gids));
    Expect({req::kSaAlwaysAnswers, name + " beyond the GIDs is answered"},
           sa.GetMulti(valid.With(count, 255), gids).answered());
  }
}

}  // namespace
}  // namespace ibconform::suites
