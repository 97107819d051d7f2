#include "conformance/cli/gate.h"

#include "conformance/cli/report/files.h"

namespace ibconform::cli {

// The folder comes before the new baseline, which may lie in it.
Gate::Gate(const ResultFiles& files, std::set<std::string> ids, size_t tests)
    : file_to_update_(files.write_baseline), ids_(std::move(ids)) {
  if (!files.baseline.empty()) baseline_ = report::Baseline::Read(files.baseline);
  if (!files.out.empty()) report::PrepareFolder(files.out, tests);
  updated_ = report::Baseline::ToUpdate(file_to_update_);
}

bool Gate::Knows(const report::TestResult& test) const {
  return baseline_ && !baseline_->Difference(test);
}

Gate::Changes Gate::ChangesIn(const report::Report& report) const {
  return baseline_ ? Changes(baseline_->Changes(report, IdsWith(report))) : std::nullopt;
}

void Gate::Update(const report::Report& report) {
  if (!updated_ || !report.stopped.empty()) return;
  updated_->Update(report, IdsWith(report));
  report::WriteWhole(file_to_update_, updated_->ToJson());
}

bool Gate::Succeeds(const report::Report& report, const Changes& changes) {
  return changes ? changes->empty() && report.stopped.empty() : report.Passes();
}

// A report that is merged may have tests of a library that we have not loaded.
std::set<std::string> Gate::IdsWith(const report::Report& report) const {
  std::set<std::string> ids = ids_;
  for (const report::TestResult& test : report.tests) ids.insert(test.id);
  return ids;
}

}  // namespace ibconform::cli
