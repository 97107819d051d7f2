#include "conformance/report/pin.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>

namespace ibconform::report {
namespace {

struct CheckOfTest {
  const char* test;  // Both are globs.
  const char* check;
};

// Grading 1 asked more here than any source does. Such a check is gone, or easier to meet.
constexpr std::array<CheckOfTest, 6> kRelaxed{{
    {"cm.state.time_wait_gets_dreq", "a REP, RTU or DREP has the TID of its exchange"},
    {"sa.features.versions", "its response time can be met and waited for"},
    {"sa.*path.number_of_paths", "all differ"},
    {"sm.info.act_count_rises", "ActCount has risen, by a believable amount"},
    {"sm.smps.tids_differ", "a new request has a TID that is free"},
    {"sm.transition.not_active_disable", "the command is refused: 0x0000 (success)"},
}};

// Grading 1 knew these faults only by the test's own checks. Now a traffic checker sees them too.
constexpr std::array<CheckOfTest, 7> kSeenTwice{{
    {"events.trust.wildcard_brings_no_security_notices", "an untrusted subscriber gets no *"},
    {"sa.groups.listed_within_partition", "an untrusted request is shown no group *"},
    {"sa.service.key_for_trusted_only", "an untrusted request is shown no ServiceKey *"},
    {"sa.trust.m_key", "an untrusted request is shown no M_Key"},
    {"sa.trust.pkey_tables", "an untrusted request is shown no P_Key table"},
    {"sa.trust.sm_key", "an untrusted request is shown no SM's key"},
    {"sma.traps.bad_m_key*", "a trap has no M_Key"},
}};

// Grading 1 held the lack of these against a host. Now each makes a test not applicable.
constexpr std::array<std::string_view, 12> kExcuses{
    "a group has room for one QP",
    "the device checks a key as it is posted",
    "the device checks a send as it is posted",
    "the device does not resize CQs",
    "the device has no CQ so large",
    "the device has no SQD state",
    "the device has no SQE state",
    "the device has no SRQ so deep",
    "the device has no UC",
    "the device has no such QP",
    "the device has only one read or atomic outstanding",
    "the layer takes no short MAD",
};

bool IsIn(std::span<const CheckOfTest> table, const std::string& test, const std::string& check) {
  return std::ranges::any_of(table, [&](const CheckOfTest& row) {
    return fnmatch(row.test, test.c_str(), 0) == 0 && fnmatch(row.check, check.c_str(), 0) == 0;
  });
}

std::string TextOf(const harness::Finding& finding) {
  return finding.how.empty() ? finding.check : finding.check + ": " + finding.how;
}

// A precondition reads "this did not hold: NAME (HOW)" or, under a mandatory rule, "NAME: HOW".
std::string WithoutGrade(std::string check) {
  constexpr std::string_view kUnmet = "this did not hold: ";
  if (check.starts_with(kUnmet)) check.erase(0, kUnmet.size());
  std::erase_if(check, [](char c) { return c == '(' || c == ')' || c == ':'; });
  return check;
}

std::set<std::string> WithoutGrades(const Pin& pin) {
  std::set<std::string> checks;
  for (const std::string& check : pin.checks) checks.insert(WithoutGrade(check));
  return checks;
}

bool IsBreach(Verdict verdict) { return NeedsAttention(verdict) && verdict != Verdict::kError; }

bool AreAlike(const Pin& before, const Pin& now) {
  const bool is_regraded = IsBreach(before.verdict) && IsBreach(now.verdict) && !now.checks.empty();
  return (before.verdict == now.verdict || is_regraded) &&
         WithoutGrades(before) == WithoutGrades(now);
}

// Takes out of both pins what only one of the two gradings would have seen.
void AllowForGrading1(Pin& before, Pin& now, const TestResult& test) {
  // In this test the lack of SQE is no longer a precondition, but a check with a name of its own.
  if (test.id.starts_with("verbs.post.in_sqe") &&
      before.checks.erase("this did not hold: a QP reaches its state") > 0) {
    before.checks.insert("a failed send leads to SQE");
  }
  const auto is_new = [&, known = WithoutGrades(before)](const std::string& check) {
    return !known.contains(WithoutGrade(check));
  };
  std::erase_if(now.checks, [&](const std::string& check) {
    return is_new(check) && IsIn(kSeenTwice, test.id, check);
  });
  // A test that had failed did not tell of a precondition that failed later.
  if (before.verdict == Verdict::kFail && now.verdict == Verdict::kInconclusive &&
      is_new(test.outcome.message) && !test.outcome.findings.empty()) {
    now.checks.erase(test.outcome.message);
  }
  for (const harness::Finding& finding : test.outcome.findings) {
    const bool came_later = finding.is_precondition && test.outcome.findings.size() > 1;
    if (before.verdict == Verdict::kFail && came_later && is_new(TextOf(finding)))
      now.checks.erase(TextOf(finding));
  }
  const size_t relaxed = std::erase_if(before.checks, [&](const std::string& check) {
    return !now.checks.contains(check) && IsIn(kRelaxed, test.id, check);
  });
  if (relaxed > 0 && before.checks.empty()) before.verdict = Verdict::kPass;
}

}  // namespace

Pin PinOf(const harness::Outcome& outcome) {
  Pin pin{outcome.verdict};
  for (const harness::Finding& finding : outcome.findings) pin.checks.insert(TextOf(finding));
  if (outcome.verdict == Verdict::kInconclusive) pin.checks.insert(outcome.message);
  return pin;
}

bool Holds(const Pin& pin, const TestResult& test, int grading) {
  if (test.outcome.verdict == Verdict::kError) return false;
  const bool is_older_breach = grading == 1 && IsBreach(pin.verdict);
  if (test.outcome.verdict == Verdict::kNotApplicable)
    return is_older_breach && std::ranges::count(kExcuses, test.outcome.message) > 0;
  Pin before = pin;
  Pin now = PinOf(test.outcome);
  if (is_older_breach) AllowForGrading1(before, now, test);
  return AreAlike(before, now);
}

}  // namespace ibconform::report
