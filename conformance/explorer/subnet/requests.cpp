#include "conformance/explorer/subnet/requests.h"

#include <fmt/format.h>

#include "conformance/explorer/subnet/auditor.h"

namespace ibconform::suites::histories {
namespace {

bool IsAsDue(const Reply& reply, Due due) {
  return reply.answered() && (due == Due::kEither || reply.ok() == (due == Due::kAcceptance));
}

// Aliases are members, and a member's alias cannot be deleted.
std::vector<model::Ledger*> LedgersOf(const Request& request, Registry& registry) {
  if (request.ledger == &Registry::members || request.ledger == &Registry::aliases)
    return {&registry.members, &registry.aliases};
  return {&(registry.*request.ledger)};
}

// While the subnet is not calm, an SA may rightly refuse a request or miss it. The model follows
// one that goes as it would have, and otherwise learns the outcome from the SA's tables.
void Send(Scene& scene, Registry& registry, const Request& request) {
  Host& client = scene.client(request.host);
  ClaimLids(ManagedSubnet(client.port()));
  const Reply reply = client.sa().Ask(request.method, request.record);
  const std::vector<model::Ledger*> ledgers = LedgersOf(request, registry);
  const bool is_calm = scene.IsCalm();
  if (is_calm && request.due == Due::kAcceptance)
    ExpectOk({request.rule, fmt::format("{} that is valid is accepted", request.noun)}, reply);
  if (is_calm && request.due == Due::kRefusal)
    ExpectRefused({request.rule, fmt::format("{} that is invalid is refused", request.noun)},
                  reply);
  const bool is_certain = is_calm || (registry.IsSureOf(client.port()) &&
                                      std::ranges::all_of(ledgers, &model::Ledger::IsCertain));
  std::optional<std::string> wrong;
  if (is_certain && IsAsDue(reply, request.due) && reply.ok())
    wrong = request.accepted(registry, reply.record());
  if (is_calm && wrong)
    Expect({request.rule, fmt::format("the answer to {} is true", request.noun)}, false, *wrong);
  if (!is_certain || !IsAsDue(reply, request.due) || wrong) {
    for (model::Ledger* ledger : ledgers) ledger->LoseTrack();
  }
  scene.Conclude(Reach::kRegistrations);
}

}  // namespace

Planned Sending(Scene& scene, Registry& registry, const std::string& deed, const Request& request) {
  return {{fmt::format("{} {}{}", NameOfHost(request.host), deed,
                       request.due == Due::kRefusal ? ", which it may not" : ""),
           [&scene, &registry, request] { Send(scene, registry, request); }}};
}

Registry* RegistryOf(Scene& scene, unsigned host) {
  Manager* master = scene.MasterOf(scene.port(host));
  return master ? &master->registry : nullptr;
}

Due DueForRemoval(const Registration* entry, const model::Ledger& ledger) {
  if (ledger.has_lost_track()) return Due::kEither;
  if (!entry) return Due::kRefusal;
  return entry->IsSureAt(Instant::max() - 1s) ? Due::kAcceptance : Due::kEither;
}

}  // namespace ibconform::suites::histories
