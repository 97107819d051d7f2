// The command line of `ibconform`.
#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <csignal>

#include "conformance/cli/arguments.h"
#include "conformance/cli/bisect.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/overwriting.h"
#include "conformance/cli/own_tests.h"
#include "conformance/cli/standard_output.h"
#include "conformance/report/catalogue.h"
#include "conformance/runner/selection.h"

namespace ibconform::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  ibconform run                                  judge the reference stack
  ibconform run --sm opensm --out results        judge OpenSM, and write reports
  ibconform run --sm ./opensm --baseline b.json  gate a patch: exit 1 if anything changed
  ibconform explore --sm opensm --seconds 600    look for bugs that no test was written for
  ibconform fabric --topology fat-tree:8,2 -- saquery NR
  ibconform soundness --topology cluster.topo    routes, credit loops, partitions and load
  ibconform check sniffer.pcap                   judge recorded traffic

Exit status: 0 success, 1 failures or differences from the baseline,
2 wrong usage, unreadable input, unwritable output, or a target that cannot be started.)";

// CLI11 would take -1 for a huge number, 010 for 8, and an empty text for an absent option.
const CLI::Validator kNumber(
    [](std::string& text) {
      const bool is_hex = text.starts_with("0x");
      const char* end = text.data() + text.size();
      uint64_t number = 0;
      if (std::from_chars(text.data() + (is_hex ? 2 : 0), end, number, is_hex ? 16 : 10) !=
          std::from_chars_result{end, {}})
        return "expected a whole number of at most 64 bits, with no sign";
      text = std::to_string(number);
      return "";
    },
    "");
// After a variable that is not set and not quoted, CLI11 would take the next option for the value.
const CLI::Validator kNotEmpty(
    [](const std::string& text) -> std::string {
      if (text.starts_with("--")) return "has no value before " + text;
      return text.empty() ? "must not be empty" : "";
    },
    "");

template <class Value>
CLI::Option* Add(CLI::App& app, const char* name, Value& value, const char* placeholder,
                 const char* help) {
  CLI::Option* option =
      app.add_option(name, value, help)->type_name(placeholder)->allow_extra_args(false);
  return std::is_integral_v<Value> ? option->transform(kNumber) : option->check(kNotEmpty);
}

// Returns --linux.
CLI::Option* AddLinux(CLI::App& app, LinuxOptions& guest, const char* help) {
  CLI::Option* kernel =
      app.add_option_function<std::string>(
             "--linux", [&guest](const std::string& folder) { guest.kernel = folder; }, help)
          ->type_name("[PATH]")
          ->expected(0, 1);
  Add(app, "--module", guest.modules, "FILE.ko",
      "This module takes the place of the kernel's own; may be repeated")
      ->needs(kernel);
  Add(app, "--rdma-core", guest.rdma_core, "DIR",
      "The guest's libraries, providers and tools come from this build tree or prefix")
      ->needs(kernel);
  return kernel;
}

CLI::Option* AddClock(CLI::App& app, SmOptions& sm, const std::string& usual) {
  return Add(app, "--clock", sm.clock, "virtual|wall",
             ("The time that programs follow (default " + usual + ")").c_str())
      ->check(CLI::IsMember({"virtual", "wall"}).description(""));
}

CLI::Option* AddProfile(CLI::App& app, SmOptions& sm) {
  return Add(app, "--profile", sm.profile, "NAME|FILE",
             "How to start that SM, and give it settings");
}

CLI::Option* AddSmConfig(CLI::App& app, SmOptions& sm) {
  return app
      .add_option_function<std::string>(
          "--sm-config", [&sm](const std::string& file) { ReadSmConfig(file, sm); },
          "A site's opensm.conf, with the files that it names")
      ->type_name("FILE")
      ->check(kNotEmpty);
}

// Returns --out.
CLI::Option* AddResultFiles(CLI::App& app, runner::ResultFiles& files) {
  CLI::Option* out = Add(app, "--out", files.out, "DIR", "Write the reports here");
  Add(app, "--baseline", files.baseline, "FILE",
      "Succeed only if nothing differs from this baseline");
  Add(app, "--write-baseline", files.write_baseline, "FILE",
      "Write or update a baseline, keeping its reasons");
  return out;
}

void AddSm(CLI::App& app, SimulationOptions& options, const char* target_choices) {
  Add(app, "--sm", options.sm.program, target_choices, "The subnet manager (default reference)");
  AddProfile(app, options.sm);
  Add(app, "--set", options.settings, "NAME=VALUE", "A setting for the SM; may be repeated");
  AddSmConfig(app, options.sm);
  Add(app, "--partitions", options.partitions, "FILE", "A partitions.conf for the SM");
}

void AddSimulation(CLI::App& app, SimulationOptions& options, const char* target_choices) {
  AddSm(app, options, target_choices);
  Add(app, "--pcap", options.pcap, "FILE", "Record all packets");
  Add(app, "--script", options.script, "FILE", "Console commands to run once the subnet is up");
  Add(app, "--seed", options.seed, "N", "Fixes faults (default 1)");
  app.add_option("COMMAND", options.command, "After --: the program to run, and its arguments");
}

void AddTargets(CLI::App& run, RunOptions& options) {
  CLI::Option* sm = Add(run, "--sm", options.sm.program, "PROGRAM",
                        "Judge this unmodified libibumad subnet manager");
  AddProfile(run, options.sm)->needs(sm);
  AddClock(run, options.sm, "virtual")->needs(sm);
  CLI::Option* channel = Add(run, "--channel", options.channel, "light|mthca|bridge",
                             "MADs pass through the reference driver and the InfiniHost model, or "
                             "the libibumad bridge")
                             ->check(CLI::IsMember({"light", "mthca", "bridge"}).description(""));
  CLI::Option* plugin =
      Add(run, "--ipoib-plugin", options.ipoib_plugin, "LIBRARY", "Judge this IPoIB datapath")
          ->excludes(channel);
  CLI::Option* device = Add(run, "--device", options.device, "NAME[:PORT]",
                            "Judge this real adapter, and the subnet that it is on")
                            ->excludes(sm, channel, plugin);
  CLI::Option* lab = Add(run, "--lab", options.lab, "FILE",
                         "That subnet's lab profile: keys, peers, and what may be changed")
                         ->needs(device);
  run.add_flag("--allow-changes", options.allow_changes,
               "Let tests change, and then restore, the nodes that the lab profile names")
      ->needs(lab);
  CLI::Option* kernel =
      AddLinux(run, options.guest, "Judge Debian's Linux kernel, or the one in PATH, in QEMU")
          ->excludes(channel, plugin, device);
  CLI::Option* wire = Add(run, "--wire", options.wire, "INTERFACE",
                          "Speak RoCEv2 on this Ethernet interface, and judge the peer's adapter")
                          ->excludes(sm, channel, plugin, device, kernel);
  CLI::Option* peer = Add(run, "--peer", options.peer, "COMMAND",
                          "With --device or --wire: starts the agent on a second machine, as 'ssh "
                          "node2 ibconform-agent mlx5_0' does");
  wire->needs(peer);
  run.add_flag("--allow-crashes", options.allow_crashes,
               "Also run the tests that are known to crash a peer's kernel")
      ->needs(wire);
  Add(run, "--variant", options.variant, "NAME",
      "Judge a correct stack that is unlike the reference, to see that tests are fair to it")
      ->excludes(sm, channel, plugin, device, kernel, wire);
  AddSmConfig(run, options.sm)->excludes(device, wire, "--variant");
  Add(run, "--exec", options.exec, "COMMAND", "Run this shell command in the guest, and no test")
      ->needs(kernel);
  run.add_flag("--shell", options.shell, "Open a shell in the guest, and run no test")
      ->needs(kernel)
      ->excludes("--exec");
}

CLI::App* DeclareRun(CLI::App& app, RunOptions& options) {
  CLI::App& run =
      *app.add_subcommand("run", "Run the tests against the reference stack, or another target");
  AddTargets(run, options);
  Add(run, "--filter", options.tests.filters, "GLOB",
      "Run only the tests whose id matches; may be repeated");
  Add(run, "--exclude", options.tests.excludes, "GLOB",
      "Leave out the tests whose id matches; may be repeated");
  Add(run, "--seed", options.seed, "N", "Fixes faults and test data (default 1)");
  Add(run, "-j,--jobs", options.jobs, "N", "How many tests run at once")
      ->check(CLI::Range(1, 1024).description(""));
  Add(run, "--shard", options.shard, "I/N", "Run the I-th of N parts, counting from 1");
  Add(run, "--time-limit", options.time_limit, "SECONDS",
      "Give each test at least this long before it counts as hung");
  CLI::Option* out = AddResultFiles(run, options.files);
  run.add_flag("--all-captures", options.all_captures, "Keep the captures of passing tests too")
      ->needs(out);
  run.add_flag("--fail-fast", options.fail_fast,
               "Stop after the first failure or warning that no baseline has");
  Add(run, "--bisect", options.bisect, "COMMAND",
      "For `git bisect run`: build with COMMAND, and skip a commit that cannot be built or judged");
  Add(run, "--gdb", options.gdb, "[N]",
      "Replay one test with its SM under gdb, or the N-th SM that it starts")
      ->expected(0, 1)
      ->default_str("1")
      ->check(CLI::Range(1, 1024).description(""))
      ->needs("--sm")
      ->excludes("--baseline", "--write-baseline", "--bisect", "--shard", "--exec", "--shell");
  run.add_flag("-v,--verbose", options.verbose, "Show every test, with its notes");
  return &run;
}

CLI::App* DeclareFabric(CLI::App& app, FabricOptions& options) {
  CLI::App& fabric =
      *app.add_subcommand("fabric", "Run a command or a console on a simulated fabric");
  Add(fabric, "--topology", options.topology, "FILE",
      "A dump of a subnet, or a shape such as fat-tree:36,2")
      ->required();
  Add(fabric, "--host", options.host, "NODE",
      "Where COMMAND runs: a node's id, GUID or description");
  AddClock(fabric, options.simulation.sm, "wall");
  CLI::Option* kernel = AddLinux(fabric, options.guest,
                                 "Make the host a Linux guest, and run COMMAND or a shell in it");
  fabric.get_option("--rdma-core")
      ->description("Libraries, providers and tools come from this build tree or prefix")
      ->remove_needs(kernel);
  Add(fabric, "--guest", options.guests, "NODE[=DIR]",
      "A guest on this node, with its own kernel if DIR is given; may be repeated. COMMAND runs in "
      "the first")
      ->excludes("--host");
  Add(fabric, "--tap", options.guest.tap, "DEVICE",
      "Give the first guest Soft-RoCE, as roce0, on a NIC that is cabled to this TAP device")
      ->needs("--linux");
  Add(fabric, "--sm-host", options.sm_host, "NODE", "Where the SM runs (default: the first host)");
  AddSimulation(fabric, options.simulation, "reference|none|PROGRAM");
  return &fabric;
}

CLI::App* DeclareSoundness(CLI::App& app, SoundnessOptions& options) {
  CLI::App& soundness = *app.add_subcommand(
      "soundness", "Say whether a topology is sound under an SM and its configuration");
  Add(soundness, "--topology", options.topology, "FILE", "A dump of the subnet, or a shape")
      ->required();
  AddSm(soundness, options.simulation, "reference|PROGRAM");
  Add(soundness, "--sm-host", options.sm_host, "NODE",
      "Where the SM runs (default: the first host)");
  soundness.add_flag("--json", options.as_json, "As JSON, with every list whole");
  soundness.add_flag("-v,--verbose", options.verbose, "Show every list whole");
  return &soundness;
}

CLI::App* DeclareAttach(CLI::App& app, AttachOptions& options) {
  CLI::App& attach =
      *app.add_subcommand("attach", "Run a command or a shell on the fabric of a console");
  attach.add_option("FABRIC", options.fabric, "The name that the console has printed")
      ->required()
      ->check(kNotEmpty);
  Add(attach, "--host", options.host, "NODE", "Where COMMAND runs (default: the console's host)");
  attach.add_option("COMMAND", options.command, "After --: the program to run, and its arguments");
  return &attach;
}

CLI::App* DeclareIpoib(CLI::App& app, IpoibOptions& options) {
  CLI::App& ipoib = *app.add_subcommand(
      "ipoib", "Run a command or a console on the first of two IPoIB hosts with TAP devices");
  Add(ipoib, "--mode", options.mode, "connected|datagram", "Of both hosts (default connected)")
      ->check(CLI::IsMember({"connected", "datagram"}).description(""));
  Add(ipoib, "--ipoib-plugin", options.plugin, "LIBRARY", "Give host1 this datapath");
  AddSimulation(ipoib, options.simulation, "reference|PROGRAM");
  return &ipoib;
}

CLI::App* DeclareCheck(CLI::App& app, CheckOptions& options) {
  CLI::App& check = *app.add_subcommand("check", "Judge recorded traffic");
  check.add_option("CAPTURE", options.capture, "A pcap or pcapng file, or - for standard input")
      ->required()
      ->check(kNotEmpty);
  AddResultFiles(check, options.files);
  check.add_flag("--complete", options.complete,
                 "The capture lacks no frame, so a gap in it is a finding");
  check.add_flag("-v,--verbose", options.verbose, "Show every check");
  const std::vector<CLI::Option*> of_judging = check.get_options([&](const CLI::Option* option) {
    return option->nonpositional() && option != check.get_help_ptr();
  });
  CLI::Option* diagram = check.add_flag("--diagram", options.diagram,
                                        "Judge nothing, and print a sequence diagram for Mermaid");
  for (CLI::Option* option : of_judging) diagram->excludes(option);
  Add(check, "--filter", options.arrows.filters, "GLOB",
      "Draw only the packets whose label matches; may be repeated")
      ->needs(diagram);
  return &check;
}

CLI::App* DeclareFuzz(CLI::App& app, FuzzOptions& options) {
  CLI::App& fuzz =
      *app.add_subcommand("fuzz", "Send a subnet manager malformed MADs, on a simulated fabric");
  Add(fuzz, "--sm", options.sm.program, "reference|PROGRAM", "The subnet manager")->required();
  AddProfile(fuzz, options.sm);
  AddClock(fuzz, options.sm, "virtual");
  Add(fuzz, "--hang-after", options.hang_after, "SECONDS",
      "It has hung once its SA is silent for this long (default 10)");
  CLI::Option* replay =
      Add(fuzz, "--replay", options.replay, "FILE", "Send only the MADs of this saved case");
  for (CLI::Option* option :
       {Add(fuzz, "--seed", options.seed, "N", "Fixes the MADs (default 1)"),
        Add(fuzz, "--count", options.count, "N", "How many MADs to send (default 5000)"),
        Add(fuzz, "--filter", options.kinds.filters, "GLOB",
            "Send only these kinds: sa.ATTRIBUTE, rmpp, sminfo, trap; may be repeated"),
        Add(fuzz, "--exclude", options.kinds.excludes, "GLOB",
            "Leave out these kinds; may be repeated"),
        Add(fuzz, "--out", options.out, "DIR", "Save a failing case here (default .)")})
    option->excludes(replay);
  return &fuzz;
}

CLI::App* DeclareExplore(CLI::App& app, ExploreOptions& options) {
  CLI::App& explore =
      *app.add_subcommand("explore", "Judge random histories, and shrink one that fails");
  RunOptions& run = options.run;
  CLI::Option* sm = Add(explore, "--sm", run.sm.program, "PROGRAM",
                        "Judge this unmodified libibumad subnet manager");
  AddProfile(explore, run.sm)->needs(sm);
  AddClock(explore, run.sm, "virtual")->needs(sm);
  CLI::Option* plugin =
      Add(explore, "--ipoib-plugin", run.ipoib_plugin, "LIBRARY", "Judge this IPoIB datapath");
  CLI::Option* kernel =
      AddLinux(explore, run.guest, "Judge Debian's Linux kernel, or the one in PATH, in QEMU")
          ->excludes(plugin);
  Add(explore, "--variant", run.variant, "NAME",
      "Judge a correct stack that is unlike the reference")
      ->excludes(sm, plugin, kernel);
  Add(explore, "--baseline", run.files.baseline, "FILE", "Go on past the defects that it knows");
  Add(explore, "--time-limit", run.time_limit, "SECONDS",
      "Give each history at least this long before it counts as hung");
  CLI::Option* replay =
      Add(explore, "--replay", options.replay, "FILE", "Carry out only this saved history");
  for (CLI::Option* option :
       {Add(explore, "--seed", run.seed, "N", "Fixes the histories (default 1)"),
        Add(explore, "--seconds", options.seconds, "N", "How long to search (default 60)"),
        Add(explore, "--histories", options.histories, "N", "Stop after so many, if time is left"),
        Add(explore, "--world", options.world, "NAME", "Draw only histories of this kind"),
        Add(explore, "--shard", run.shard, "I/N", "Draw the I-th of each N histories"),
        explore.add_flag("--keep-going", options.keep_going, "Go on past a new defect too"),
        Add(explore, "--write-baseline", run.files.write_baseline, "FILE",
            "Add the causes of new defects to this baseline")})
    option->excludes(replay);
  Add(explore, "--out", run.files.out, "DIR",
      "Save failing cases here (default .), and what `merge` needs");
  return &explore;
}

CLI::App* DeclareMerge(CLI::App& app, MergeOptions& options) {
  CLI::App& merge =
      *app.add_subcommand("merge", "Join the reports of shards, or put targets side by side");
  merge.add_option("DIR", options.folders, "Folders that --out of `run` or `explore` has named")
      ->required()
      ->check(kNotEmpty);
  AddResultFiles(merge, options.files)->required();
  return &merge;
}

struct ListOptions {
  bool as_json = false;
  bool only_ids = false;
};

CLI::App* DeclareList(CLI::App& app, ListOptions& options) {
  CLI::App& list =
      *app.add_subcommand("list", "List the requirements, their tests, and those without one");
  CLI::Option* json = list.add_flag("--json", options.as_json, "As JSON");
  list.add_flag("--ids", options.only_ids, "Only the ids of the tests")->excludes(json);
  return &list;
}

int List(const ListOptions& options) {
  if (options.only_ids) {
    Print(fmt::format("{}\n", fmt::join(runner::AllTestIds(), "\n")));
  } else {
    Print(options.as_json ? report::CatalogueAsJson() : report::CatalogueAsText());
  }
  return 0;
}

int Dispatch(const std::string& program, const std::vector<std::string>& words) {
  CLI::App app("A conformance suite for InfiniBand stacks", "ibconform");
  app.set_version_flag("--version", "ibconform " IBCONFORM_VERSION);
  app.footer(kExamples);
  app.require_subcommand(0, 1);

  RunOptions run_options{.program = program, .version = IBCONFORM_VERSION};
  CLI::App* run = DeclareRun(app, run_options);
  ListOptions list_options;
  CLI::App* list = DeclareList(app, list_options);
  FabricOptions fabric_options;
  const CLI::App* fabric = DeclareFabric(app, fabric_options);
  SoundnessOptions soundness_options;
  const CLI::App* soundness = DeclareSoundness(app, soundness_options);
  AttachOptions attach_options;
  const CLI::App* attach = DeclareAttach(app, attach_options);
  IpoibOptions ipoib_options;
  const CLI::App* ipoib = DeclareIpoib(app, ipoib_options);
  CheckOptions check_options;
  const CLI::App* check = DeclareCheck(app, check_options);
  FuzzOptions fuzz_options;
  const CLI::App* fuzz = DeclareFuzz(app, fuzz_options);
  ExploreOptions explore_options{.run = {.program = program, .version = IBCONFORM_VERSION}};
  const CLI::App* explore = DeclareExplore(app, explore_options);
  MergeOptions merge_options;
  CLI::App* merge = DeclareMerge(app, merge_options);

  std::vector<std::string> libraries;
  for (CLI::App* command : {run, list, merge})
    Add(*command, "--tests", libraries, "LIBRARY", "Add tests of your own; may be repeated");

  try {
    app.parse(ForTheParser(words));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  run_options.test_libraries = merge_options.test_libraries = libraries;

  if (*run) RequireNoOverwriting(run_options);
  if (*explore) RequireNoOverwriting(explore_options);
  if (*fabric) RequireNoOverwriting(fabric_options);
  if (*ipoib) RequireNoOverwriting(ipoib_options);
  if (*check) RequireNoOverwriting(check_options);
  if (*merge) RequireNoOverwriting(merge_options, merge_options.files.out);

  for (const std::string& library : libraries) LoadTests(library);
  if (*run) return Run(run_options);
  if (*list) return List(list_options);
  if (*fabric) return RunFabric(fabric_options);
  if (*soundness) return JudgeSoundness(soundness_options);
  if (*attach) return Attach(attach_options);
  if (*ipoib) return RunIpoib(ipoib_options);
  if (*check && check_options.diagram) return DrawCapture(check_options);
  if (*check) return CheckCapture(check_options);
  if (*fuzz) return Fuzz(fuzz_options);
  if (*explore) return Explore(explore_options);
  if (*merge) return Merge(merge_options);
  throw std::runtime_error("give a command; `ibconform --help` lists them");
}

int Main(const std::string& program, const std::vector<std::string>& words) try {
  WithdrawEarlierReports(words);
  // Or the first file that we open would take its place.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0) throw std::runtime_error("standard output is closed");
  signal(SIGPIPE, SIG_IGN);  // A reader that has gone away must not cost the reports.
  RequireNoEmptyValue(words);

  const int status = Dispatch(program, words);
  const std::optional<std::string> trouble = OutputTrouble();
  if (!trouble) return status;
  Complain(*trouble);
  return std::max(status, kExitUsage);
} catch (const std::exception& error) {
  Complain(error.what());
  // To git, our usual status would say that the commit is bad.
  const auto bisects = [](const std::string& word) { return word.starts_with("--bisect"); };
  return std::ranges::any_of(words, bisects) ? kExitEndBisection : kExitUsage;
}

}  // namespace
}  // namespace ibconform::cli

int main(int argc, char** argv) { return ibconform::cli::Main(argv[0], {argv + 1, argv + argc}); }
