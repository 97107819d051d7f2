// A program on the fabric of another `ibconform fabric`, isolated as that one's own are.
#include "conformance/cli/simulation.h"

namespace ibconform::cli {
namespace {

std::string UsersShell() {
  const char* shell = getenv("SHELL");
  return shell && *shell ? shell : "sh";
}

}  // namespace

int Attach(const AttachOptions& options) {
  const os::Command command =
      *FindCommand(options.command.empty() ? std::vector{UsersShell()} : options.command);
  const bridge::Address address =
      bridge::AddressOn(options.fabric, options.host.empty() ? bridge::ChosenHost() : options.host);
  const os::Scratch scratch;
  const bridge::Attacher attacher;
  os::Signals signals;
  fabric::Scheduler scheduler;
  const os::Process process(attacher.Attach(command, address, scratch.path()), scheduler);
  scheduler.Watch(signals.descriptor(), [&] { signals.StopRequest(); });
  std::optional<int> signal;
  scheduler.RunUntil([&] { return process.ending() || (signal = signals.StopRequest()); },
                     kForEver);
  if (signal) PassOn(*signal, process, scheduler);
  return process.ending() ? process.ending()->shell_status() : ExitStatusForSignal(*signal);
}

}  // namespace ibconform::cli
