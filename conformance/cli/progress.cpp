#include "conformance/cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include "conformance/cli/report/text.h"

namespace ibconform::cli {

using report::Verdict;

Progress::Progress(const RunOptions& options, const report::Baseline* baseline, size_t total)
    : options_(options), baseline_(baseline), total_(total), on_terminal_(isatty(STDOUT_FILENO)) {}

void Progress::Show(const report::TestResult& test) {
  ++done_;
  const std::string status_line = fmt::format("[{}/{}] {:.60}", done_, total_, test.id);
  Print(TextFor(test) + (on_terminal_ ? status_line : ""));
}

std::string Progress::TextFor(const report::TestResult& test) const {
  const Verdict verdict = test.outcome.verdict;
  if (verdict == Verdict::kPass || verdict == Verdict::kNotApplicable) {
    return options_.verbose ? Explain(test, options_.out) : "";
  }
  const bool known = baseline_ && !baseline_->Difference(test);
  if (known && !options_.verbose) return fmt::format("known {}: {}\n", NameOf(verdict), test.id);
  return Explain(test, options_.out) + "\n";
}

void Progress::Finish(const report::Report& report,
                      const std::vector<report::Change>& changes) const {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started_;
  std::string text = fmt::format("{}: {} ({:.1f} s, seed {})\n", report.target, Totals(report),
                                 time.count(), report.seed);
  if (baseline_ && changes.empty() && report.stopped.empty())
    text += "Nothing differs from the baseline.\n";
  if (!changes.empty()) text += fmt::format("Differences from the baseline: {}\n", changes.size());
  for (const auto& [id, what] : changes) text += fmt::format("  {}: {}\n", id, what);
  Print(report::Printable(text));
}

// A reader that has gone away must not end the run, so errors are ignored.
void Progress::Print(const std::string& text) const {
  if (on_terminal_) std::fputs("\r\033[K", stdout);
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace ibconform::cli
