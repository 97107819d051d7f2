// What came of running one test.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ibconform::harness {

enum class Verdict : uint8_t { kPass, kFail, kWarn, kNotApplicable, kInconclusive, kError };

inline constexpr std::array kAllVerdicts{Verdict::kPass,         Verdict::kFail,
                                         Verdict::kWarn,         Verdict::kNotApplicable,
                                         Verdict::kInconclusive, Verdict::kError};

std::string_view NameOf(Verdict verdict);
std::optional<Verdict> VerdictNamed(std::string_view name);

struct Difference {
  std::string field;  // Empty if a whole value was compared.
  std::string expected;
  std::string actual;
};

// How an implementation can be lost. Baselines store the names, so those never change.
enum class Loss : uint8_t { kEnded, kHung };
std::string NameOf(Loss loss);

// The check that a host's stack fails if it is lost, or complains.
inline constexpr const char* kStackIsSound = "the stack neither crashes, hangs nor warns";

// A check that did not hold.
struct Finding {
  bool Is(Loss loss) const { return how == NameOf(loss); }

  std::string requirement;
  std::string check;
  std::string how;  // What is the same in every run: a status, or the names of fields.
  std::vector<Difference> differences;
  std::string source;  // The check's file and line.
  bool is_precondition = false;
};

// One packet of the exchange that led to a finding.
struct Step {
  double seconds = 0;
  std::string from;
  std::string to;
  std::string what;
};

struct Outcome {
  Verdict verdict = Verdict::kError;
  std::string message;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  std::vector<Step> exchange;
  unsigned checks = 0;
};

}  // namespace ibconform::harness
