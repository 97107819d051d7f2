#include "conformance/suites/sa/services.h"

#include <algorithm>

#include "conformance/spec/requirements/services.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {

Record Service(const Gid& gid, uint8_t number) {
  Record service(service_record::kLayout);
  std::ranges::generate(service.mutable_bytes(),
                        [next = static_cast<uint8_t>(number * 16)]() mutable { return ++next; });
  for (const Field& field : Components(service_record::kLayout)) {
    service = service.WithComponents(service.components() | field.component);
  }
  return service.Set(service_record::kGid, gid)
      .Set(service_record::kPKey, kDefaultPKey)
      .Set(service_record::kLease, kEndlessLease)
      .SetText(service_record::kName, "ibconform service " + std::to_string(number))
      .Set(service_record::kReserved1, 0)
      .Unmasked(service_record::kReserved1);
}

Record Register(Host& host, const Record& service) {
  Given({req::kServicesKept, "the service is registered"}, host.sa().Set(service));
  return service;
}

}  // namespace ibconform::suites
