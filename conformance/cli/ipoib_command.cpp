// Two IPoIB hosts and an SM on one switch, with this machine's kernel as the IP stack of each host.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "conformance/cli/console_input.h"
#include "conformance/cli/simulation.h"
#include "conformance/targets/hosts/ipoib/hosts.h"
#include "conformance/targets/hosts/tap/tap_host.h"

namespace ibconform::cli {
namespace {

namespace ipoib = targets::ipoib;

ipoib::Listener LoggerFor(const std::string& host) {
  return {.on_log = [=](const std::string& message) {
    Say(stderr, fmt::format("ibconform: {}: {}\n", host, message));
  }};
}

ipoib::Plugin DatapathIn(const std::filesystem::path& library) {
  return library.empty() ? ipoib::Plugin() : ipoib::Plugin::Load(library);
}

class TapHosts {
 public:
  TapHosts(Simulation& simulation, const std::filesystem::path& plugin)
      : simulation_(simulation),
        datapaths_{ipoib::Hosts(simulation.stacks(), DatapathIn(plugin), LoggerFor("host1")),
                   ipoib::Hosts(simulation.stacks(), {}, LoggerFor("host2"))} {
    try {
      for (auto& host : hosts_) host.emplace(simulation.scheduler());
    } catch (const std::system_error& error) {
      throw std::runtime_error(fmt::format("TAP is not allowed here: {}", error.what()));
    }
  }

  void OpenInterfaces(harness::IpoibMode mode) {
    for (const size_t i : {0, 1}) {
      fabric::Port& port = simulation_.fabric().FindEndPort(fmt::format("host{}", i + 1));
      interfaces_[i] = &datapaths_[i].Open(port, {.mode = mode});
    }
  }

  void Connect() {
    for (const size_t i : {0, 1}) {
      const auto ready = [&] { return interfaces_[i]->carrier() || simulation_.is_stopping(); };
      if (!simulation_.scheduler().RunUntil(ready, 30s))
        throw std::runtime_error(fmt::format("host{} has not joined the broadcast group", i + 1));
      if (simulation_.is_stopping()) return;
      hosts_[i]->Connect(*interfaces_[i], {fmt::format("192.0.2.{}/24", i + 1),
                                           fmt::format("2001:db8::{}/64", i + 1)});
    }
    // Each host must be in its groups before the other looks for it there.
    simulation_.scheduler().RunFor(100ms);
  }

  int RunCommand(os::Command command) {
    const std::filesystem::path pipe = simulation_.scratch() / "console";
    OrThrow(mkfifo(pipe.c_str(), 0600), "mkfifo");
    // As a writer too, so that it does not end with each of the command's writers.
    const Descriptor commands(OrThrow(open(pipe.c_str(), O_RDWR | O_CLOEXEC), "open"));
    ConsoleInput input(simulation_.console(), simulation_.scheduler(), commands.get());

    command.environment["IBCONFORM_HOST1"] = hosts_[0]->space().path();
    command.environment["IBCONFORM_HOST2"] = hosts_[1]->space().path();
    command.environment["IBCONFORM_CONSOLE"] = pipe;
    simulation_.console().Start();
    std::optional<os::Process> process;
    hosts_[0]->space().Inside([&] {
      process.emplace(simulation_.Attach(command, simulation_.fabric().FindEndPort("host1")),
                      simulation_.scheduler());
    });
    return simulation_.Await(*process);
  }

  void TellHowToEnter() const {
    for (const size_t i : {0, 1}) {
      fmt::print(stderr,
                 "host{0} is 192.0.2.{0} and 2001:db8::{0}. To enter it: nsenter --net={1}\n",
                 i + 1, hosts_[i]->space().path());
    }
  }

 private:
  Simulation& simulation_;
  std::array<ipoib::Hosts, 2> datapaths_;
  std::array<harness::IpoibEndpoint*, 2> interfaces_{};
  std::array<std::optional<targets::TapHost>, 2> hosts_;
};

}  // namespace

int RunIpoib(const IpoibOptions& options) {
  const SmPlan sm(options.simulation);
  const std::optional<os::Command> command = FindCommand(options.simulation.command);
  Simulation simulation(options.simulation, fabric::LoadTopology("star:3"), "host0", stderr);
  TapHosts hosts(simulation, options.plugin);

  simulation.StartCapture();
  simulation.StartSm(sm, simulation.home());
  hosts.OpenInterfaces(options.mode == "connected" ? harness::IpoibMode::kConnected
                                                   : harness::IpoibMode::kDatagram);
  simulation.AwaitUp(sm, simulation.home());
  hosts.Connect();
  if (simulation.is_stopping()) return simulation.Finish(0);
  if (command) return hosts.RunCommand(*command);
  hosts.TellHowToEnter();
  return simulation.RunConsole();
}

}  // namespace ibconform::cli
