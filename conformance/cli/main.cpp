// The command line of `ibconform`.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "conformance/cli/check_command.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/fuzz_command.h"
#include "conformance/cli/own_tests.h"
#include "conformance/cli/report/catalogue.h"
#include "conformance/cli/selection.h"

namespace ibconform::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  ibconform run                                  judge the reference stack
  ibconform run --sm opensm --out results        judge OpenSM, and write reports
  ibconform run --sm ./opensm --baseline b.json  gate a patch: exit 1 if anything changed
  ibconform fabric --topology fat-tree:8,2 -- saquery NR
  ibconform check sniffer.pcap                   judge recorded traffic

Exit status: 0 success, 1 failures or differences from the baseline,
2 wrong usage, unreadable input, or a target that cannot be started.)";

// CLI11 would take -1 for a huge number, and an empty text for an absent option.
const CLI::Validator kDigits(
    [](const std::string& text) {
      return !text.empty() && std::isdigit(text[0]) ? "" : "expected a number that is not negative";
    },
    "");
const CLI::Validator kNotEmpty(
    [](const std::string& text) { return text.empty() ? "must not be empty" : ""; }, "");

template <class Value>
CLI::Option* Add(CLI::App& app, const char* name, Value& value, const char* placeholder,
                 const char* help) {
  CLI::Option* option =
      app.add_option(name, value, help)->type_name(placeholder)->allow_extra_args(false);
  return option->check(std::is_integral_v<Value> ? kDigits : kNotEmpty);
}

CLI::Option* AddLinux(CLI::App& app, std::optional<std::string>& kernel, const char* help) {
  return app
      .add_option_function<std::string>(
          "--linux", [&kernel](const std::string& folder) { kernel = folder; }, help)
      ->type_name("[DIR]")
      ->expected(0, 1);
}

CLI::App* DeclareRun(CLI::App& app, RunOptions& options) {
  CLI::App& run =
      *app.add_subcommand("run", "Run the tests against the reference stack, or another target");
  CLI::Option* sm =
      Add(run, "--sm", options.sm, "PROGRAM", "Judge this unmodified libibumad subnet manager");
  Add(run, "--profile", options.profile, "NAME|FILE", "How to give that SM its settings")
      ->needs(sm);
  Add(run, "--ipoib-plugin", options.ipoib_plugin, "LIBRARY", "Judge this IPoIB datapath")
      ->excludes(sm);
  Add(run, "--channel", options.channel, "light|mthca|bridge",
      "MADs pass through the reference driver and the InfiniHost model, or the libibumad bridge")
      ->check(CLI::IsMember({"light", "mthca", "bridge"}).description(""));
  CLI::Option* device = Add(run, "--device", options.device, "NAME[:PORT]",
                            "Judge this real adapter, and the subnet that it is on")
                            ->excludes(sm);
  CLI::Option* lab = Add(run, "--lab", options.lab, "FILE",
                         "That subnet's lab profile: keys, peers, and what may be changed")
                         ->needs(device);
  run.add_flag("--allow-changes", options.allow_changes,
               "Let tests change, and then restore, the nodes that the lab profile names")
      ->needs(lab);
  Add(run, "--time-limit", options.time_limit, "SECONDS",
      "Give each test at least this long before it counts as hung");
  CLI::Option* kernel =
      AddLinux(run, options.kernel, "Judge Debian's Linux kernel, or the one in DIR, in QEMU")
          ->excludes(sm)
          ->excludes(device)
          ->excludes("--ipoib-plugin")
          ->excludes("--channel");
  Add(run, "--exec", options.exec, "COMMAND", "Run this shell command in the guest, and no test")
      ->needs(kernel);
  run.add_flag("--shell", options.shell, "Open a shell in the guest, and run no test")
      ->needs(kernel)
      ->excludes("--exec");
  Add(run, "--filter", options.filters, "GLOB",
      "Run only the tests whose id matches; may be repeated");
  Add(run, "--exclude", options.excludes, "GLOB",
      "Leave out the tests whose id matches; may be repeated");
  Add(run, "--seed", options.seed, "N", "Fixes faults and test data (default 1)");
  Add(run, "-j,--jobs", options.jobs, "N", "How many tests run at once")
      ->check(CLI::Range(1, 1024).description(""));
  Add(run, "--shard", options.shard, "I/N", "Run the I-th of N parts, counting from 1");
  CLI::Option* out = Add(run, "--out", options.out, "DIR", "Write reports and captures here");
  Add(run, "--baseline", options.baseline, "FILE",
      "Succeed only if nothing differs from this baseline");
  Add(run, "--write-baseline", options.write_baseline, "FILE",
      "Write or update a baseline, keeping its reasons");
  run.add_flag("--all-captures", options.all_captures, "Keep the captures of passing tests too")
      ->needs(out);
  run.add_flag("--fail-fast", options.fail_fast, "Stop after the first test that fails or warns");
  run.add_flag("-v,--verbose", options.verbose, "Show every test, with its notes");
  return &run;
}

CLI::App* DeclareFabric(CLI::App& app, FabricOptions& options) {
  CLI::App& fabric =
      *app.add_subcommand("fabric", "Run a command or a console on a simulated fabric");
  Add(fabric, "--topology", options.topology, "FILE",
      "An ibnetdiscover dump, or a shape such as fat-tree:36,2")
      ->required();
  Add(fabric, "--sm", options.sm, "reference|none|PROGRAM",
      "The subnet manager (default reference)");
  Add(fabric, "--profile", options.profile, "NAME|FILE", "How to give that SM its settings");
  Add(fabric, "--set", options.settings, "NAME=VALUE", "A setting for the SM; may be repeated");
  Add(fabric, "--host", options.host, "NODE",
      "Where COMMAND runs: a node's id, GUID or description");
  Add(fabric, "--sm-host", options.sm_host, "NODE", "Where the SM runs (default: the first host)");
  AddLinux(fabric, options.kernel, "Make the host a Linux guest, and run COMMAND or a shell in it");
  Add(fabric, "--pcap", options.pcap, "FILE", "Record all packets");
  Add(fabric, "--script", options.script, "FILE", "Console commands to run once the subnet is up");
  Add(fabric, "--seed", options.seed, "N", "Fixes faults (default 1)");
  fabric.add_option("COMMAND", options.command, "After --: the program to run, and its arguments");
  return &fabric;
}

CLI::App* DeclareIpoib(CLI::App& app, IpoibOptions& options) {
  CLI::App& ipoib = *app.add_subcommand(
      "ipoib", "Attach two IPoIB hosts to TAP devices, in network namespaces of their own");
  Add(ipoib, "--mode", options.mode, "connected|datagram", "Of both hosts (default connected)")
      ->check(CLI::IsMember({"connected", "datagram"}).description(""));
  Add(ipoib, "--sm", options.sm, "reference|PROGRAM", "The subnet manager (default reference)");
  Add(ipoib, "--ipoib-plugin", options.plugin, "LIBRARY", "Give host1 this datapath");
  Add(ipoib, "--pcap", options.pcap, "FILE", "Record all packets");
  Add(ipoib, "--script", options.script, "FILE", "Console commands to run once both hosts are up");
  Add(ipoib, "--seed", options.seed, "N", "Fixes faults (default 1)");
  ipoib.add_option("COMMAND", options.command, "After --: the program to run on host1");
  return &ipoib;
}

CLI::App* DeclareCheck(CLI::App& app, CheckOptions& options) {
  CLI::App& check = *app.add_subcommand("check", "Judge recorded traffic");
  check.add_option("CAPTURE", options.capture, "A pcap or pcapng file, or - for standard input")
      ->required();
  Add(check, "--out", options.out, "DIR", "Write reports here");
  Add(check, "--baseline", options.baseline, "FILE",
      "Succeed only if nothing differs from this baseline");
  Add(check, "--write-baseline", options.write_baseline, "FILE",
      "Write or update a baseline, keeping its reasons");
  check.add_flag("--complete", options.complete,
                 "The capture lacks no frame, so a gap in it is a finding");
  check.add_flag("-v,--verbose", options.verbose, "Show every check");
  return &check;
}

CLI::App* DeclareFuzz(CLI::App& app, FuzzOptions& options) {
  CLI::App& fuzz =
      *app.add_subcommand("fuzz", "Send a subnet manager malformed MADs, on a simulated fabric");
  Add(fuzz, "--sm", options.sm, "reference|PROGRAM", "The subnet manager")->required();
  Add(fuzz, "--profile", options.profile, "NAME|FILE", "How to start that SM");
  CLI::Option* replay =
      Add(fuzz, "--replay", options.replay, "FILE", "Send only the MADs of this saved case");
  for (CLI::Option* option :
       {Add(fuzz, "--seed", options.seed, "N", "Fixes the MADs (default 1)"),
        Add(fuzz, "--count", options.count, "N", "How many MADs to send (default 5000)"),
        Add(fuzz, "--filter", options.filters, "GLOB",
            "Send only these kinds: sa.ATTRIBUTE, rmpp, sminfo, trap; may be repeated"),
        Add(fuzz, "--exclude", options.excludes, "GLOB", "Leave out these kinds; may be repeated"),
        Add(fuzz, "--out", options.out, "DIR", "Save a failing case here (default .)")})
    option->excludes(replay);
  return &fuzz;
}

CLI::App* DeclareMerge(CLI::App& app, MergeOptions& options) {
  CLI::App& merge =
      *app.add_subcommand("merge", "Join the reports of shards, or put targets side by side");
  merge.add_option("DIR", options.folders, "Folders that `run --out` has written")->required();
  Add(merge, "--out", options.out, "DIR", "Write the joined reports here")->required();
  Add(merge, "--baseline", options.baseline, "FILE",
      "Succeed only if nothing differs from this baseline");
  return &merge;
}

// In the order in which CLI11 takes them. It swallows a "--" that follows an option whose value is
// optional, so that one is doubled.
std::vector<std::string> Arguments(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  const auto mark = std::ranges::find(words, "--");
  auto option = std::make_reverse_iterator(mark);
  if (option != words.rend() && !option->starts_with('-')) ++option;
  if (mark != words.end() && option != words.rend() && *option == "--linux")
    words.insert(mark, "--");
  std::ranges::reverse(words);
  return words;
}

int Main(int argc, char** argv) {
  CLI::App app("A conformance suite for InfiniBand stacks", "ibconform");
  app.set_version_flag("--version", "ibconform " IBCONFORM_VERSION);
  app.footer(kExamples);
  app.require_subcommand(0, 1);

  RunOptions run_options{.program = argv[0]};
  CLI::App* run = DeclareRun(app, run_options);
  CLI::App* list =
      app.add_subcommand("list", "List the requirements, their tests, and those without one");
  bool as_json = false;
  CLI::Option* json = list->add_flag("--json", as_json, "As JSON");
  bool only_ids = false;
  list->add_flag("--ids", only_ids, "Only the ids of the tests")->excludes(json);
  FabricOptions fabric_options;
  const CLI::App* fabric = DeclareFabric(app, fabric_options);
  IpoibOptions ipoib_options;
  const CLI::App* ipoib = DeclareIpoib(app, ipoib_options);
  CheckOptions check_options;
  const CLI::App* check = DeclareCheck(app, check_options);
  FuzzOptions fuzz_options;
  const CLI::App* fuzz = DeclareFuzz(app, fuzz_options);
  MergeOptions merge_options;
  CLI::App* merge = DeclareMerge(app, merge_options);

  for (CLI::App* command : {run, list, merge})
    Add(*command, "--tests", run_options.test_libraries, "LIBRARY",
        "Add tests of your own; may be repeated");

  try {
    app.parse(Arguments(argc, argv));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  for (const std::string& library : run_options.test_libraries) LoadTests(library);
  if (*run) return Run(run_options);
  if (*fabric) return RunFabric(fabric_options);
  if (*ipoib) return RunIpoib(ipoib_options);
  if (*check) return CheckCapture(check_options);
  if (*fuzz) return Fuzz(fuzz_options);
  if (*merge) return Merge(merge_options);
  if (!*list) throw std::runtime_error("give a command; `ibconform --help` lists them");
  if (only_ids) {
    fmt::print("{}\n", fmt::join(AllTestIds(), "\n"));
    return 0;
  }
  fmt::print("{}", as_json ? report::CatalogueAsJson() : report::CatalogueAsText());
  return 0;
}

}  // namespace
}  // namespace ibconform::cli

int main(int argc, char** argv) {
  try {
    return ibconform::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ibconform: %s\n", error.what());
    return ibconform::cli::kExitUsage;
  }
}
