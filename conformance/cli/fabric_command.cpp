#include <fmt/format.h>
#include <unistd.h>

#include "conformance/cli/guest_command.h"
#include "conformance/cli/replay.h"
#include "conformance/cli/simulation.h"

namespace ibconform::cli {
namespace {

std::optional<SmPlan> SmPlanOf(const FabricOptions& options) {
  const SimulationOptions& given = options.simulation;
  if (given.sm.program != "none") return SmPlan(given);
  if (given.sm.profile.empty() && given.settings.empty() && options.sm_host.empty())
    return std::nullopt;
  throw std::runtime_error("--sm none excludes --profile, --set and --sm-host");
}

// The command would find out too, but only once the subnet is up.
void RequireInheritedHost(const fabric::Fabric& fabric) try {
  if (const std::string host = bridge::ChosenHost(); !host.empty()) fabric.FindEndPort(host);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("IBCONFORM_HOST or SIM_HOST: {}", error.what()));
}

void TellHowToAttach(const bridge::Bridge& bridge) {
  std::string variables;
  for (const auto& [name, value] : bridge.Environment())
    variables += fmt::format(" {}={}", name, ShellWord(value));
  fmt::print(stderr,
             "Help lists the commands. To attach another shell to this fabric:\n  export{}\n",
             variables);
}

int RunOnBridge(const FabricOptions& options, const std::optional<SmPlan>& sm) {
  std::optional<os::Command> command = FindCommand(options.simulation.command);
  // Standard output belongs to the command, if there is one.
  Simulation simulation(options.simulation, fabric::LoadTopology(options.topology), options.host,
                        command ? stderr : stdout);
  if (command) RequireInheritedHost(simulation.fabric());
  const fabric::Fabric& fabric = simulation.fabric();
  simulation.BringUp(
      sm, options.sm_host.empty() ? FirstHost(fabric) : fabric.FindEndPort(options.sm_host));
  if (simulation.is_stopping()) return simulation.Finish(0);
  if (!command) {
    if (isatty(STDIN_FILENO)) TellHowToAttach(simulation.bridge());
    return simulation.RunConsole();
  }
  command->environment.merge(simulation.bridge().Environment());
  simulation.console().Start();
  return simulation.Await(os::Process(*command, simulation.scheduler()));
}

}  // namespace

int RunFabric(const FabricOptions& options) {
  const std::optional<SmPlan> sm = SmPlanOf(options);
  return options.guest.kernel ? RunInGuest(options, sm) : RunOnBridge(options, sm);
}

}  // namespace ibconform::cli
