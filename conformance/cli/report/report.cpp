#include "conformance/cli/report/report.h"

#include <algorithm>

#include "conformance/cli/report/files.h"
#include "conformance/cli/report/html.h"
#include "conformance/cli/report/markdown.h"

namespace ibconform::report {

size_t Report::Count(Verdict verdict) const {
  return std::ranges::count_if(
      tests, [&](const TestResult& test) { return test.outcome.verdict == verdict; });
}

// Whether any test ran is a question for the whole run, so a shard may be empty.
bool Report::Passes() const {
  const size_t good = Count(Verdict::kPass) + Count(Verdict::kWarn);
  return stopped.empty() && (good > 0 || shard.count > 1) &&
         good + Count(Verdict::kNotApplicable) == tests.size();
}

void PrepareFolder(const std::filesystem::path& folder, size_t tests) {
  // The four files together take more than this, whatever the verdicts are.
  constexpr size_t kLeastBytes = 10'000;
  constexpr size_t kLeastBytesForATest = 400;
  MakeWritableFolder(folder, kLeastBytes + tests * kLeastBytesForATest);
  for (const char* name : {"report.json", "junit.xml", "summary.md", "report.html"})
    RequireWritable(folder / name);
}

void WriteReports(const Report& report, const std::filesystem::path& folder,
                  const std::optional<std::vector<Change>>& changes) {
  WriteTogether({{folder / "report.json", ToJson(report)},
                 {folder / "junit.xml", ToJunit(report)},
                 {folder / "summary.md", ToMarkdown(report, changes)},
                 {folder / "report.html", ToHtml(std::array{Column{&report}})}});
}

}  // namespace ibconform::report
