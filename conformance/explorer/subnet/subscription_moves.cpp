// Clients subscribe to traps, and cancel.
#include <fmt/format.h>

#include "conformance/explorer/subnet/requests.h"
#include "conformance/model/partitions.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites::histories {
namespace {

constexpr std::array<uint16_t, 10> kTrapNumbers{0xFFFF, 65,  64,  66,     67,
                                                145,    128, 144, 0xFFFF, 0xFFFF};
enum class Origin : uint8_t { kAnywhere, kGid, kLids, kOneLid };
constexpr std::array kOrigins{Origin::kAnywhere, Origin::kAnywhere, Origin::kAnywhere,
                              Origin::kGid,      Origin::kLids,     Origin::kOneLid};

// Whether a LID has changed hands since a subscription came from it. An SA may know by either.
bool IsStranded(const Registry& registry, const Port& port) {
  return std::ranges::any_of(registry.subscriptions.entries(), [&](const auto& entry) {
    return (entry.second.port == &port) != (entry.second.lid == port.lid());
  });
}

// Nothing if the port that it is to name is not one that the host can know of.
std::optional<Record> FilterFor(Scene& scene, const Arguments& arguments) {
  const uint16_t trap = kTrapNumbers.at(arguments.at("trap"));
  Record filter = Narrowed(SubscriptionToAll(), inform_info::kTrapNumber, trap);
  if (trap == 0xFFFF && scene.site()["m_key"] && scene.Excuses(excuse::kWildcardGetsSecrets))
    return std::nullopt;
  const Origin origin = kOrigins.at(arguments.at("from"));
  if (origin == Origin::kAnywhere) return filter;
  const Port& own = scene.port(arguments.at("host"));
  const Port& other = scene.port(arguments.at("other_host"));
  const bool is_of_sm = trap == 0xFFFF || trap < 128;
  if (scene.MasterOf(other) != scene.MasterOf(own) || !model::SharePartition(own, other) ||
      (is_of_sm && scene.Excuses(excuse::kSubjectFilter)) ||
      (origin == Origin::kOneLid && scene.Excuses(excuse::kRangeEndZero)))
    return std::nullopt;
  if (origin == Origin::kGid)
    return FromGid(scene.Excuses(excuse::kGidOrNone) ? FromLids(filter, 0, 0) : filter,
                   other.gid());
  return FromLids(filter, other.lid(),
                  origin == Origin::kOneLid ? 0 : other.lid() + model::LidCount(other) - 1);
}

std::string NameOfFilter(const Record& filter) {
  const uint64_t trap = filter.Get(inform_info::kTrapNumber);
  std::string traps = trap == 0xFFFF ? "all traps" : fmt::format("trap {}", trap);
  if (!filter.IsZero(inform_info::kGid))
    return fmt::format("{} of {}", traps, ToString(filter.GetGid(inform_info::kGid)));
  if (filter.Get(inform_info::kLidRangeBegin) == kPermissiveLid) return traps;
  return fmt::format("{} of LIDs {:#x} to {:#x}", traps, filter.Get(inform_info::kLidRangeBegin),
                     filter.Get(inform_info::kLidRangeEnd));
}

auto NotingSubscription(const Port& port, const Record& filter) {
  return [&port, filter](Registry& registry, const Record& /*answer*/) {
    registry.NoteSubscription(port, filter);
    return std::nullopt;
  };
}

Planned Subscribe(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  Registry* registry = RegistryOf(scene, host);
  const std::optional<Record> filter = registry && !IsStranded(*registry, scene.port(host))
                                           ? FilterFor(scene, arguments)
                                           : std::nullopt;
  if (!filter) return std::nullopt;
  return Sending(
      scene, *registry, "subscribes to " + NameOfFilter(*filter),
      {host, Method::kSet, *filter, "a subscription", req::kSubscriptionConfirmed, Due::kAcceptance,
       &Registry::subscriptions, NotingSubscription(scene.port(host), *filter)});
}

// An SA may refuse to look at a filter that names a port which has gone.
Planned Unsubscribe(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  Registry* registry = RegistryOf(scene, host);
  const std::optional<Record> filter = registry && !IsStranded(*registry, scene.port(host))
                                           ? FilterFor(scene, arguments)
                                           : std::nullopt;
  if (!filter) return std::nullopt;
  const Registration* entry =
      registry->subscriptions.Find(model::SubscriptionOf(scene.port(host).gid(), *filter));
  if (!entry) return std::nullopt;
  const Record cancellation = Cancelling(*filter);
  return Sending(scene, *registry, "cancels its subscription to " + NameOfFilter(*filter),
                 {host, Method::kSet, cancellation, "a cancellation", req::kCancelEndsReports,
                  DueForRemoval(entry, registry->subscriptions), &Registry::subscriptions,
                  NotingSubscription(scene.port(host), cancellation)});
}

}  // namespace

Moves SubscriptionMoves() {
  const explorer::Parameter host{"host", kClients};
  const std::vector<explorer::Parameter> subscription{
      host, {"trap", kTrapNumbers.size()}, {"from", kOrigins.size()}, {"other_host", kClients}};
  return {{{"subscribe", 10, subscription}, Subscribe},
          {{"unsubscribe", 6, subscription}, Unsubscribe}};
}

}  // namespace ibconform::suites::histories
