#include "conformance/runner/supervisor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sysexits.h>

#include <csignal>
#include <cstring>

#include "conformance/harness/execution.h"
#include "conformance/os/backtrace/backtrace.h"
#include "conformance/os/backtrace/record.h"
#include "conformance/os/children.h"
#include "conformance/os/cores.h"
#include "conformance/os/process.h"
#include "conformance/report/files.h"

namespace ibconform::runner {
namespace {

using harness::Verdict;

constexpr const char* kResultFile = "result.json";
constexpr const char* kStackFile = "worker.stack";

// An overdue worker first gets SIGALRM, and this long to save its capture.
constexpr Duration kTimeToDie = 1s;

constexpr std::chrono::milliseconds kTick{100};
// A tick this long shows that the run was stopped, as by Ctrl-Z, or in a paused container.
constexpr Duration kSuspension = 1s;
constexpr size_t kMostRepeats = 3;
// With less than this left, a write has probably failed, and what it had written was then removed.
constexpr off_t kLeastRoom = off_t{256} * 1024;
// A worker that has no room for its result can tell so only by how it exits.
constexpr int kExitNoRoom = EX_IOERR;

constexpr std::array kNoRoomErrors{ENOSPC, EDQUOT};

bool IsLackOfRoom(const std::system_error& error) {
  return std::ranges::count(kNoRoomErrors, error.code().value()) > 0;
}

[[noreturn]] void ThrowNoRoom(int error) {
  throw std::runtime_error(
      fmt::format("the temporary folder {} is full ({}); make room there, or set TMPDIR",
                  os::TemporaryFolder().string(), std::strerror(error)));
}

// The room may be back by now, but the SM's last words or the tester's error still name the cause.
void RequireNoComplaintOfRoom(const harness::Outcome& outcome, const std::string& folder) {
  for (const int error : kNoRoomErrors) {
    if (outcome.message.find(std::strerror(error)) != std::string::npos &&
        outcome.message.find(folder) != std::string::npos)
      ThrowNoRoom(error);
  }
}

Instant WallClock() { return std::chrono::steady_clock::now(); }

// The packets before a crash are the ones that matter most. The process is lost either way, so
// the risk of flushing from a handler is worth taking.
void SaveEvidenceOnDeath(const std::filesystem::path& folder) {
  static const std::string kStack = folder / kStackFile;
  static std::array<char, os::kHandlerStackSize> spare;
  const stack_t stack{.ss_sp = spare.data(), .ss_size = spare.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_RESETHAND | SA_NODEFER | SA_ONSTACK | SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* signal, void* context) {
    fflush(nullptr);
    os::RecordStack(kStack.c_str(), *signal, context);
    raise(number);
  };
  sigaction(SIGALRM, &action, nullptr);
  for (const int number : os::kSignalsOfCrashes) sigaction(number, &action, nullptr);
}

report::TestResult ResultOf(const harness::TestCase& test, harness::Outcome outcome) {
  report::TestResult result{.id = test.id, .derived = test.derived, .outcome = std::move(outcome)};
  for (const spec::Requirement* rule : test.verifies.requirements)
    result.requirements.emplace_back(rule->id);
  return result;
}

}  // namespace

void Supervisor::Run(const std::vector<const harness::TestCase*>& tests, unsigned jobs,
                     const Sink& sink) try {
  Supervise(tests, jobs, sink);
  Abandon();
} catch (...) {
  Abandon();
  throw;
}

void Supervisor::Supervise(const std::vector<const harness::TestCase*>& tests, unsigned jobs,
                           const Sink& sink) {
  RequireRoom();
  // A worker and its SM take turns, and waking another core for each costs more than the turn.
  cores_ = os::AllowedCores();
  if (jobs != cores_.size() || !target_.Has(harness::Ability::kVirtualTime)) cores_.clear();
  auto next = tests.begin();
  bool going = true;
  while (going && (next != tests.end() || !workers_.empty())) {
    if (next != tests.end() && workers_.size() < jobs) {
      const harness::TestCase& test = **next++;
      const std::optional<std::string> unmet = UnmetNeed(test, target_);
      if (!unmet) Launch(test);
      if (unmet)
        going = sink(ResultOf(test, {.verdict = Verdict::kNotApplicable, .message = *unmet}), {});
      continue;
    }
    signals_.Wait(kTick);
    NoticeSuspension();
    if (WallClock() >= next_look_at_room_) {  // Others may fill the folder, and empty it again.
      RequireRoom();
      next_look_at_room_ = WallClock() + kTick;
    }
    EnforceDeadlines();
    going = !signals_.StopRequest() && Collect(sink);
  }
}

// The reports may need the room that the workers' folders take.
void Supervisor::Abandon() {
  workers_.clear();
  EndStrays();
  std::error_code ignored;
  for (const auto& folder : std::filesystem::directory_iterator(scratch_.path(), ignored))
    std::filesystem::remove_all(folder, ignored);
}

// Only taking room finds out about quotas and inodes too.
void Supervisor::RequireRoom() const {
  const std::filesystem::path trial = scratch_.path() / ".trial";
  const Descriptor file(open(trial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const int error = file ? posix_fallocate(file.get(), 0, kLeastRoom) : errno;
  unlink(trial.c_str());
  if (std::ranges::count(kNoRoomErrors, error) > 0) ThrowNoRoom(error);
  if (error) throw std::system_error(error, std::generic_category(), trial);
}

void Supervisor::EndStrays() const {
  std::set<pid_t> spared = target_.Processes();
  for (const auto& [id, worker] : workers_) spared.insert(id);
  os::EndChildrenExcept(spared);
}

std::optional<int> Supervisor::FreeCore() const {
  for (const int core : cores_) {
    const auto has_it = [core](const auto& entry) { return entry.second.core == core; };
    if (std::ranges::none_of(workers_, has_it)) return core;
  }
  return std::nullopt;
}

void Supervisor::Launch(const harness::TestCase& test) {
  NoticeSuspension();
  const Worker worker{&test, scratch_.path() / test.id, WallClock(), WallClock() + LimitOf(test),
                      FreeCore()};
  std::filesystem::create_directory(worker.folder);
  target_.BeforeTest(test);
  last_awake_ = WallClock();  // That may have booted a guest.
  fflush(nullptr);
  const pid_t supervisor = getpid();
  const pid_t id = OrThrow(fork(), "fork");
  if (id == 0) Work(worker, supervisor);
  workers_.emplace(id, worker);
}

void Supervisor::Work(const Worker& worker, pid_t supervisor) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  // What an SM leaves behind stays with its worker, where other workers' ends do not touch it.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (worker.core) os::StayOn(*worker.core);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  SaveEvidenceOnDeath(worker.folder);
  try {
    const harness::Environment environment{
        target_,       seed_,
        worker.folder, capturing_ ? worker.folder / kCaptureFile : "",
        slowdown_,     [&](Duration span) { worker.extension.Add(span.count()); }};
    const report::Report result{
        .tests = {ResultOf(*worker.test, RunTest(*worker.test, environment))}};
    report::WriteWhole(worker.folder / kResultFile, ToJson(result));
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const std::system_error*>(&error);
    if (failure && IsLackOfRoom(*failure)) _exit(kExitNoRoom);
    fmt::print(stderr, "ibconform: {}: {}\n", worker.test->id, error.what());
  }
  std::exit(0);  // Unwinds nothing of the supervisor's, but lets coverage data be written.
}

void Supervisor::NoticeSuspension() {
  const Duration gap = WallClock() - std::exchange(last_awake_, WallClock());
  if (gap < kSuspension) return;
  for (auto& [id, worker] : workers_) {
    worker.deadline += gap;
    worker.was_suspended = true;
  }
}

// Each side's clock has jumped, and one may have run while the other stood. That proves nothing.
bool Supervisor::RunsAgain(const Worker& worker, Verdict verdict) {
  if (!worker.was_suspended || is_attended_ || verdict == Verdict::kPass ||
      repeated_.count(worker.test) == kMostRepeats)
    return false;
  repeated_.insert(worker.test);
  std::filesystem::remove_all(worker.folder);
  Launch(*worker.test);
  return true;
}

void Supervisor::EnforceDeadlines() {
  for (auto& [id, worker] : workers_) {
    if (!worker.overdue) worker.deadline += Duration(worker.extension.Take());
    if (is_attended_ || WallClock() < worker.deadline) continue;
    kill(id, worker.overdue ? SIGKILL : SIGALRM);
    worker.overdue = true;
    worker.deadline = WallClock() + kTimeToDie;
  }
}

bool Supervisor::Collect(const Sink& sink) {
  int status = 0;
  for (pid_t id = 0; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
    NoticeSuspension();
    const auto ended = workers_.extract(id);
    if (!ended) continue;
    const Worker& worker = ended.mapped();
    target_.AfterTest(*worker.test);
    EndStrays();
    last_awake_ = WallClock();

    if (WIFEXITED(status) && WEXITSTATUS(status) == kExitNoRoom) ThrowNoRoom(ENOSPC);
    report::TestResult result = ResultOf(*worker.test, OutcomeOf(worker, status));
    if (RunsAgain(worker, result.outcome.verdict)) continue;
    // Before its folder is removed, which would hide that the SM or the capture had no room.
    if (result.outcome.verdict != Verdict::kPass) RequireRoom();
    RequireNoComplaintOfRoom(result.outcome, worker.folder);
    result.seconds = std::chrono::duration<double>(WallClock() - worker.started).count();
    const bool going = sink(std::move(result), worker.folder);
    std::filesystem::remove_all(worker.folder);
    if (!going) return false;
  }
  return true;
}

harness::Outcome Supervisor::OutcomeOf(const Worker& worker, int wait_status) const {
  if (wait_status == 0 && std::filesystem::exists(worker.folder / kResultFile)) {
    return report::ReadReport(worker.folder / kResultFile).tests.at(0).outcome;
  }
  const std::string ending =
      worker.overdue ? fmt::format("hung: it was ended after {} s", LimitOf(*worker.test) / 1s)
                     : os::Ending(wait_status).text();
  const std::string backtrace = os::BacktraceIn(worker.folder / kStackFile, os::Code::kOurs);
  if (wait_status == 0 || !target_.RunsInProcess())
    return {.verdict = Verdict::kError,
            .message = "the test's worker " + ending +
                       (worker.overdue ? "; --time-limit gives it longer" : "") + backtrace};
  return {
      .verdict = Verdict::kFail,
      .message = "the implementation " + ending + backtrace,
      .findings = {{.requirement = std::string(worker.test->verifies.requirements.at(0)->id),
                    .check = "the implementation keeps running",
                    .how = NameOf(worker.overdue ? harness::Loss::kHung : harness::Loss::kEnded),
                    .differences = {{.actual = "it " + ending + backtrace}}}}};
}

}  // namespace ibconform::runner
