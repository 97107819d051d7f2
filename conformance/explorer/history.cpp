#include "conformance/explorer/history.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/report/json.h"
#include "conformance/report/text.h"

namespace ibconform::explorer {
namespace {

using report::Json;

constexpr int kHistorySchema = 1;
constexpr size_t kMostActions = 10'000;

const Json& Member(const Json& json, const char* key, Json::value_t type, const char* type_name) {
  if (!json.contains(key) || json.at(key).type() != type)
    throw std::runtime_error(fmt::format("\"{}\" must be {}", key, type_name));
  return json.at(key);
}

const Json& ListIn(const Json& json, const char* key) {
  return Member(json, key, Json::value_t::array, "a list");
}

std::string TextIn(const Json& json, const char* key) {
  return Member(json, key, Json::value_t::string, "a text");
}

// A parameter that is left out is 0, so a case outlives the arrival of a new one.
Arguments ArgumentsIn(const Json& json, const char* key, const std::vector<Parameter>& parameters) {
  Arguments arguments;
  for (const Parameter& parameter : parameters) arguments[parameter.name] = 0;
  if (!json.contains(key)) return arguments;
  for (const auto& [name, value] : Member(json, key, Json::value_t::object, "an object").items()) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end())
      throw std::runtime_error(fmt::format("there is no parameter {}", Json(name).dump()));
    if (!value.is_number_unsigned() || value.get<uint64_t>() >= parameter->count)
      throw std::runtime_error(
          fmt::format("\"{}\" must be a number from 0 to {}", name, parameter->count - 1));
    arguments[name] = value;
  }
  return arguments;
}

Action ActionIn(const Json& json, const World& world) {
  const std::string name = TextIn(json, "kind");
  const auto kind = std::ranges::find(world.kinds, name, &Kind::name);
  if (kind == world.kinds.end())
    throw std::runtime_error(fmt::format("there is no kind of action {}", Json(name).dump()));
  return {name, ArgumentsIn(json, "arguments", kind->parameters), json.value("text", "")};
}

History HistoryIn(const Json& json, const Worlds& worlds) {
  if (json.contains("messages")) throw std::runtime_error("it is a case of `ibconform fuzz`");
  const std::string name = TextIn(json, "world");
  const auto world = std::ranges::find(worlds, name, &World::name);
  if (world == worlds.end())
    throw std::runtime_error(fmt::format("there is no world {}", Json(name).dump()));
  History history{.world = *world,
                  .seed = Member(json, "seed", Json::value_t::number_unsigned, "a whole number"),
                  .setup = ArgumentsIn(json, "setup", (*world)->setup),
                  .setup_text = json.value("setup_text", "")};
  if (json.contains("excuses")) history.excuses = ListIn(json, "excuses").get<Excuses>();
  if (ListIn(json, "actions").size() > kMostActions)
    throw std::runtime_error(fmt::format("it has more than {} actions", kMostActions));
  for (const Json& action : json.at("actions")) {
    report::ReadPart(fmt::format("action {}", history.actions.size() + 1),
                     [&] { history.actions.push_back(ActionIn(action, **world)); });
  }
  return history;
}

void ReadFailure(const Json& json, Defect& defect) {
  defect.verdict = report::VerdictIn(json.at("verdict"));
  defect.finding = {.requirement = TextIn(json, "requirement"),
                    .check = TextIn(json, "check"),
                    .how = TextIn(json, "how")};
  for (const Json& one : ListIn(json, "differences")) {
    defect.finding.differences.push_back(
        {TextIn(one, "field"), TextIn(one, "expected"), TextIn(one, "actual")});
  }
}

Json FailureOf(const Defect& defect) {
  Json differences = Json::array();
  for (const auto& [field, expected, actual] : defect.finding.differences)
    differences.push_back({{"field", field}, {"expected", expected}, {"actual", actual}});
  return {{"verdict", NameOf(defect.verdict)},
          {"requirement", defect.finding.requirement},
          {"check", defect.finding.check},
          {"how", defect.finding.how},
          {"differences", differences}};
}

}  // namespace

std::string SymptomOf(const harness::Finding& finding) {
  return finding.how.empty() ? finding.check : finding.check + ": " + finding.how;
}

std::string Defect::Symptom() const { return SymptomOf(finding); }

std::string Defect::Cause() const {
  std::set<std::string> kinds;
  for (const Action& action : history.actions) kinds.insert(action.kind);
  return kinds.empty() ? Symptom()
                       : fmt::format("{}{}{}", Symptom(), kAfter, fmt::join(kinds, " + "));
}

std::string Explain(const Defect& defect) {
  std::string verdict(NameOf(defect.verdict));
  std::ranges::transform(verdict, verdict.begin(), [](char c) { return std::toupper(c); });
  const std::vector<Action>& actions = defect.history.actions;
  std::string text = fmt::format("{} after {} action{}: {}\n", verdict, actions.size(),
                                 actions.size() == 1 ? "" : "s", defect.Symptom());
  text += fmt::format("  set-up: {}\n", defect.history.setup_text);
  for (size_t i = 0; i < actions.size(); ++i)
    text += fmt::format("  {:>3}. {}\n", i + 1, actions[i].text);
  for (const auto& [field, expected, actual] : defect.finding.differences) {
    text += expected.empty() ? fmt::format("  seen: {}\n", actual)
                             : fmt::format("  seen: {}{}expected {}, got {}\n", field,
                                           field.empty() ? "" : " ", expected, actual);
  }
  if (const spec::Requirement* rule = spec::FindRequirement(defect.finding.requirement))
    text += fmt::format("  rule {} ({}): {}\n", rule->id, report::Citation(*rule), rule->text);
  return report::Printable(text);
}

std::string ToJson(const Defect& defect, const std::string& target) {
  const History& history = defect.history;
  Json actions = Json::array();
  for (const Action& action : history.actions)
    actions.push_back(
        {{"text", action.text}, {"kind", action.kind}, {"arguments", action.arguments}});
  return report::Dump({{"schema", kHistorySchema},
                       {"target", target},
                       {"cause", defect.Cause()},
                       {"failure", FailureOf(defect)},
                       {"world", history.world->name},
                       {"seed", history.seed},
                       {"excuses", history.excuses},
                       {"setup_text", history.setup_text},
                       {"setup", history.setup},
                       {"actions", actions}});
}

Defect ReadDefect(const std::filesystem::path& file, const Worlds& worlds) {
  Defect defect;
  report::ReadJsonFile(file, "history", kHistorySchema, [&](const Json& json) {
    defect.history = HistoryIn(json, worlds);
    if (json.contains("failure"))
      report::ReadPart("\"failure\"", [&] { ReadFailure(json.at("failure"), defect); });
  });
  return defect;
}

}  // namespace ibconform::explorer
