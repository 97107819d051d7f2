// Requests with values just past those that are defined, where a table of the SA's is likely to
// end.
#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/paths.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sa_undefined, each_bit_of_the_component_mask, Verifies(req::kSaAlwaysAnswers),
                 Needs(Role::kSa)) {
  const Record own = Record(node_record::kLayout).Set(node_record::kLid, test.host(0).lid());
  for (unsigned bit = 0; bit < 64; ++bit) {
    const Record query = own.WithComponents(own.components() | Mask(bit));
    if (!Expect("the query is answered", test.host(0).sa().Get(query).answered(),
                "with bit " + std::to_string(bit)))
      return;
  }
}

CONFORMANCE_TEST(sa_undefined, each_rate_code, Verifies(req::kSaAlwaysAnswers), Needs(Role::kSa)) {
  const Record path = PathQuery(test.host(0).port(), test.host(1).port())
                          .Set(path_record::kRateSelector, Selector::kExactly);
  for (unsigned code = 0; code < 64; ++code) {
    if (!Expect("the query is answered",
                test.host(0).sa().Get(path.With(path_record::kRate, code)).answered(),
                "with code " + std::to_string(code)))
      return;
  }
}

// An RMPP transfer can end anywhere. What the SA makes of this one is its own affair.
CONFORMANCE_TEST(sa_undefined, request_that_ends_before_its_record, Verifies(req::kStaysAlive),
                 Needs(Role::kSa, Ability::kFabricControl)) {
  Host& host = test.host(0);
  const Record whole =
      MultiPathOf(PathQuery(host.port(), test.host(1).port()), /*sources=*/1, /*destinations=*/1);
  const Record request = host.sa().Request(Method::kGetMulti, whole).Set(rmpp::kActive, 1);
  host.Send(host.sa().address(), request.bytes().first(sa::kData.bit / 8 + 8));
  test.subnet().Watch(kQuietTime);
  Expect("the SA answers the next request", test.subnet().SaAnswers(host));
}

}  // namespace
}  // namespace ibconform::suites
