// `run --gdb`: one test, with the SM in the user's hands.
#include <fmt/format.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/standard_output.h"
#include "conformance/cli/target_choice.h"
#include "conformance/report/text.h"
#include "conformance/runner/evidence.h"
#include "conformance/runner/selection.h"
#include "conformance/runner/supervisor.h"
#include "conformance/runner/survival.h"

namespace ibconform::cli {

int Debug(const RunOptions& options) {
  if (options.sm.program == "reference")
    throw std::runtime_error("--gdb needs a program; the reference SM is also --sm ibconform-sm");
  const runner::Tests tests = Select(options.tests, {});
  if (tests.size() != 1)
    throw std::runtime_error(
        fmt::format("--gdb replays one test, and {} are chosen; give --filter ID", tests.size()));
  std::optional<runner::Evidence> evidence;
  if (!options.files.out.empty()) evidence.emplace(options.files.out);

  const std::unique_ptr<harness::Target> target = ChooseTarget(options);
  runner::Supervisor supervisor(*target, options.seed, /*capturing=*/evidence.has_value());
  supervisor.LeaveTestsToTheUser(SlowdownFor(options));
  supervisor.Run(tests, 1, [&](report::TestResult test, const std::filesystem::path& folder) {
    if (evidence && !folder.empty() && std::filesystem::exists(folder / runner::kCaptureFile))
      test.capture = evidence->Keep(test.id, folder / runner::kCaptureFile);
    // To quit gdb is to end the SM, which is no fault of the SM's.
    Print(runner::WasLost(test)
              ? fmt::format("{} has no verdict: the SM has crashed, hung or been ended under gdb\n",
                            test.id)
              : Explain(test, options.files.out));
    return true;
  });
  const std::optional<int> signal = supervisor.StopRequest();
  return signal ? ExitStatusForSignal(*signal) : 0;
}

}  // namespace ibconform::cli
