#include "conformance/cli/report/baseline.h"

#include <fmt/format.h>

#include "conformance/cli/report/files.h"
#include "conformance/cli/report/json.h"

namespace ibconform::report {
namespace {

constexpr int kBaselineSchema = 1;

// Holds no time, LID or TID, so it is the same for every seed and machine.
std::set<std::string> FailedChecks(const harness::Outcome& outcome) {
  std::set<std::string> checks;
  for (const harness::Finding& finding : outcome.findings) {
    checks.insert(finding.how.empty() ? finding.check : finding.check + ": " + finding.how);
  }
  if (outcome.verdict == Verdict::kInconclusive) checks.insert(outcome.message);
  return checks;
}

}  // namespace

Baseline Baseline::Read(const std::filesystem::path& file) {
  Baseline baseline;
  ReadJsonFile(file, "baseline", kBaselineSchema, [&](const Json& json) {
    baseline.target_ = json.value("target", "");
    if (!json.at("known").is_object()) throw std::runtime_error("\"known\" must be an object");
    for (const auto& item : json.at("known").items()) {
      const Json& known = item.value();
      ReadPart("in " + Json(item.key()).dump(), [&] {
        baseline.entries_[item.key()] = {VerdictIn(known.at("verdict")), known.at("checks"),
                                         known.value("reason", "")};
      });
    }
    for (const std::string& id : json.at("passing").get<std::set<std::string>>()) {
      if (!baseline.entries_.emplace(id, Entry{}).second)
        throw std::runtime_error(Json(id).dump() + " is both known and passing");
    }
  });
  return baseline;
}

std::optional<Baseline> Baseline::ToUpdate(const std::filesystem::path& file) {
  if (file.empty()) return std::nullopt;
  RequireWritable(file);
  if (!is_regular_file(file) || is_empty(file)) return Baseline();
  Baseline earlier = Read(file);
  RequireWritable(file, file_size(file));
  return earlier;
}

std::string Baseline::ToJson() const {
  Json json{{"schema", kBaselineSchema},
            {"target", target_},
            {"known", Json::object()},
            {"passing", Json::array()}};
  for (const auto& [id, entry] : entries_) {
    if (entry.verdict == Verdict::kPass) {
      json["passing"].push_back(id);
    } else {
      json["known"][id] = {
          {"verdict", NameOf(entry.verdict)}, {"checks", entry.checks}, {"reason", entry.reason}};
    }
  }
  return Dump(json);
}

std::optional<std::string> Baseline::Difference(const TestResult& test) const {
  const Verdict now = test.outcome.verdict;
  const auto found = entries_.find(test.id);
  if (now == Verdict::kNotApplicable) {
    return found == entries_.end() ? std::nullopt : std::optional<std::string>("no longer runs");
  }
  const Entry before = found == entries_.end() ? Entry{} : found->second;
  if (now == before.verdict && now != Verdict::kError &&
      FailedChecks(test.outcome) == before.checks)
    return std::nullopt;
  if (now == Verdict::kPass) return "unexpected pass";
  if (before.verdict == Verdict::kPass) return fmt::format("new {}", NameOf(now));
  return fmt::format("changed; it was {}: {}", NameOf(before.verdict),
                     fmt::join(before.checks, "; "));
}

std::vector<Change> Baseline::Changes(const Report& report,
                                      const std::set<std::string>& existing) const {
  std::vector<Change> changes;
  for (const TestResult& test : report.tests) {
    if (const std::optional<std::string> what = Difference(test))
      changes.push_back({test.id, *what});
  }
  for (const auto& [id, entry] : entries_) {
    if (!existing.contains(id)) changes.push_back({id, "unknown id"});
  }
  return changes;
}

std::string Baseline::ReasonFor(const std::string& id) const {
  return entries_.contains(id) ? entries_.at(id).reason : "";
}

void Baseline::Update(const Report& report, const std::set<std::string>& existing) {
  target_ = report.target;
  std::erase_if(entries_, [&](const auto& entry) { return !existing.contains(entry.first); });
  for (const TestResult& test : report.tests) {
    const Verdict verdict = test.outcome.verdict;
    if (verdict == Verdict::kNotApplicable) {
      entries_.erase(test.id);
    } else if (verdict != Verdict::kError) {  // The tester's own error says nothing of the target.
      entries_[test.id] = {verdict, FailedChecks(test.outcome), ReasonFor(test.id)};
    }
  }
}

}  // namespace ibconform::report
