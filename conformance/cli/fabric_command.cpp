#include <fmt/format.h>
#include <unistd.h>

#include "conformance/cli/guest_terminal.h"
#include "conformance/cli/replay.h"
#include "conformance/cli/simulation.h"
#include "conformance/targets/linux/guest.h"

namespace ibconform::cli {
namespace {

std::optional<SmPlan> SmPlanOf(const FabricOptions& options) {
  const SimulationOptions& given = options.simulation;
  if (given.sm.program != "none") return SmPlan(given);
  if (given.sm.profile.empty() && given.settings.empty() && options.sm_host.empty())
    return std::nullopt;
  throw std::runtime_error("--sm none excludes --profile, --set and --sm-host");
}

// A guest has its node to itself.
fabric::Port& SmPortOf(const FabricOptions& options, Simulation& simulation) {
  const fabric::Fabric& fabric = simulation.fabric();
  if (!options.sm_host.empty()) return fabric.FindEndPort(options.sm_host);
  if (!options.kernel) return FirstHost(fabric);
  for (const bool switches : {false, true}) {
    for (fabric::Port* port : fabric.EndPorts()) {
      if (&port->node() != &simulation.home().node() && port->node().is_switch() == switches)
        return *port;
    }
  }
  throw std::runtime_error("the guest's host is cabled to nothing");
}

void BringUp(Simulation& simulation, const std::optional<SmPlan>& sm, fabric::Port& sm_port) {
  simulation.StartCapture();
  if (!sm) return;
  simulation.StartSm(*sm, sm_port);
  simulation.AwaitUp(*sm, sm_port);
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
  std::optional<targets::Command> command = FindCommand(options.simulation.command);
  // Standard output belongs to the command, if there is one.
  Simulation simulation(options.simulation, fabric::LoadTopology(options.topology), options.host,
                        command ? stderr : stdout);
  if (command) RequireInheritedHost(simulation.fabric());
  BringUp(simulation, sm, SmPortOf(options, simulation));
  if (simulation.is_stopping()) return simulation.Finish(0);
  if (!command) {
    if (isatty(STDIN_FILENO)) TellHowToAttach(simulation.bridge());
    return simulation.RunConsole();
  }
  command->environment.merge(simulation.bridge().Environment());
  simulation.console().Start();
  return simulation.Await(targets::Process(*command, simulation.scheduler()));
}

// Nothing if the guest is lost first, or a signal comes.
std::optional<int> WaitStatusInGuest(Simulation& simulation, guest::Guest& guest,
                                     const std::vector<std::string>& command) {
  simulation.console().Start();
  const GuestTerminal terminal(guest, command);
  simulation.RunUntil([&] { return terminal.status() || guest.loss(); });
  return terminal.status();
}

int RunInGuest(const FabricOptions& options, const std::optional<SmPlan>& sm) {
  const fabric::Topology topology = fabric::LoadTopology(options.topology);
  const guest::Machine machine{guest::BootFiles(*options.kernel)};
  guest::Boot(machine);  // Before the fabric's clock starts.
  Simulation simulation(options.simulation, topology, options.host, stderr);
  if (simulation.home().node().is_switch()) throw std::runtime_error("a guest cannot be a switch");
  fabric::Port& sm_port = SmPortOf(options, simulation);
  guest::Guest guest(machine, simulation.fabric(), simulation.home().node());
  if (const std::optional<std::string> trouble = guest.Trouble())
    throw std::runtime_error("the guest did not start: " + *trouble);
  BringUp(simulation, sm, sm_port);

  const std::optional<int> status =
      WaitStatusInGuest(simulation, guest, options.simulation.command);
  if (simulation.is_stopping()) return simulation.Finish(0);
  for (const std::string& line : guest.Diagnostics())
    Say(stderr, fmt::format("ibconform: the adapter: {}\n", line));
  const std::optional<std::string> trouble = guest.Trouble();
  if (trouble) Say(stderr, fmt::format("ibconform: the guest is in trouble: {}\n", *trouble));
  return simulation.Finish(trouble ? kExitFailure : ExitStatusOf(*status));
}

}  // namespace

int RunFabric(const FabricOptions& options) {
  const std::optional<SmPlan> sm = SmPlanOf(options);
  return options.kernel ? RunInGuest(options, sm) : RunOnBridge(options, sm);
}

}  // namespace ibconform::cli
