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

// A variable that is left in the user's shell counts only without --host.
fabric::Port& PortOfCommand(const FabricOptions& options, Simulation& simulation) try {
  const std::string inherited = options.host.empty() ? bridge::ChosenHost() : "";
  return inherited.empty() ? simulation.home() : simulation.fabric().FindEndPort(inherited);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("IBCONFORM_HOST or SIM_HOST: {}", error.what()));
}

fabric::Port& PortOfSm(const FabricOptions& options, const fabric::Fabric& fabric) {
  return options.sm_host.empty() ? FirstHost(fabric) : fabric.FindEndPort(options.sm_host);
}

int RunConsole(const FabricOptions& options, const std::optional<SmPlan>& sm) {
  Simulation simulation(options.simulation, fabric::LoadTopology(options.topology), options.host,
                        stdout);
  simulation.BringUp(sm, PortOfSm(options, simulation.fabric()));
  if (simulation.is_stopping()) return simulation.Finish(0);
  if (isatty(STDIN_FILENO)) {
    fmt::print(stderr, "Help lists the commands. For a shell on this fabric:\n  {} attach {}\n",
               ShellWord(program_invocation_name), simulation.name());
  }
  return simulation.RunConsole();
}

// Standard output belongs to the command.
int RunCommand(const os::Command& command, const FabricOptions& options,
               const std::optional<SmPlan>& sm) {
  Simulation simulation(options.simulation, fabric::LoadTopology(options.topology), options.host,
                        stderr);
  fabric::Port& port = PortOfCommand(options, simulation);
  os::RequireIsolation();
  simulation.BringUp(sm, PortOfSm(options, simulation.fabric()));
  if (simulation.is_stopping()) return simulation.Finish(0);
  simulation.console().Start();
  return simulation.Await(os::Process(simulation.Attach(command, port), simulation.scheduler()));
}

}  // namespace

int RunFabric(const FabricOptions& options) {
  const std::optional<SmPlan> sm = SmPlanOf(options);
  if (options.guest.kernel) return RunInGuest(options, sm);
  const std::optional<os::Command> command = FindCommand(options.simulation.command);
  return command ? RunCommand(*command, options, sm) : RunConsole(options, sm);
}

}  // namespace ibconform::cli
