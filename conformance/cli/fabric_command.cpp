#include <fmt/format.h>
#include <sys/wait.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/report/text.h"
#include "conformance/cli/scratch.h"
#include "conformance/cli/signals.h"
#include "conformance/cli/subnet_watch.h"
#include "conformance/fabric/capture.h"
#include "conformance/targets/external_sm.h"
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

// A fabric with its SM, and the bridge by which programs reach it.
class Site {
 public:
  explicit Site(const FabricOptions& options)
      : fabric_(fabric::LoadTopology(options.topology), options.seed),
        capture_(options.pcap.empty() ? nullptr
                                      : std::make_unique<fabric::Capture>(fabric_, options.pcap)),
        home_(options.host.empty() ? FirstHost(fabric_) : fabric_.FindEndPort(options.host)),
        sm_port_(options.sm_host.empty() ? FirstHost(fabric_)
                                         : fabric_.FindEndPort(options.sm_host)) {
    fabric_.scheduler().Watch(signals_.descriptor(),
                              [this] { stop_request_ = signals_.StopRequest(); });
  }

  void StartSm(const FabricOptions& options) {
    const harness::SmSettings settings = ParseSettings(options.settings);
    if (options.sm == "reference") {
      sm_ = targets::StartReferenceSm(stations_.At(sm_port_), settings);
    } else {
      const targets::SmProgram program = targets::SmProgram::Find(options.sm, options.profile);
      sm_ = StartExternalSm(program, settings, bridge_, fabric_, sm_port_, scratch_.path());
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
    const targets::Process process(command, fabric_.scheduler());

    RunUntil([&] { return process.status() || stop_request_; });
    if (!process.status()) {
      process.Signal(*stop_request_);
      fabric_.scheduler().RunUntil([&] { return process.status().has_value(); }, 2s);
    }
    if (capture_) capture_->Flush();
    if (sm_) sm_->Retire();
    if (!process.status()) return ExitStatusForSignal(*stop_request_);
    const int status = *process.status();
    return WIFEXITED(status) ? WEXITSTATUS(status) : ExitStatusForSignal(WTERMSIG(status));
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
  Scratch scratch_;
  Signals signals_;
  std::optional<int> stop_request_;
  std::unique_ptr<fabric::Capture> capture_;
  fabric::Port& home_;
  fabric::Port& sm_port_;
  targets::Stations stations_{fabric_};
  bridge::Bridge bridge_{stations_, home_};
  std::unique_ptr<harness::RunningSm> sm_;
};

}  // namespace

int RunFabric(const FabricOptions& options) {
  if (options.command.empty()) throw std::runtime_error("give a COMMAND after --");
  Site site(options);
  if (options.sm != "none") site.StartSm(options);
  return site.RunCommand(options.command);
}

}  // namespace ibconform::cli
