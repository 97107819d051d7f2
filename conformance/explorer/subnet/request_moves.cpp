// Clients register things with the SA, and take them back.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/explorer/subnet/auditor.h"
#include "conformance/explorer/subnet/moves.h"
#include "conformance/model/partitions.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/services.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/support/plans.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites::histories {
namespace {

using model::Due;
using model::Registration;
using model::Registry;

struct Request {
  unsigned host;
  Method method;
  Record record;
  const char* noun;  // For the names of checks: "a join".
  const Requirement& rule;
  Due due;
  model::Ledger Registry::* ledger;
  // Notes an acceptance, and returns what is wrong with its answer.
  std::function<std::optional<std::string>(Registry&, const Record& answer)> accepted;
};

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

Planned Sending(Scene& scene, Registry& registry, const std::string& deed, const Request& request) {
  return {{fmt::format("{} {}{}", NameOfHost(request.host), deed,
                       request.due == Due::kRefusal ? ", which it may not" : ""),
           [&scene, &registry, request] { Send(scene, registry, request); }}};
}

Registry* RegistryOf(Scene& scene, unsigned host) {
  Manager* master = scene.MasterOf(scene.port(host));
  return master ? &master->registry : nullptr;
}

// Whether taking back what may not be there is due to succeed.
Due DueForRemoval(const Registration* entry, const model::Ledger& ledger) {
  if (ledger.has_lost_track()) return Due::kEither;
  if (!entry) return Due::kRefusal;
  return entry->IsSureAt(Instant::max() - 1s) ? Due::kAcceptance : Due::kEither;
}

// --- Groups ---

constexpr std::array<uint8_t, 12> kJoinStates{1, 2, 4, 8, 3, 9, 1, 1, 1, 5, 7, 14};
constexpr std::array<unsigned, 3> kAliasIndexes{1, 2, 9};

std::string NameOfJoinState(uint8_t state) {
  constexpr std::array kNames{"FullMember", "NonMember", "SendOnlyNonMember", "SendOnlyFullMember"};
  std::vector<const char*> names;
  for (unsigned bit = 0; bit < kNames.size(); ++bit) {
    if (state >> bit & 1) names.push_back(kNames[bit]);
  }
  return fmt::format("{}", fmt::join(names, " + "));
}

// Who joins or leaves which group.
struct Candidacy {
  Registry& registry;
  const Port& port;
  model::Group group;
  Gid member;
  uint8_t held;
  std::string text;  // "group 0, with alias 1"
};

std::optional<Candidacy> CandidacyIn(Scene& scene, const Arguments& arguments) {
  const Port& port = scene.port(arguments.at("host"));
  Registry* registry = RegistryOf(scene, arguments.at("host"));
  const unsigned number = arguments.at("group");
  if (!registry || number >= registry->groups().size() || registry->members.has_lost_track())
    return std::nullopt;
  const model::Group& group = registry->groups()[number];
  std::string text = group.is_configured ? "the broadcast group" : fmt::format("group {}", number);
  Gid member = port.gid();
  if (const unsigned choice = arguments.at("as"); choice > 0) {
    const Registration* alias = registry->AliasAt(port, kAliasIndexes.at(choice - 1));
    if (!alias || alias->in_doubt) return std::nullopt;
    member.guid = alias->record.Get<Guid>(model::alias_entry::kGuid);
    text += fmt::format(" with its alias {}", kAliasIndexes.at(choice - 1));
  }
  return Candidacy{*registry, port, group, member, registry->JoinStateOf(group.mgid, member), text};
}

Record JoinRequest(const Candidacy& who, uint8_t state) {
  if (who.registry.Exists(who.group)) return Membership(who.group.mgid, who.member, state);
  return Creation(who.group.mgid, who.member, who.group.pkey)
      .Set(mc_member::kJoinState, state)
      .Set(mc_member::kMtuSelector, Selector::kExactly)
      .Set(mc_member::kMtu, who.group.mtu)
      .Set(mc_member::kRateSelector, Selector::kExactly)
      .Set(mc_member::kRate, *RateCodeOf(who.group.megabits));
}

Planned Join(Scene& scene, const Arguments& arguments) {
  const std::optional<Candidacy> who = CandidacyIn(scene, arguments);
  const uint8_t state = kJoinStates.at(arguments.at("state"));
  if (!who || (state & kSendOnlyFullMember && !scene.features().send_only_full))
    return std::nullopt;
  const Due due = who->registry.DueForJoin(who->port, who->group, state);
  const auto accepted = [who, state](Registry& registry, const Record& answer) {
    const Record member = answer.With(mc_member::kMgid, who->group.mgid)
                              .Set(mc_member::kPortGid, who->member)
                              .Set(mc_member::kJoinState, who->held | state)
                              .Set(mc_member::kMtu, who->group.mtu)
                              .Set(mc_member::kRate, *RateCodeOf(who->group.megabits));
    registry.NoteMembership(who->port, member);
    return answer == member ? std::nullopt : std::optional(ToString(answer));
  };
  return Sending(scene, who->registry,
                 fmt::format("joins {} as {}", who->text, NameOfJoinState(state)),
                 {arguments.at("host"), Method::kSet, JoinRequest(*who, state), "a join",
                  due == Due::kRefusal ? req::kJoinMustFit : req::kGroupJoined, due,
                  &Registry::members, accepted});
}

// Whether the member stays in a group that may have no other full member.
bool IsExcusedLeave(const Scene& scene, const Candidacy& who, uint8_t rest) {
  constexpr uint8_t kFull = kFullMember | kSendOnlyFullMember;
  if (who.group.is_configured && rest != 0 && scene.Excuses(excuse::kLeaveOfConfigured))
    return true;
  return rest & kFull && (rest & kFull) != (who.held & kFull) &&
         scene.Excuses(excuse::kPartialLeave);
}

// With an even state it gives up all that it has. Only with the last state does a stranger try.
Planned Leave(Scene& scene, const Arguments& arguments) {
  const std::optional<Candidacy> who = CandidacyIn(scene, arguments);
  const unsigned choice = arguments.at("state");
  if (!who || (who->held == 0 && choice + 1 < kJoinStates.size())) return std::nullopt;
  const uint8_t state = who->held == 0    ? kFullMember
                        : choice % 2 == 0 ? who->held
                                          : kJoinStates[choice / 2];
  // No rule says whether a member that has lost the partition can still leave.
  if (who->held != 0 && !model::HoldsPKey(who->port, who->group.pkey)) return std::nullopt;
  const auto rest = static_cast<uint8_t>(who->held & ~state);
  const bool is_valid = (state & ~who->held) == 0;
  if ((state & kSendOnlyFullMember && !scene.features().send_only_full) ||
      (is_valid && IsExcusedLeave(scene, *who, rest)))
    return std::nullopt;
  const Record record = Membership(who->group.mgid, who->member, state);
  const auto accepted = [who, rest, record](Registry& registry, const Record& /*answer*/) {
    const Record before = registry.members.Find(record)->record;
    registry.NoteMembership(who->port, before.With(mc_member::kJoinState, rest));
    return std::nullopt;
  };
  return Sending(scene, who->registry,
                 fmt::format("leaves {} as {}", who->text, NameOfJoinState(state)),
                 {arguments.at("host"), Method::kDelete, record, "a leave", req::kGroupLeft,
                  is_valid ? Due::kAcceptance : Due::kRefusal, &Registry::members, accepted});
}

// --- Services ---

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

// --- Subscriptions ---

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
  const Record filter = Narrowed(SubscriptionToAll(), inform_info::kTrapNumber, trap);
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
  const std::string traps = trap == 0xFFFF ? "all traps" : fmt::format("trap {}", trap);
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

// --- Aliases ---

constexpr unsigned kAliasChoices = 5;  // With the last, the SA chooses.

Field GuidEntry(unsigned index) {
  return Inside(guid_record::kTable, guid_info::kGuids[index % 8]);
}

Record AliasRequest(const Port& port, unsigned index, Guid guid) {
  return Record(guid_record::kLayout)
      .Set(guid_record::kLid, port.lid())
      .Set(guid_record::kBlock, index / 8)
      .Set(GuidEntry(index), guid);
}

// No rule says what becomes of a member whose alias is replaced.
Planned GiveAlias(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  const Port& port = scene.port(host);
  Registry* registry = RegistryOf(scene, host);
  if (!registry || !scene.features().aliases || registry->aliases.has_lost_track())
    return std::nullopt;
  const unsigned index = kAliasIndexes.at(arguments.at("entry"));
  const unsigned choice = arguments.at("guid");
  const Guid wanted(choice + 1 == kAliasChoices ? 0 : 0x0200'1BC0'0000'0A00 + choice);
  const Registration* held = registry->AliasAt(port, index);
  const Registration* owner = registry->FindAlias(wanted);
  const bool is_taken = owner && owner != held;
  if ((owner && owner->in_doubt) || (held && is_taken) ||
      (held && registry->IsInAGroup(held->record.Get<Guid>(model::alias_entry::kGuid))))
    return std::nullopt;
  const auto accepted = [=, &port](Registry& to, const Record& answer) {
    const auto given = answer.Get<Guid>(GuidEntry(index));
    const Registration* other = to.FindAlias(given);
    const bool is_right =
        wanted != 0 ? given == (is_taken ? Guid(0) : wanted)
                    : given != 0 && (!other || other->in_doubt || other == to.AliasAt(port, index));
    if (is_right && given != 0) to.NoteAlias(port, index, given);
    return is_right ? std::nullopt : std::optional(ToString(answer));
  };
  const std::string guid = wanted == 0 ? "any GUID" : fmt::format("{:#x}", wanted.value());
  return Sending(
      scene, *registry,
      fmt::format("asks for {} as its alias {}{}", guid, index,
                  is_taken ? ", but that is taken" : ""),
      {host, Method::kSet, AliasRequest(port, index, wanted), "a request for an alias",
       req::kAliasGuids, is_taken ? Due::kEither : Due::kAcceptance, &Registry::aliases, accepted});
}

Planned DeleteAlias(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  const Port& port = scene.port(host);
  const unsigned index = kAliasIndexes.at(arguments.at("entry"));
  Registry* registry = RegistryOf(scene, host);
  const Registration* held = registry ? registry->AliasAt(port, index) : nullptr;
  if (!held || held->in_doubt) return std::nullopt;
  const auto guid = held->record.Get<Guid>(model::alias_entry::kGuid);
  const bool is_member = registry->IsInAGroup(guid);
  const auto accepted = [&port, index](Registry& from, const Record& /*answer*/) {
    from.NoteAlias(port, index, Guid(0));
    return std::nullopt;
  };
  return Sending(scene, *registry, fmt::format("deletes its alias {}", index),
                 {host, Method::kDelete, AliasRequest(port, index, guid), "a Delete of an alias",
                  is_member ? req::kAliasRefusals : req::kAliasGuids,
                  is_member ? Due::kRefusal : Due::kAcceptance, &Registry::aliases, accepted});
}

}  // namespace

Moves RequestMoves() {
  const explorer::Parameter host{"host", kClients};
  const explorer::Parameter service{"service", kServices};
  const explorer::Parameter entry{"entry", kAliasIndexes.size()};
  const std::vector<explorer::Parameter> membership{
      host, {"group", kGroups}, {"state", kJoinStates.size()}, {"as", kAliasIndexes.size() + 1}};
  const std::vector<explorer::Parameter> subscription{
      host, {"trap", kTrapNumbers.size()}, {"from", kOrigins.size()}, {"other_host", kClients}};
  return {{{"join", 24, membership}, Join},
          {{"leave", 14, membership}, Leave},
          {{"register", 8, {host, service, {"lease", kLeases.size()}, {"version", 3}}}, Register},
          {{"unregister", 4, {host, service}}, Unregister},
          {{"subscribe", 10, subscription}, Subscribe},
          {{"unsubscribe", 6, subscription}, Unsubscribe},
          {{"alias", 8, {host, entry, {"guid", kAliasChoices}}}, GiveAlias},
          {{"unalias", 4, {host, entry}}, DeleteAlias}};
}

}  // namespace ibconform::suites::histories
