#include "conformance/explorer/known_defects.h"

#include <fmt/format.h>

#include "conformance/report/baseline.h"
#include "conformance/report/files.h"
#include "conformance/report/json.h"

namespace ibconform::explorer {
namespace {

constexpr const char* kExplored = "explored";

}  // namespace

KnownDefects::KnownDefects(const std::filesystem::path& baseline) : file_(baseline) {
  const report::Baseline read = report::Baseline::Read(baseline);
  const report::Json json = report::Json::parse(read.ToJson());
  target_ = read.target();
  for (const auto& [id, entry] : json.at("known").items()) {
    if (entry.at("verdict") == "fail" || entry.at("verdict") == "warn") failing_tests_.insert(id);
  }
  const report::Json explored = json.value(kExplored, report::Json::object());
  if (!explored.is_object()) {
    throw std::runtime_error(fmt::format("{}: not a usable baseline: \"{}\" must be an object",
                                         baseline.string(), kExplored));
  }
  for (const auto& entry : explored.items()) causes_.insert(entry.key());
}

void KnownDefects::RequireFits(const std::string& target) const {
  if (target_.empty() || report::PartsUnderTest(target_) == report::PartsUnderTest(target)) return;
  throw std::runtime_error(fmt::format("{} is a baseline of {}, and {} has other roles under test",
                                       file_.string(), target_, target));
}

// Every history would end with a defect that needs no action, so its check is passed over.
Excuses KnownDefects::ExcusesIn(const World& world) const {
  Excuses excuses = causes_;
  std::erase_if(excuses,
                [](const std::string& cause) { return cause.find(kAfter) != std::string::npos; });
  std::ranges::set_intersection(world.excusable, failing_tests_,
                                std::inserter(excuses, excuses.end()));
  return excuses;
}

void AddToBaseline(const std::filesystem::path& file, const std::string& target,
                   const std::vector<std::string>& causes) {
  report::RewriteInTurn(file, [&] {
    report::Json json = report::Json::parse(report::Baseline::ReadIfAny(file).ToJson());
    if (json.value("target", "").empty()) json["target"] = target;
    for (const std::string& cause : causes)
      json[kExplored].emplace(cause, report::Json{{"reason", ""}});
    return report::Dump(json);
  });
}

}  // namespace ibconform::explorer
