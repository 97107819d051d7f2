#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/console_input.h"
#include "conformance/cli/guest_terminal.h"
#include "conformance/cli/report/text.h"
#include "conformance/cli/scratch.h"
#include "conformance/cli/signals.h"
#include "conformance/cli/subnet_watch.h"
#include "conformance/fabric/capture.h"
#include "conformance/targets/external_sm.h"
#include "conformance/targets/linux/guest.h"
#include "conformance/targets/reference.h"

namespace ibconform::cli {
namespace {

constexpr Duration kForEver = std::chrono::hours(24 * 365);

fabric::Port& FirstHost(const fabric::Fabric& fabric) {
  for (fabric::NodeIndex i = 0; i < fabric.node_count(); ++i) {
    if (fabric.node(i).type() == spec::NodeType::kHost) return fabric.node(i).first_end_port();
  }
  return fabric.node(0).first_end_port();
}

// A guest has its node to itself.
fabric::Port& DefaultSmPort(const fabric::Fabric& fabric, const fabric::Port* guest) {
  if (!guest) return FirstHost(fabric);
  for (const bool switches : {false, true}) {
    for (fabric::Port* port : fabric.EndPorts()) {
      if (&port->node() != &guest->node() && port->node().is_switch() == switches) return *port;
    }
  }
  throw std::runtime_error("the guest's host is cabled to nothing");
}

int ExitStatusOf(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                : ExitStatusForSignal(WTERMSIG(wait_status));
}

harness::SmSettings ParseSettings(const std::vector<std::string>& assignments) {
  harness::SmSettings settings;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      throw std::runtime_error(fmt::format("--set {}: expected NAME=VALUE", assignment));
    settings = settings.With({assignment.substr(0, equals), ""}, assignment.substr(equals + 1));
  }
  return settings;
}

// Files and descriptions may hold anything, and must not drive the terminal.
void Say(FILE* stream, const std::string& text) {
  fmt::print(stream, "{}", isatty(fileno(stream)) ? report::Printable(text) : text);
  std::fflush(stream);
}

// A fabric with its SM, and the bridge by which programs reach it.
class Site {
 public:
  Site(const FabricOptions& options, const fabric::Topology& topology)
      : fabric_(topology, options.seed),
        // Standard output belongs to the command, if there is one.
        console_(fabric_,
                 std::bind_front(Say, options.command.empty() && !options.kernel ? stdout : stderr),
                 [](const std::string& text) { Say(stderr, "ibconform: " + text); }),
        capture_(options.pcap.empty() ? nullptr
                                      : std::make_unique<fabric::Capture>(fabric_, options.pcap)),
        home_(options.host.empty() ? FirstHost(fabric_) : fabric_.FindEndPort(options.host)),
        sm_port_(options.sm_host.empty() ? DefaultSmPort(fabric_, options.kernel ? &home_ : nullptr)
                                         : fabric_.FindEndPort(options.sm_host)) {
    fabric_.scheduler().Watch(signals_.descriptor(),
                              [this] { stop_request_ = signals_.StopRequest(); });
    for (const std::string& warning : topology.warnings) {
      Say(stderr, fmt::format("ibconform: warning: {}\n", warning));
    }
    for (const std::string& command : topology.commands) console_.Type(command);
    if (console_.failed()) throw std::runtime_error(options.topology + ": a 'do' line failed");
    if (!options.script.empty()) console_.Load(options.script);
  }

  void StartSm(const FabricOptions& options) {
    const harness::SmSettings settings = ParseSettings(options.settings);
    if (options.sm == "reference") {
      sm_ = targets::StartReferenceSm(stations_.At(sm_port_), settings);
    } else {
      const targets::SmProgram program = targets::SmProgram::Find(options.sm, options.profile);
      sm_ = StartExternalSm(program, settings, bridge_, fabric_, sm_port_, scratch_.path() / "sm");
    }
    const std::optional<std::string> trouble = AwaitSubnetUp(
        stations_.At(sm_port_), fabric_, *sm_, [this] { return stop_request_.has_value(); });
    if (trouble)
      throw std::runtime_error(report::Printable(fmt::format("{}: {}", options.sm, *trouble)));
  }

  int RunCommand(std::vector<std::string> arguments) {
    if (stop_request_) return ExitStatusForSignal(*stop_request_);
    arguments[0] = targets::FindProgram(arguments[0]);
    targets::Command command{std::move(arguments), bridge_.Environment()};
    command.environment["PATH"] = targets::ExtendedPath();
    console_.Start();
    const targets::Process process(command, fabric_.scheduler());

    RunUntil([&] { return process.status() || stop_request_; });
    if (!process.status()) {
      process.Signal(*stop_request_);
      fabric_.scheduler().RunUntil([&] { return process.status().has_value(); }, 2s);
    }
    if (capture_) capture_->Flush();
    if (sm_) sm_->Retire();
    if (!process.status()) return ExitStatusForSignal(*stop_request_);
    return ExitStatusOf(*process.status());
  }

  void StartGuest(const guest::Machine& machine) {
    if (home_.node().is_switch()) throw std::runtime_error("a guest cannot be a switch");
    guest_.emplace(machine, fabric_, home_.node());
    if (const std::optional<std::string> trouble = guest_->Trouble())
      throw std::runtime_error(report::Printable("the guest did not start: " + *trouble));
  }

  int RunInGuest(const std::vector<std::string>& command) {
    console_.Start();
    std::optional<GuestTerminal> terminal(std::in_place, *guest_, command);
    RunUntil([&] { return terminal->status() || guest_->loss() || stop_request_; });
    const std::optional<int> status = terminal->status();
    terminal.reset();
    if (capture_) capture_->Flush();
    if (sm_) sm_->Retire();
    if (stop_request_) return ExitStatusForSignal(*stop_request_);
    for (const std::string& line : guest_->Diagnostics())
      Say(stderr, fmt::format("ibconform: the adapter: {}\n", line));
    const std::optional<std::string> trouble = guest_->Trouble();
    if (!trouble) return ExitStatusOf(*status);
    Say(stderr, fmt::format("ibconform: the guest is in trouble: {}\n", *trouble));
    return kExitFailure;
  }

  int RunConsole() {
    if (isatty(STDIN_FILENO)) {
      std::string variables;
      for (const auto& [name, value] : bridge_.Environment()) {
        variables += fmt::format(" {}='{}'", name, value);
      }
      fmt::print(stderr,
                 "Help lists the commands. To attach another shell to this fabric:\n"
                 "  export{}\n",
                 variables);
    }
    console_.Start();
    ConsoleInput input(console_, fabric_.scheduler());
    RunUntil(
        [&] { return console_.quit() || stop_request_ || (input.ended() && console_.idle()); });
    if (capture_) capture_->Flush();
    if (sm_) sm_->Retire();
    if (stop_request_) return ExitStatusForSignal(*stop_request_);
    return console_.failed() && !isatty(STDIN_FILENO) ? kExitFailure : 0;
  }

 private:
  // The fabric outlives its SM, as a real one would.
  void RunUntil(const std::function<bool()>& done) {
    fabric_.scheduler().RunUntil([&] { return done() || (sm_ && sm_->Ending()); }, kForEver);
    if (done()) return;
    fmt::print(stderr, "ibconform: the SM {}\n",
               report::Printable(*sm_->Ending() + sm_->LastWords()));
    sm_.reset();
    RunUntil(done);
  }

  fabric::Fabric fabric_;
  fabric::Console console_;
  Scratch scratch_;
  Signals signals_;
  std::optional<int> stop_request_;
  std::unique_ptr<fabric::Capture> capture_;
  fabric::Port& home_;
  fabric::Port& sm_port_;
  targets::Stations stations_{fabric_};
  bridge::Bridge bridge_{stations_, home_};
  std::optional<guest::Guest> guest_;
  std::unique_ptr<harness::RunningSm> sm_;
};

}  // namespace

int RunFabric(const FabricOptions& options) {
  const fabric::Topology topology = fabric::LoadTopology(options.topology);
  std::optional<guest::Machine> machine;
  if (options.kernel) guest::Boot(machine.emplace(guest::BootFiles(*options.kernel)));
  Site site(options, topology);
  if (machine) site.StartGuest(*machine);
  if (options.sm != "none") site.StartSm(options);
  if (machine) return site.RunInGuest(options.command);
  return options.command.empty() ? site.RunConsole() : site.RunCommand(options.command);
}

}  // namespace ibconform::cli
