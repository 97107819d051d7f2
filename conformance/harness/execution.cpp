#include "conformance/harness/execution.h"

#include <fmt/format.h>

#include "conformance/harness/breakdown.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/exchange.h"
#include "conformance/harness/recorder.h"
#include "conformance/harness/scenario.h"
#include "conformance/spec/requirements/liveness.h"

namespace ibconform::harness {
namespace {

void FailAsUnsound(const std::string& how) {
  Fail({req::kStackStaysSound, kStackIsSound}, {{.actual = how}});
}

void Guarded(Recorder& recorder, const Target& target, const std::function<void()>& action) {
  try {
    action();
  } catch (const EndOfTest& end) {
    recorder.End(end);
  } catch (const Breakdown& breakdown) {
    // Under any other target, the code that has thrown is our equipment.
    if (target.RunsInProcess()) FailAsUnsound(breakdown.what());
    recorder.End({target.RunsInProcess() ? Verdict::kFail : Verdict::kError, breakdown.what()});
  } catch (const std::exception& error) {
    recorder.End({Verdict::kError, error.what()});
  }
}

bool IsOfVerbs(const TestCase& test) {
  return std::ranges::count(test.needs.roles, spec::Role::kVerbs) > 0;
}

bool MayBeChance(const Outcome& outcome) {
  return !outcome.findings.empty() && !outcome.findings.back().Is(Loss::kHung);
}

// Others use a live subnet too. If it is no longer as it was walked, nothing can be blamed.
void ExcuseIfStale(Subnet& subnet, Outcome& outcome) {
  if (!MayBeChance(outcome) || !subnet.HasChanged()) return;
  outcome.verdict = Verdict::kInconclusive;
  outcome.message = "the subnet has changed since the run began";
  outcome.findings.clear();
}

Outcome RunOnce(const TestCase& test, const Environment& environment) {
  Recorder recorder(test, environment.target);
  Scenario scenario(test, environment);
  const auto packets_so_far = [&] {
    return scenario.started() ? scenario.started()->wire().sent().size() : 0;
  };
  std::optional<size_t> packets_at_first_finding;
  recorder.OnFirstFinding([&] { packets_at_first_finding = packets_so_far(); });

  Guarded(recorder, environment.target, [&] {
    test.body(scenario);
    if (scenario.started()) scenario.started()->EndScenario();
    if (scenario.started()) scenario.started()->RunTeardownChecks();
  });
  Subnet* subnet = scenario.started();
  if (!subnet) return recorder.Conclude();

  const size_t packets = packets_at_first_finding.value_or(packets_so_far());
  subnet->EndScenario();
  Guarded(recorder, environment.target, [&] { subnet->RequireSmsAnswer(); });
  Guarded(recorder, environment.target, [&] {
    for (const std::string& trouble : subnet->FinishStacks()) FailAsUnsound(trouble);
  });
  Outcome outcome = recorder.Conclude();
  ExcuseIfStale(*subnet, outcome);
  // The requests on a live subnet have its keys, and a test of the verbs makes none.
  if (outcome.verdict != Verdict::kPass && outcome.verdict != Verdict::kNotApplicable)
    AddExchange(*subnet, packets, !environment.target.LiveTopology() && !IsOfVerbs(test), outcome);
  return outcome;
}

}  // namespace

std::optional<std::string> UnmetNeed(const TestCase& test, const Target& target) {
  for (const spec::Role role : test.needs.roles) {
    if (!target.Tests(role)) return fmt::format("the target has no {} under test", NameOf(role));
  }
  for (const Ability ability : test.needs.abilities) {
    if (!target.Has(ability)) return fmt::format("the target does not offer {}", NameOf(ability));
  }
  return std::nullopt;
}

// On a live subnet, another host's join or a new route can come between two questions.
Outcome RunTest(const TestCase& test, const Environment& environment) {
  Outcome first = RunOnce(test, environment);
  if (!environment.target.LiveTopology() || IsOfVerbs(test) || !MayBeChance(first)) return first;
  Outcome second = RunOnce(test, environment);
  if (!second.findings.empty()) return second;
  return {.verdict = Verdict::kInconclusive,
          .message = "this did not come again: " + first.message};
}

}  // namespace ibconform::harness
