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

bool Report::Passes() const {
  const size_t good = Count(Verdict::kPass) + Count(Verdict::kWarn);
  return stopped.empty() && good > 0 && good + Count(Verdict::kNotApplicable) == tests.size();
}

void PrepareFolder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot make " + folder.string());
  RequireWritable(folder / "report.json");
}

void WriteReports(const Report& report, const std::filesystem::path& folder,
                  const std::optional<std::vector<Change>>& changes) {
  WriteWhole(folder / "report.json", ToJson(report));
  WriteWhole(folder / "junit.xml", ToJunit(report));
  WriteWhole(folder / "summary.md", ToMarkdown(report, changes));
  WriteWhole(folder / "report.html", ToHtml(std::array{Column{&report}}));
}

}  // namespace ibconform::report
