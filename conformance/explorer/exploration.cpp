#include "conformance/explorer/exploration.h"

#include <fmt/format.h>

#include "conformance/report/json.h"

namespace ibconform::explorer {
namespace {

constexpr int kExplorationSchema = 1;

uint64_t CountIn(const report::Json& json, const char* key, uint64_t most = UINT64_MAX) {
  if (!json.at(key).is_number_unsigned() || json.at(key).get<uint64_t>() > most)
    throw std::runtime_error(fmt::format("\"{}\" must be a number from 0 to {}", key, most));
  return json.at(key);
}

Part PartIn(const report::Json& json) {
  const auto shards = static_cast<unsigned>(CountIn(json, "shards", UINT32_MAX));
  const auto shard = static_cast<unsigned>(CountIn(json, "shard", shards));
  if (shard == 0) throw std::runtime_error("shards are counted from 1");
  return {CountIn(json, "seed"), shard, shards};
}

// The folder may be a stranger's, so a case must lie in it.
SavedCase SavedCaseIn(const report::Json& json) {
  const std::filesystem::path file = json.at("file").get<std::string>();
  if (file != file.filename() || file.extension() != ".json")
    throw std::runtime_error("\"file\" must be the name of a .json file, with no folder");
  return {json.at("symptom"), json.at("cause"), file, CountIn(json, "actions")};
}

void RequireEachShardOnce(std::vector<Part> parts) {
  std::ranges::sort(parts);
  if (const auto twice = std::ranges::adjacent_find(parts); twice != parts.end()) {
    throw std::runtime_error(fmt::format("shard {}/{} of seed {} is there twice", twice->shard,
                                         twice->shards, twice->seed));
  }
  for (const Part& part : parts) {
    const Part next{part.seed, part.shard % part.shards + 1, part.shards};
    if (std::ranges::binary_search(parts, next)) continue;
    throw std::runtime_error(
        fmt::format("shard {}/{} of seed {} is missing", next.shard, next.shards, next.seed));
  }
}

void AddFinding(const SavedCase& finding, std::vector<SavedCase>& findings) {
  const auto same = std::ranges::find(findings, finding.symptom, &SavedCase::symptom);
  if (same == findings.end()) {
    findings.push_back(finding);
  } else if (finding.actions < same->actions) {
    *same = finding;
  }
}

}  // namespace

std::string ToJson(const Exploration& exploration) {
  report::Json parts = report::Json::array();
  for (const auto& [seed, shard, shards] : exploration.parts)
    parts.push_back({{"seed", seed}, {"shard", shard}, {"shards", shards}});
  report::Json findings = report::Json::array();
  for (const auto& [symptom, cause, file, actions] : exploration.findings)
    findings.push_back(
        {{"symptom", symptom}, {"cause", cause}, {"file", file}, {"actions", actions}});
  return report::Dump({{"schema", kExplorationSchema},
                       {"target", exploration.target},
                       {"parts", parts},
                       {"stopped", exploration.stopped},
                       {"histories", exploration.effort.histories},
                       {"actions", exploration.effort.actions},
                       {"known", exploration.effort.known},
                       {"findings", findings}});
}

Exploration ReadExploration(const std::filesystem::path& file) {
  Exploration exploration;
  report::ReadJsonFile(file, "exploration", kExplorationSchema, [&](const report::Json& json) {
    exploration = {
        .target = json.at("target"),
        .stopped = json.at("stopped"),
        .effort = {CountIn(json, "histories"), CountIn(json, "actions"), CountIn(json, "known")}};
    if (!json.at("parts").is_array() || json.at("parts").empty() || !json.at("findings").is_array())
      throw std::runtime_error("it needs a list of parts, and one of findings");
    for (const report::Json& part : json.at("parts")) exploration.parts.push_back(PartIn(part));
    for (const report::Json& finding : json.at("findings"))
      exploration.findings.push_back(SavedCaseIn(finding));
  });
  return exploration;
}

Exploration JoinExplorations(const std::vector<std::string>& folders,
                             const std::function<bool(const SavedCase&)>& known) {
  Exploration whole;
  for (const std::filesystem::path folder : folders) {
    Exploration one = ReadExploration(folder / kExplorationFile);
    if (!whole.parts.empty() && one.target != whole.target) {
      throw std::runtime_error(fmt::format("{} has explored {}, and {} has explored {}",
                                           folders.front(), whole.target, folder.string(),
                                           one.target));
    }
    whole.target = one.target;
    whole.parts.insert(whole.parts.end(), one.parts.begin(), one.parts.end());
    if (!one.stopped.empty())
      whole.stopped = fmt::format("{} is incomplete: {}", folder.string(), one.stopped);
    whole.effort.histories += one.effort.histories;
    whole.effort.actions += one.effort.actions;
    whole.effort.known += one.effort.known + std::erase_if(one.findings, known);
    for (SavedCase& finding : one.findings) {
      finding.file = folder / finding.file;
      AddFinding(finding, whole.findings);
    }
  }
  RequireEachShardOnce(whole.parts);
  return whole;
}

}  // namespace ibconform::explorer
