#include "conformance/harness/recorder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>

#include "conformance/harness/target.h"

namespace ibconform::harness {
namespace {

Recorder* current_recorder = nullptr;

// A check in a loop can fail thousands of times, and the first few tell it all.
constexpr long kRepeatsKept = 3;

std::string Sentence(const Finding& finding) {
  std::string text = finding.check;
  for (const auto& [field, expected, actual] : finding.differences) {
    text += expected.empty() ? fmt::format("; {}", actual)
                             : fmt::format("; {}{}expected {}, got {}", field,
                                           field.empty() ? "" : " ", expected, actual);
  }
  return text;
}

}  // namespace

Recorder::Recorder(const TestCase& test, const Target& target)
    : ScopedFakeTestPartResultReporter(INTERCEPT_ONLY_CURRENT_THREAD, nullptr),
      test_(test),
      target_(target) {
  current_recorder = this;
}

Recorder::~Recorder() { current_recorder = nullptr; }

Recorder& Recorder::Current() {
  assert(current_recorder && "a check was made outside a test");
  return *current_recorder;
}

bool Recorder::is_on_live_subnet() const { return target_.LiveTopology(); }

bool Recorder::AnswersForPreconditions(spec::Role role) const {
  return target_.Tests(role) && !(target_.LiveTopology() && IsOfManager(role));
}

void Recorder::Report(const spec::Requirement* requirement, Finding finding) {
  if (outcome_.findings.empty() && on_first_finding_) on_first_finding_();
  if (!requirement) requirement = test_.verifies.requirements.at(0);
  broke_mandatory_rule_ |= requirement->mandatory();
  finding.requirement = requirement->id;
  const auto repeats = std::ranges::count_if(outcome_.findings, [&](const Finding& earlier) {
    return earlier.check == finding.check && earlier.how == finding.how;
  });
  if (repeats < kRepeatsKept) outcome_.findings.push_back(std::move(finding));
}

void Recorder::MarkAsPrecondition(std::string_view check) {
  for (Finding& finding : outcome_.findings) finding.is_precondition |= finding.check == check;
}

void Recorder::ReportTestPartResult(const testing::TestPartResult& result) {
  CountCheck();
  if (!result.failed()) return;
  const std::string_view file = result.file_name() ? result.file_name() : "";
  Report(nullptr, {.check = "a GoogleTest assertion holds",
                   .differences = {{.actual = result.summary()}},
                   .source = SourcePlace(file, result.line_number())});
}

void Recorder::End(EndOfTest end) {
  if (!early_end_ || end.verdict == Verdict::kError) early_end_ = std::move(end);
}

Outcome Recorder::Conclude() const {
  Outcome outcome = outcome_;
  const Verdict early = early_end_ ? early_end_->verdict : Verdict::kFail;
  const bool findings_decide =
      early != Verdict::kError && (broke_mandatory_rule_ || early != Verdict::kInconclusive);
  if (findings_decide && !outcome.findings.empty()) {
    outcome.verdict = broke_mandatory_rule_ ? Verdict::kFail : Verdict::kWarn;
    std::vector<std::string> sentences;
    for (const Finding& finding : outcome.findings) sentences.push_back(Sentence(finding));
    outcome.message = fmt::format("{}", fmt::join(sentences, "\n"));
  } else if (early_end_) {
    outcome.verdict = early;
    outcome.message = early_end_->message;
  } else if (outcome.checks == 0) {
    outcome.message = "the test checked nothing";
  } else {
    outcome.verdict = Verdict::kPass;
  }
  return outcome;
}

std::string SourcePlace(std::string_view file, unsigned line) {
  const size_t root = file.rfind("conformance/");
  return fmt::format("{}:{}", root == std::string_view::npos ? file : file.substr(root), line);
}

}  // namespace ibconform::harness
