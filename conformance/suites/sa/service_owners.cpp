// Who may end a service.
#include "conformance/spec/requirements/services.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/sa/truth.h"

namespace ibconform::suites {
namespace {

// As a tool does that clears away what a dead host has left.
CONFORMANCE_TEST(sa_service, without_a_key_is_deleted_by_another_port, Verifies(req::kServicesKept),
                 Needs(Role::kSa)) {
  Host& owner = test.host(0);
  const Record service = Register(owner, Service(owner.gid()).With(service_record::kKey, Gid{}));
  ExpectOk("a trusted request deletes it",
           test.host(1).trusted_sa().Delete(QueryFor(
               service, {service_record::kId, service_record::kGid, service_record::kPKey})));
}

}  // namespace
}  // namespace ibconform::suites
