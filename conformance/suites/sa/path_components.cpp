// What a path query can ask for besides its ends.
#include <fmt/format.h>

#include "conformance/harness/conformance.h"
#include "conformance/model/selectors.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Record FirstPath(const SaClient& sa, PathAsker ask, const Record& query) {
  const Records paths = ask(sa, query).records();
  Given({req::kPathEnds, "there is a path"}, !paths.empty());
  return paths[0];
}

// Whether a route that carries `natural` could meet the demand with less.
bool MetByLess(const model::Constraint& constraint, const Record& natural) {
  const model::Quantity& quantity = constraint.quantity;
  if (quantity.name == model::kPathLifetime.name) return false;
  if (constraint.selector == Selector::kLessThan)
    return constraint.MetBy(quantity.DefinedCodes().front());
  return constraint.selector == Selector::kExactly && !quantity.is_rate() &&
         constraint.code < natural.Get(quantity.value);
}

// The route to "far" has MTU 2048 and 56 Gb/s, and that to "sm" 40 Gb/s. Each has codes on both
// sides.
void ExpectSelectors(const model::Quantity& quantity, const char* to, Scenario& test,
                     PathAsker ask) {
  Subnet& subnet = test.Start(Varied());
  const SaClient sa = test.host(0).sa();
  const Record query = PathQuery(subnet.port("edr0"), subnet.port(to));
  const Record natural = FirstPath(sa, ask, query);
  for (const model::Constraint& constraint : model::ConstraintsOn(quantity)) {
    const Reply reply = ask(sa, constraint.AddedTo(query));
    if (!Expect({req::kSaAlwaysAnswers, "each is answered"}, reply.answered())) return;
    const Records paths = reply.records();
    if (paths.empty()) {
      if (!Expect({req::kSelectors, constraint.Name() + " finds the path"},
                  !constraint.SurelyMetBy(natural.Get(quantity.value))))
        continue;
      Expect({req::kPathCanBeLess, constraint.Name() + " gets a lower value"},
             !MetByLess(constraint, natural));
    } else {
      Expect({req::kSelectors, constraint.Name() + " is met"}, constraint.MetBy(paths[0]),
             ToString(paths[0]));
      ExpectPathsHold(subnet, paths, constraint.selector != Selector::kBest);
    }
  }
}

void ExpectUndefinedRefused(const model::Quantity& quantity, Scenario& test, PathAsker ask) {
  const Record query = PathQuery(test.host(0).port(), test.host(1).port());
  for (const uint64_t code : quantity.UndefinedCodes()) {
    for (const Selector selector :
         {Selector::kGreaterThan, Selector::kLessThan, Selector::kExactly}) {
      const Reply reply =
          ask(test.host(0).sa(), model::Constraint{quantity, selector, code}.AddedTo(query));
      if (!ExpectStatus(fmt::format("code {} is refused", code), reply,
                        {Status::kRequestInvalid, Status::kInvalidField})) {
        break;
      }
    }
  }
}

// The SA may have no path with another value, but one that it gives has the value asked for.
void ExpectComponentHonoured(const Field& field, Scenario& test, PathAsker ask) {
  const SaClient sa = test.host(0).sa();
  const Record query = PathQuery(test.host(0).port(), test.host(1).port());
  const Record natural = FirstPath(sa, ask, query);
  ExpectTable("the path's own value finds it", ask(sa, query.WithFieldOf(natural, field)),
              {natural});
  for (const unsigned bit : {0U, field.width - 1}) {
    const Record other = query.WithFieldOf(natural, field).WithBitFlipped(field, bit);
    const Reply reply = ask(sa, other);
    if (!Expect("another value is answered", reply.answered())) return;
    for (const Record& path : reply.records()) {
      if (!ExpectFields("a path has the value asked for", path, other, {field})) return;
    }
  }
}

DERIVED_TESTS(sa_path_components) {
  const auto selectors = [](const char* name, const model::Quantity& quantity, const char* to) {
    RegisterPathTests(
        name, Verifies(req::kSelectors, req::kPathCanBeLess, req::kPathHolds, req::kPathIsBest),
        kOwnSubnet, std::bind_front(ExpectSelectors, quantity, to));
  };
  selectors("mtu_selectors", model::kPathMtu, "far");
  selectors("rate_selectors", model::kPathRate, "sm");
  selectors("extended_rate_selectors", model::kPathRate, "far");
  selectors("lifetime_selectors", model::kPathLifetime, "far");
  for (const model::Quantity& quantity : {model::kPathMtu, model::kPathRate}) {
    RegisterPathTests(fmt::format("undefined_{}", quantity.name),
                      Verifies(req::kUndefinedCodesRefused), Needs(Role::kSa),
                      std::bind_front(ExpectUndefinedRefused, quantity));
  }
  for (const Field& field : {path_record::kSl, path_record::kTrafficClass, path_record::kFlowLabel,
                             path_record::kHopLimit, path_record::kRawTraffic}) {
    RegisterPathTests(fmt::format("by_{}", field.name), Verifies(req::kSaComponentMask),
                      Needs(Role::kSa), std::bind_front(ExpectComponentHonoured, field));
  }
}

PATH_TEST(unmasked_fields_ignored, Verifies(req::kSaReservedIgnored), Needs(Role::kSa)) {
  const SaClient sa = test.host(0).sa();
  const Record query = PathQuery(test.host(0).port(), test.host(1).port());
  const Record natural = FirstPath(sa, ask, query);
  for (const Field& field : path_record::kFields) {
    if ((query.components() & field.component) != 0) continue;
    ExpectTable(fmt::format("{} changes nothing", field.name), ask(sa, query.WithOnes(field)),
                {natural});
  }
}

// Without a policy that knows the service, it gets the path that any other would.
PATH_TEST(service_id, Verifies(req::kWholeServiceId), Needs(Role::kSa)) {
  const SaClient sa = test.host(0).sa();
  const Record query = PathQuery(test.host(0).port(), test.host(1).port())
                           .With(path_record::kServiceIdHigh, 0x10)
                           .With(path_record::kServiceIdLow, 0x1BC0);
  Expect("both halves find a path", !ask(sa, query).records().empty());
  ExpectStatus("the high byte alone is too little",
               ask(sa, query.Unmasked(path_record::kServiceIdLow)),
               Status::kInsufficientComponents);
  ExpectStatus("the low bytes alone are too little",
               ask(sa, query.Unmasked(path_record::kServiceIdHigh)),
               Status::kInsufficientComponents);
}

}  // namespace
}  // namespace ibconform::suites
