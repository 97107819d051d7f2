// Clients ask for alias GUIDs, and delete them.
#include <fmt/format.h>

#include "conformance/explorer/subnet/requests.h"
#include "conformance/spec/requirements/sa_records.h"

namespace ibconform::suites::histories {
namespace {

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

Moves AliasMoves() {
  const explorer::Parameter host{"host", kClients};
  const explorer::Parameter entry{"entry", kAliasIndexes.size()};
  return {{{"alias", 8, {host, entry, {"guid", kAliasChoices}}}, GiveAlias},
          {{"unalias", 4, {host, entry}}, DeleteAlias}};
}

}  // namespace ibconform::suites::histories
