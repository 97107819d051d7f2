#include "conformance/cli/guest_command.h"

#include <fmt/format.h>

#include "conformance/cli/guest_terminal.h"
#include "conformance/targets/linux/guest.h"
#include "conformance/targets/linux/inspection.h"

namespace ibconform::cli {
namespace {

constexpr size_t kLostFilesShown = 10;

// A guest has its node to itself.
fabric::Port& SmPortBesideGuest(const FabricOptions& options, Simulation& simulation) {
  const fabric::Fabric& fabric = simulation.fabric();
  if (!options.sm_host.empty()) return fabric.FindEndPort(options.sm_host);
  for (const bool switches : {false, true}) {
    for (fabric::Port* port : fabric.EndPorts()) {
      if (&port->node() != &simulation.home().node() && port->node().is_switch() == switches)
        return *port;
    }
  }
  throw std::runtime_error("the guest's host is cabled to nothing");
}

// Nothing if the guest is lost first, or a signal comes.
std::optional<int> WaitStatusInGuest(Simulation& simulation, guest::Guest& guest,
                                     const std::vector<std::string>& command) {
  simulation.console().Start();
  const GuestTerminal terminal(guest, command);
  simulation.RunUntil([&] { return terminal.status() || guest.loss(); });
  return terminal.status();
}

void SettleFiles(guest::Guest& guest) {
  const std::vector<std::string> lost = guest::FlushFiles(guest);
  if (lost.empty()) return;
  const size_t shown = std::min(lost.size(), kLostFilesShown);
  Say(stderr,
      fmt::format("ibconform: these were the guest's own, and end with it: {}{}\n",
                  fmt::join(std::span(lost).first(shown), ", "),
                  shown < lost.size() ? fmt::format(" and {} more", lost.size() - shown) : ""));
}

}  // namespace

guest::Software SoftwareOf(const LinuxOptions& options) {
  return {*options.kernel, {options.modules.begin(), options.modules.end()}, options.rdma_core};
}

int RunInGuest(const FabricOptions& options, const std::optional<SmPlan>& sm) {
  const fabric::Topology topology = fabric::LoadTopology(options.topology);
  const guest::BootFiles files(SoftwareOf(options.guest), guest::Writes::kReachHost);
  const guest::Machine machine(files);
  guest::Boot(machine);  // Before the fabric's clock starts.
  if (!options.guest.modules.empty() || files.rdma_core) guest::Inspect(machine, files);
  Simulation simulation(options.simulation, topology, options.host, stderr);
  if (simulation.home().node().is_switch()) throw std::runtime_error("a guest cannot be a switch");
  fabric::Port& sm_port = SmPortBesideGuest(options, simulation);
  guest::Guest guest(machine, simulation.fabric(), simulation.home().node());
  if (const std::optional<std::string> trouble = guest.Trouble())
    throw std::runtime_error("the guest did not start: " + *trouble);
  simulation.BringUp(sm, sm_port);

  const std::optional<int> status =
      WaitStatusInGuest(simulation, guest, options.simulation.command);
  if (!guest.loss()) SettleFiles(guest);
  if (simulation.is_stopping()) return simulation.Finish(0);
  for (const std::string& line : guest.Diagnostics())
    Say(stderr, fmt::format("ibconform: the adapter: {}\n", line));
  const std::optional<std::string> trouble = guest.Trouble();
  if (trouble) Say(stderr, fmt::format("ibconform: the guest is in trouble: {}\n", *trouble));
  return simulation.Finish(trouble ? kExitFailure : ExitStatusOf(*status));
}

}  // namespace ibconform::cli
