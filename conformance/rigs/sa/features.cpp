#include "conformance/rigs/sa/features.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "conformance/spec/requirements/sa_queries.h"

namespace ibconform::suites {

bool Advertises(Host& host, const SaFeature& feature) {
  const Reply info = Given({req::kSaClassPortInfo, "the SA gives its ClassPortInfo"},
                           host.sa().Get(Record(class_port_info::kLayout)));
  return (info.record().Get(feature.mask) & Mask(feature.bit)) != 0;
}

void Require(Host& host, const SaFeature& feature) {
  if (Advertises(host, feature)) return;
  NotApplicable(fmt::format("the SA does not advertise {}", feature.name));
}

void RequireRecords(Host& host, const Layout& layout) {
  if (&layout == &mc_member::kLayout) Require(host, sa_feature::kMulticast);
  if (&layout == &multipath_record::kLayout) Require(host, sa_feature::kMultiPath);

  if (std::ranges::count(kOptionalRecords, &layout) == 0) return;
  if (Advertises(host, sa_feature::kOptionalRecords)) return;
  if (host.sa().GetTable(Record(layout)).ok()) return;
  NotApplicable(fmt::format("the SA does not have the optional {}", layout.name));
}

}  // namespace ibconform::suites
