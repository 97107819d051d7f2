#include "conformance/cli/target_choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/cli/standard_output.h"
#include "conformance/os/programs.h"
#include "conformance/report/folder.h"
#include "conformance/runner/selection.h"
#include "conformance/targets/composition.h"
#include "conformance/targets/hosts/bridged/bridged_hosts.h"
#include "conformance/targets/hosts/linux/linux_hosts.h"
#include "conformance/targets/hosts/reference/reference_hosts.h"
#include "conformance/targets/hosts/wire/wire_hosts.h"
#include "conformance/targets/sm/external/sm_identity.h"
#include "conformance/targets/sm/reference/reference_sm.h"
#include "conformance/targets/sm/site/site_sms.h"
#include "conformance/targets/sm/variants/variants.h"
#include "hwtests/hardware_target.h"

namespace ibconform::cli {
namespace {

// Null if none is named.
std::unique_ptr<targets::HostProvider> NamedHosts(const RunOptions& options) {
  if (!options.ipoib_plugin.empty()) return targets::IpoibPluginHosts(options.ipoib_plugin);
  if (!options.wire.empty())
    return wire::WireHosts(options.wire, options.peer, options.allow_crashes);
  if (options.guest.kernel) {
    const std::filesystem::path& out = options.files.out;
    return guest::LinuxHosts(SoftwareOf(options.guest),
                             out.empty() ? out : out / report::kCoverageFile);
  }
  return options.channel == "bridge" ? targets::BridgedHosts() : nullptr;
}

// A program that virtual time cannot follow is no worse for that, and gets the wall clock.
targets::SmProgram Prepared(targets::SmProgram program, const RunOptions& options) {
  const std::filesystem::path gdb = options.gdb ? os::FindProgram("gdb") : "";
  program.slowdown = std::max(1.0, options.time_limit / 60.0);
  if (options.sm.clock != "wall") {
    const std::string obstacle = ObstacleToVirtualTime(program, options.sm.clock.empty());
    if (obstacle.empty()) program.clock = bridge::Clock::kVirtual;
    if (!obstacle.empty())
      fmt::print(stderr, "ibconform: the SM {}, so it runs on the wall clock\n", obstacle);
  }
  program = Identify(program);
  program.facts["clock"] = program.clock == bridge::Clock::kVirtual ? "virtual" : "wall";
  program.gdb = gdb;  // Only now, since it has been tried out above.
  program.start_under_gdb = options.gdb;
  return program;
}

std::unique_ptr<harness::Target> VariantTarget(const targets::Variant& variant) {
  using targets::ChannelKind, targets::Use;
  const Use hosts = variant.changes_hosts ? Use::kUnderTest : Use::kEquipment;
  return Compose(ReferenceHosts(hosts, ChannelKind::kLight), VariantSms(variant),
                 ChannelKind::kLight);
}

}  // namespace

void ReadSmConfig(const std::filesystem::path& file, SmOptions& sm) {
  sm.config = file;
  sm.site = std::make_shared<targets::SiteConfig>(file);
  for (const std::string& warning : sm.site->warnings()) Complain("warning: " + warning);
}

std::optional<targets::SmProgram> FindExternalSm(const SmOptions& sm) {
  if (sm.program == "reference" && !sm.profile.empty())
    throw std::runtime_error("the reference SM takes no --profile; give --sm PROGRAM");
  std::optional<targets::SmProgram> program;
  if (sm.program != "reference") program = targets::SmProgram::Find(sm.program, sm.profile);
  if (!sm.site) return program;
  if (program && !program->profile) program->profile = targets::Profile::Load("opensm");
  if (program && program->profile->ReadsOpenSmConf()) {
    program->site = sm.site;
  } else if (const std::vector<std::string> lost = sm.site->BeyondTheReference(); !lost.empty()) {
    Complain(
        fmt::format("warning: this SM reads no opensm.conf, and is not given {}; try --sm opensm",
                    fmt::join(lost, ", ")));
  }
  return program;
}

guest::Software SoftwareOf(const LinuxOptions& options) {
  return {options.kernel.value_or(""),
          {options.modules.begin(), options.modules.end()},
          options.rdma_core};
}

std::unique_ptr<harness::Target> ChooseTarget(const RunOptions& options) {
  using targets::ChannelKind, targets::Use;
  if (!options.peer.empty() && options.device.empty() && options.wire.empty())
    throw std::runtime_error("--peer requires --device or --wire");
  if (!options.device.empty())
    return hardware::HardwareTarget(options.device, options.peer, options.lab,
                                    options.allow_changes,
                                    Select(options.tests, runner::ParseShard(options.shard)));
  if (!options.variant.empty()) return VariantTarget(targets::VariantNamed(options.variant));
  const std::optional<targets::SmProgram> program = FindExternalSm(options.sm);
  if (program && options.channel == "bridge")
    throw std::runtime_error("--channel bridge judges the bridge itself, and excludes --sm");
  std::unique_ptr<targets::HostProvider> hosts = NamedHosts(options);

  const Use reference = hosts || program ? Use::kEquipment : Use::kUnderTest;
  const ChannelKind channel =
      options.channel == "mthca" ? ChannelKind::kMthca : ChannelKind::kLight;
  std::unique_ptr<targets::SmProvider> sms =
      program ? ExternalSms(Prepared(*program, options)) : ReferenceSms(reference);
  if (options.sm.site && !(program && program->site))
    sms = WithSettingsOf(options.sm.site, std::move(sms));
  return Compose(hosts ? std::move(hosts) : ReferenceHosts(reference, channel), std::move(sms),
                 channel);
}

std::string CannotStartText(const SmOptions& sm, const std::string& cause) {
  return fmt::format("cannot start {}: {}", sm.program, cause);
}

}  // namespace ibconform::cli
