// Clients join and leave groups.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/explorer/subnet/requests.h"
#include "conformance/model/partitions.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast.h"

namespace ibconform::suites::histories {
namespace {

constexpr std::array<uint8_t, 12> kJoinStates{1, 2, 4, 8, 3, 9, 1, 1, 1, 5, 7, 14};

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
  uint8_t state = choice % 2 == 0 ? who->held : kJoinStates[choice / 2];
  if (who->held == 0) state = kFullMember;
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

}  // namespace

Moves GroupMoves() {
  const explorer::Parameter host{"host", kClients};
  const std::vector<explorer::Parameter> membership{
      host, {"group", kGroups}, {"state", kJoinStates.size()}, {"as", kAliasIndexes.size() + 1}};
  return {{{"join", 24, membership}, Join}, {{"leave", 14, membership}, Leave}};
}

}  // namespace ibconform::suites::histories
