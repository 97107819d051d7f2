#include "conformance/cli/guest_runs.h"

#include <fmt/format.h>

#include "conformance/cli/replay.h"
#include "conformance/cli/report/files.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/scenario.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/targets/linux/linux_target.h"
#include "conformance/targets/remote/remote_command.h"

namespace ibconform::cli {
namespace {

using harness::TestCase;
using spec::Role;

constexpr std::string_view kSoftRoceSuffix = "@rxe";
constexpr size_t kBatchSize = 64;
// A batch that troubles the kernel is halved until the test is found. Each try costs a boot.
constexpr unsigned kMostSplits = 16;
constexpr Duration kLongestBatch = 900s;

// The subnet is ours, so tests may change it.
constexpr const char* kMakeLab = R"(
  cat >/tmp/lab.toml <<END
schema = 1
sa_key = "0x1"
host = "host1"
switch = "switch1"
may_change = ["host0", "host1", "switch1", "sm"]
allow_stray_packets = true
END
)";

constexpr const char* kMakeSoftRoce = R"(
  modprobe -a crc32_generic dummy rdma_rxe
  ip address add 192.0.2.1/24 dev dummy0
  ip link set dummy0 up
  rdma link add rxe0 type rxe netdev dummy0
)";

bool NeedsOnly(const TestCase& test, std::initializer_list<Role> roles) {
  return test.needs.abilities.empty() && !test.needs.roles.empty() &&
         std::ranges::all_of(test.needs.roles,
                             [&](Role role) { return std::ranges::count(roles, role) > 0; });
}

bool IsOfVerbs(const TestCase& test) { return NeedsOnly(test, {Role::kVerbs}); }

// These judge our own SA and agents, and are here to try the way to them through the kernel.
bool IsOfTheSubnet(const TestCase& test) {
  return NeedsOnly(test, {Role::kSma, Role::kPma, Role::kSa});
}

// The report leaves the worker as the note of a result.
void RunInside(harness::Scenario& test, const std::string& script) {
  harness::Subnet& subnet = test.Start({.start_sm = false});
  // The run inside judges its own traffic, some of which is malformed on purpose.
  subnet.control().StopAllIntercepting();
  guest::Guest& guest = guest::GuestOn(subnet.bench(), subnet.port("host0").node());
  subnet.StartSm(subnet.sm_port());
  subnet.AwaitUp();
  const remote::ScriptResult result = remote::RunScript(guest, script, kLongestBatch);
  if (guest.loss()) return;
  if (!result.succeeded) throw std::runtime_error("in the guest: " + result.errors);
  harness::Expect("the guest gives a report", true);
  harness::Note(result.output);
}

}  // namespace

GuestRuns::GuestRuns(std::vector<const TestCase*>& tests, uint64_t seed) : seed_(seed) {
  for (const bool on_soft_roce : {false, true}) {
    Batch batch{on_soft_roce};
    for (const TestCase* test : tests) {
      if (IsOfVerbs(*test) || (!on_soft_roce && IsOfTheSubnet(*test))) batch.tests.push_back(test);
      if (batch.tests.size() == kBatchSize)
        waiting_.push_back(Carry(std::exchange(batch, {on_soft_roce})));
    }
    if (!batch.tests.empty()) waiting_.push_back(Carry(batch));
  }
  std::erase_if(tests,
                [](const TestCase* test) { return IsOfVerbs(*test) || IsOfTheSubnet(*test); });
}

const TestCase* GuestRuns::Carry(Batch batch) {
  std::string script = fmt::format(
      "{}rm -rf /tmp/results\n{} run --device {} --seed {} --out /tmp/results",
      batch.on_soft_roce ? kMakeSoftRoce : kMakeLab,
      ShellWord(std::filesystem::read_symlink("/proc/self/exe")),
      batch.on_soft_roce ? "rxe0" : "mthca0 --lab /tmp/lab.toml --allow-changes", seed_);
  for (const TestCase* test : batch.tests) script += " --filter " + test->id;
  script += " >/dev/null || [ $? = 1 ]\ncat /tmp/results/report.json";

  const TestCase& carrier = carriers_.emplace_back(
      TestCase{fmt::format("batch{}", carriers_.size()), harness::Verifies(req::kStackStaysSound),
               harness::Needs(harness::Deadline(kLongestBatch)),
               [script](harness::Scenario& test) { RunInside(test, script); }});
  batches_.emplace(carrier.id, std::move(batch));
  return &carrier;
}

size_t GuestRuns::result_count() const {
  size_t count = 0;
  for (const TestCase* carrier : waiting_) count += batches_.at(carrier->id).tests.size();
  return count;
}

std::set<std::string> GuestRuns::SecondIds() {
  std::set<std::string> ids;
  for (const TestCase* test : harness::AllTests()) {
    if (IsOfVerbs(*test)) ids.insert(test->id + std::string(kSoftRoceSuffix));
  }
  return ids;
}

std::string GuestRuns::TestOf(const std::string& result) {
  return result.substr(0, result.find(kSoftRoceSuffix));
}

void GuestRuns::Run(Supervisor& supervisor, const std::vector<const TestCase*>& others,
                    unsigned jobs, const Supervisor::Sink& sink) {
  waiting_.insert(waiting_.end(), others.begin(), others.end());
  for (bool going = true; going && !waiting_.empty() && !supervisor.StopRequest();) {
    supervisor.Run(std::exchange(waiting_, {}), jobs,
                   [&](const report::TestResult& result, const std::filesystem::path& folder) {
                     const auto batch = batches_.find(result.id);
                     going = batch == batches_.end() ? sink(result, folder)
                                                     : Unpack(batch->second, result, folder, sink);
                     return going;
                   });
  }
}

bool GuestRuns::Unpack(const Batch& batch, const report::TestResult& carried,
                       const std::filesystem::path& folder, const Supervisor::Sink& sink) {
  const bool troubled = carried.outcome.verdict == report::Verdict::kFail;
  if (troubled && batch.tests.size() > 1 && splits_++ < kMostSplits) {
    const auto middle = batch.tests.begin() + std::ssize(batch.tests) / 2;
    waiting_.push_back(Carry({batch.on_soft_roce, {batch.tests.begin(), middle}}));
    waiting_.push_back(Carry({batch.on_soft_roce, {middle, batch.tests.end()}}));
    return true;
  }
  report::Report inside{.stopped = carried.outcome.message};
  if (carried.outcome.verdict == report::Verdict::kPass) {
    report::WriteWhole(folder / "inside.json", carried.outcome.notes.at(0));
    inside = report::ReadReport(folder / "inside.json");
  }
  return std::ranges::all_of(batch.tests, [&](const TestCase* test) {
    const auto found = std::ranges::find(inside.tests, test->id, &report::TestResult::id);
    report::TestResult result =
        found != inside.tests.end()
            ? *found
            : ResultOf(*test,
                       troubled ? carried.outcome : harness::Outcome{.message = inside.stopped});
    if (troubled) result.outcome.notes.clear();
    result.capture.clear();
    if (batch.on_soft_roce) result.id += kSoftRoceSuffix;
    return sink(std::move(result), folder);
  });
}

}  // namespace ibconform::cli
