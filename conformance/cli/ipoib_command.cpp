// Two IPoIB hosts and an SM on one switch, with this machine's kernel as the IP stack of each host.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "conformance/cli/commands.h"
#include "conformance/cli/console_input.h"
#include "conformance/cli/report/text.h"
#include "conformance/cli/scratch.h"
#include "conformance/cli/signals.h"
#include "conformance/fabric/capture.h"
#include "conformance/targets/external_sm.h"
#include "conformance/targets/ipoib/hosts.h"
#include "conformance/targets/process.h"
#include "conformance/targets/reference.h"
#include "conformance/targets/tap/tap_host.h"

namespace ibconform::cli {
namespace {

namespace ipoib = targets::ipoib;

void Remark(const std::string& text) { fmt::print(stderr, "{}", report::Printable(text)); }

ipoib::Witness LoggerFor(const std::string& host) {
  return {.on_log = [=](const std::string& message) {
    Remark(fmt::format("ibconform: {}: {}\n", host, message));
  }};
}

ipoib::Plugin DatapathIn(const std::filesystem::path& library) {
  return library.empty() ? ipoib::Plugin() : ipoib::Plugin::Load(library);
}

class TapSite {
 public:
  explicit TapSite(const IpoibOptions& options)
      : fabric_(fabric::LoadTopology("star:3"), options.seed),
        console_(fabric_, Remark, [](const std::string& text) { Remark("ibconform: " + text); }),
        capture_(options.pcap.empty() ? nullptr
                                      : std::make_unique<fabric::Capture>(fabric_, options.pcap)),
        datapaths_{ipoib::Hosts(stations_, DatapathIn(options.plugin), LoggerFor("host1")),
                   ipoib::Hosts(stations_, {}, LoggerFor("host2"))} {
    if (!options.script.empty()) console_.Load(options.script);
    scheduler().Watch(signals_.descriptor(), [this] { stop_request_ = signals_.StopRequest(); });
    try {
      for (auto& host : hosts_) host.emplace(scheduler());
    } catch (const std::system_error& error) {
      throw std::runtime_error(fmt::format("TAP is not allowed here: {}", error.what()));
    }
  }

  void StartSm(const std::string& program) {
    fabric::Port& port = fabric_.FindEndPort("host0");
    if (program == "reference") {
      sm_ = targets::StartReferenceSm(stations_.At(port), {});
      return;
    }
    sm_ = StartExternalSm(targets::SmProgram::Find(program, ""), {},
                          bridge_.emplace(stations_, port), fabric_, port, scratch_.path() / "sm");
  }

  void StartHosts(harness::IpoibMode mode) {
    for (const size_t i : {0, 1}) {
      const std::string name = fmt::format("host{}", i + 1);
      harness::IpoibEndpoint& interface =
          datapaths_[i].Open(fabric_.FindEndPort(name), {.mode = mode});
      if (!scheduler().RunUntil([&] { return interface.carrier() || stop_request_; }, 30s))
        throw std::runtime_error(name + " has not joined the broadcast group");
      if (stop_request_) return;
      hosts_[i]->Connect(
          interface, {fmt::format("192.0.2.{}/24", i + 1), fmt::format("2001:db8::{}/64", i + 1)});
    }
    // Each host must be in its groups before the other looks for it there.
    scheduler().RunFor(100ms);
    console_.Start();
  }

  int RunCommand(std::vector<std::string> arguments) {
    if (stop_request_) return ExitStatusForSignal(*stop_request_);
    const std::filesystem::path pipe = scratch_.path() / "console";
    OrThrow(mkfifo(pipe.c_str(), 0600), "mkfifo");
    // As a writer too, so that it does not end with each of the command's writers.
    const Descriptor commands(OrThrow(open(pipe.c_str(), O_RDWR | O_CLOEXEC), "open"));
    ConsoleInput input(console_, scheduler(), commands.get());

    arguments[0] = targets::FindProgram(arguments[0]);
    const targets::Command command{std::move(arguments),
                                   {{"IBCONFORM_HOST1", hosts_[0]->space().path()},
                                    {"IBCONFORM_HOST2", hosts_[1]->space().path()},
                                    {"IBCONFORM_CONSOLE", pipe},
                                    {"PATH", targets::ExtendedPath()}}};
    std::optional<targets::Process> process;
    hosts_[0]->space().Inside([&] { process.emplace(command, scheduler()); });
    RunUntil([&] { return process->status().has_value(); });
    if (!process->status()) {
      process->Signal(*stop_request_);
      scheduler().RunUntil([&] { return process->status().has_value(); }, 2s);
    }
    if (!process->status()) return ExitStatusForSignal(*stop_request_);
    const int status = *process->status();
    if (status == 0 && console_.failed()) return kExitFailure;
    return WIFEXITED(status) ? WEXITSTATUS(status) : ExitStatusForSignal(WTERMSIG(status));
  }

  int RunConsole() {
    if (stop_request_) return ExitStatusForSignal(*stop_request_);
    for (const size_t i : {0, 1}) {
      fmt::print(stderr,
                 "host{0} is 192.0.2.{0} and 2001:db8::{0}. To enter it: nsenter --net={1}\n",
                 i + 1, hosts_[i]->space().path());
    }
    ConsoleInput input(console_, scheduler());
    RunUntil([&] { return console_.quit() || (input.ended() && console_.idle()); });
    if (stop_request_) return ExitStatusForSignal(*stop_request_);
    return console_.failed() && !isatty(STDIN_FILENO) ? kExitFailure : 0;
  }

 private:
  fabric::Scheduler& scheduler() { return fabric_.scheduler(); }

  void RunUntil(const std::function<bool()>& done) {
    scheduler().RunUntil([&] { return stop_request_ || done(); }, std::chrono::years(1));
    if (capture_) capture_->Flush();
  }

  fabric::Fabric fabric_;
  fabric::Console console_;
  Scratch scratch_;
  Signals signals_;
  std::optional<int> stop_request_;
  std::unique_ptr<fabric::Capture> capture_;
  targets::Stations stations_{fabric_};
  std::optional<bridge::Bridge> bridge_;
  std::unique_ptr<harness::RunningSm> sm_;
  std::array<ipoib::Hosts, 2> datapaths_;
  std::array<std::optional<targets::TapHost>, 2> hosts_;
};

}  // namespace

int RunIpoib(const IpoibOptions& options) {
  TapSite site(options);
  site.StartSm(options.sm);
  site.StartHosts(options.mode == "connected" ? harness::IpoibMode::kConnected
                                              : harness::IpoibMode::kDatagram);
  return options.command.empty() ? site.RunConsole() : site.RunCommand(options.command);
}

}  // namespace ibconform::cli
