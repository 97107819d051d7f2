// Clients register and delete services.
#include <fmt/format.h>

#include "conformance/explorer/subnet/requests.h"
#include "conformance/model/partitions.h"
#include "conformance/spec/requirements/services.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::histories {
namespace {

constexpr std::array<uint32_t, 4> kLeases{0xFFFFFFFF, 6, 30, 300};
constexpr unsigned kServices = 4;  // The last is in the red partition.

Record NamedService(const Port& port, unsigned number) {
  return Record(service_record::kLayout)
      .Set(service_record::kId, 0x1BC0'0000'0000'0100 + number)
      .Set(service_record::kGid, port.gid())
      .Set(service_record::kPKey, number + 1 == kServices ? kRed : kDefaultPKey);
}

Planned Register(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  Registry* registry = RegistryOf(scene, host);
  if (!registry) return std::nullopt;
  const uint32_t lease = kLeases.at(arguments.at("lease"));
  const unsigned version = arguments.at("version");
  const Record service =
      NamedService(scene.port(host), arguments.at("service"))
          .Set(service_record::kLease, lease)
          .SetText(service_record::kName, "service" + std::string(3 - version, '+'))
          .Set(service_record::kData8[version], 0x5A)
          .Set(service_record::kData64[1], 1 + version);
  const bool is_member =
      model::HoldsPKey(scene.port(host), service.Get<PKey>(service_record::kPKey));
  const auto accepted = [&scene, host, service, asked = scene.subnet().now()](Registry& to,
                                                                              const Record&) {
    to.NoteService(scene.port(host), service, asked, scene.subnet().now());
    return std::nullopt;
  };
  return Sending(
      scene, *registry,
      fmt::format("registers version {} of service {}{}", version, arguments.at("service"),
                  lease == kLeases[0] ? "" : fmt::format(" for {} s", lease)),
      {host, Method::kSet, service, "a service",
       is_member ? req::kServicesKept : req::kServicesStayInPartition,
       is_member ? Due::kAcceptance : Due::kRefusal, &Registry::services, accepted});
}

Planned Unregister(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  Registry* registry = RegistryOf(scene, host);
  if (!registry) return std::nullopt;
  const Record name = NamedService(scene.port(host), arguments.at("service"));
  const Registration* entry = registry->services.Find(name);
  if (!entry || !model::HoldsPKey(scene.port(host), name.Get<PKey>(service_record::kPKey)))
    return std::nullopt;
  const auto accepted = [name](Registry& from, const Record& /*answer*/) {
    from.services.Erase(name);
    return std::nullopt;
  };
  return Sending(scene, *registry, fmt::format("deletes service {}", arguments.at("service")),
                 {host, Method::kDelete, name, "a Delete of a service", req::kServicesKept,
                  DueForRemoval(entry, registry->services), &Registry::services, accepted});
}

}  // namespace

Moves ServiceMoves() {
  const explorer::Parameter host{"host", kClients};
  const explorer::Parameter service{"service", kServices};
  return {{{"register", 8, {host, service, {"lease", kLeases.size()}, {"version", 3}}}, Register},
          {{"unregister", 4, {host, service}}, Unregister}};
}

}  // namespace ibconform::suites::histories
