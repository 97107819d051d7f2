#include <cmath>

#include "conformance/report/json.h"
#include "conformance/report/report.h"

namespace ibconform::report {
namespace {

constexpr int kReportSchema = 1;

Json JsonOf(const harness::Finding& finding) {
  Json differences = Json::array();
  for (const auto& [field, expected, actual] : finding.differences) {
    differences.push_back({{"field", field}, {"expected", expected}, {"actual", actual}});
  }
  return {{"requirement", finding.requirement},
          {"check", finding.check},
          {"how", finding.how},
          {"differences", differences},
          {"source", finding.source},
          {"precondition", finding.is_precondition}};
}

std::string_view KindOf(const Change* change) {
  if (!change) return "none";
  if (change->kind == Change::Kind::kNew) return "new";
  return change->kind == Change::Kind::kFixed ? "fixed" : "changed";
}

Json JsonOf(const Shard& shard) {
  Json json{{"index", shard.index}, {"count", shard.count}};
  if (shard.planned_tests) json["planned_tests"] = *shard.planned_tests;
  if (!shard.setup.empty()) json["setup"] = shard.setup;
  return json;
}

Json JsonOf(const TestResult& test) {
  const harness::Outcome& outcome = test.outcome;
  Json json{{"id", test.id},
            {"verdict", NameOf(outcome.verdict)},
            {"derived", test.derived},
            {"requirements", test.requirements},
            {"message", outcome.message},
            {"seconds", std::round(test.seconds * 1000) / 1000},
            {"checks", outcome.checks}};
  for (const harness::Finding& finding : outcome.findings)
    json["findings"].push_back(JsonOf(finding));
  for (const std::string& note : outcome.notes) json["notes"].push_back(note);
  for (const auto& [seconds, from, to, what] : outcome.exchange) {
    json["exchange"].push_back({{"seconds", seconds}, {"from", from}, {"to", to}, {"what", what}});
  }
  if (!test.capture.empty()) json["capture"] = test.capture;
  if (!test.replay.empty()) json["replay"] = test.replay;
  return json;
}

harness::Finding FindingIn(const Json& json) {
  harness::Finding finding{.requirement = json.at("requirement"),
                           .check = json.at("check"),
                           .how = json.at("how"),
                           .source = json.at("source"),
                           .is_precondition = json.value("precondition", false)};
  for (const Json& difference : json.at("differences")) {
    finding.differences.push_back(
        {difference.at("field"), difference.at("expected"), difference.at("actual")});
  }
  return finding;
}

Shard ShardIn(const Json& json) {
  Shard shard{
      .index = json.at("index"), .count = json.at("count"), .setup = json.value("setup", Facts())};
  if (json.contains("planned_tests")) shard.planned_tests = json["planned_tests"].get<size_t>();
  if (shard.index < 1 || shard.index > shard.count)
    throw std::runtime_error("its shard's index is not from 1 to the count");
  return shard;
}

TestResult TestIn(const Json& json) {
  TestResult test{.id = json.at("id"),
                  .derived = json.at("derived"),
                  .requirements = json.at("requirements"),
                  .outcome = {.verdict = VerdictIn(json.at("verdict")),
                              .message = json.at("message"),
                              .notes = json.value("notes", std::vector<std::string>()),
                              .checks = json.value("checks", 0U)},
                  .seconds = json.at("seconds"),
                  .capture = json.value("capture", ""),
                  .replay = json.value("replay", "")};
  for (const Json& finding : json.value("findings", Json::array()))
    test.outcome.findings.push_back(FindingIn(finding));
  for (const Json& step : json.value("exchange", Json::array())) {
    test.outcome.exchange.push_back(
        {step.at("seconds"), step.at("from"), step.at("to"), step.at("what")});
  }
  return test;
}

}  // namespace

std::string ToJson(const Report& report) {
  Json json{{"schema", kReportSchema},
            {"target", report.target},
            {"seed", report.seed},
            {"shard", JsonOf(report.shard)},
            {"success", report.Succeeds()}};
  if (!report.facts.empty()) json["facts"] = report.facts;
  if (!report.stopped.empty()) json["stopped"] = report.stopped;
  Json& tests = json["tests"] = Json::array();
  for (const TestResult& test : report.tests) {
    tests.push_back(JsonOf(test));
    if (report.changes) tests.back()["change"] = KindOf(report.ChangeOf(test));
    if (report.causes.contains(test.id)) tests.back()["cause"] = report.causes.at(test.id);
  }
  return Dump(json);
}

Report ReadReport(const std::filesystem::path& file) {
  Report report;
  ReadJsonFile(file, "report", kReportSchema, [&](const Json& json) {
    report = {
        .target = json.at("target"), .seed = json.at("seed"), .stopped = json.value("stopped", "")};
    if (json.contains("facts")) json["facts"].get_to(report.facts);
    if (json.contains("shard")) report.shard = ShardIn(json["shard"]);
    if (!json.at("tests").is_array()) throw std::runtime_error("\"tests\" must be a list");
    for (const Json& test : json.at("tests")) {
      ReadPart("in test " + std::to_string(report.tests.size() + 1),
               [&] { report.tests.push_back(TestIn(test)); });
    }
  });
  return report;
}

}  // namespace ibconform::report
