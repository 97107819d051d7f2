#include "conformance/cli/guests.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/cli/replay.h"
#include "conformance/cli/target_choice.h"
#include "conformance/targets/hosts/linux/inspection.h"

namespace ibconform::cli {
namespace {

constexpr size_t kLostFilesShown = 10;

fabric::Node& NodeNamed(const fabric::Fabric& fabric, const std::string& name) {
  return (name.empty() ? FirstHost(fabric) : fabric.FindEndPort(name)).node();
}

// Each node with its software. A --module is for the kernel of --linux.
std::vector<std::pair<std::string, guest::Software>> PlansOf(const FabricOptions& options) {
  const guest::Software usual = SoftwareOf(options.guest);
  if (options.guests.empty()) return {{options.host, usual}};
  std::vector<std::pair<std::string, guest::Software>> plans;
  for (const std::string& given : options.guests) {
    const size_t equals = given.find('=');
    if (equals == 0 || equals == given.size() - 1)
      throw std::runtime_error(fmt::format("--guest {}: expected NODE or NODE=DIR", given));
    plans.emplace_back(given.substr(0, equals), usual);
    if (equals != std::string::npos)
      plans.back().second = {.kernel = given.substr(equals + 1), .rdma_core = usual.rdma_core};
  }
  const auto has_modules = [](const auto& plan) { return !plan.second.modules.empty(); };
  if (!usual.modules.empty() && std::ranges::none_of(plans, has_modules))
    throw std::runtime_error("--module is for the kernel of --linux, which no guest runs");
  return plans;
}

}  // namespace

BootedMachines::BootedMachines(const FabricOptions& options, const fabric::Topology& topology) {
  const auto plans = PlansOf(options);
  const fabric::Fabric fabric(topology, 1);
  std::set<fabric::NodeIndex> taken;
  for (const auto& [name, software] : plans) {
    const fabric::Node& node = NodeNamed(fabric, name);
    if (node.is_switch()) throw std::runtime_error("a guest cannot be a switch");
    if (!taken.insert(node.index()).second)
      throw std::runtime_error(fmt::format("--guest {}: the node has a guest already", name));
  }
  for (const auto& [name, software] : plans) Boot(name, software);
}

void BootedMachines::Boot(const std::string& node, const guest::Software& software) {
  const guest::BootFiles& files = files_
                                      .try_emplace({software.kernel, software.modules.size()},
                                                   software, guest::Writes::kReachHost)
                                      .first->second;
  const guest::Machine& machine = entries_.emplace_back(node, files).machine;
  guest::Boot(machine);
  if (!software.modules.empty() || files.rdma_core) guest::Inspect(machine, files);
}

Guests::Guests(const BootedMachines& machines, Simulation& simulation) : simulation_(simulation) {
  for (const auto& [name, machine] : machines.entries()) {
    Entry& entry =
        entries_.emplace_back(machine, simulation.fabric(), NodeNamed(simulation.fabric(), name),
                              std::bind_front(&Guests::On, this));
    if (machines.entries().size() > 1)
      remote::RunScript(entry.guest, "hostname -- " + ShellWord(entry.node.description()));
    if (const std::optional<std::string> trouble = entry.guest.Trouble())
      throw std::runtime_error(fmt::format("{} did not start: {}", NameOf(entry), *trouble));
  }
}

// A relay holds commands in the other guests.
Guests::~Guests() {
  for (Entry& entry : entries_) entry.relay.reset();
}

bool Guests::Has(const fabric::Node& node) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return &entry.node == &node; });
}

guest::Guest& Guests::On(const std::string& node) {
  const fabric::Node& wanted = simulation_.fabric().FindEndPort(node).node();
  for (Entry& entry : entries_) {
    if (&entry.node == &wanted) return entry.guest;
  }
  throw std::runtime_error(fmt::format("{} has no guest; add --guest {}", node, ShellWord(node)));
}

std::string Guests::NameOf(const Entry& entry) const {
  return entries_.size() > 1 ? "the guest on " + entry.node.description() : "the guest";
}

void Guests::RunUntil(const std::function<bool()>& done) {
  const auto is_lost = [](const Entry& entry) { return entry.guest.loss().has_value(); };
  const auto has_work = [](const Entry& entry) { return entry.relay->has_work(); };
  const auto is_over = [&] {
    return done() || simulation_.is_stopping() || std::ranges::any_of(entries_, is_lost);
  };
  while (!is_over()) {
    simulation_.RunUntil([&] { return is_over() || std::ranges::any_of(entries_, has_work); });
    for (Entry& entry : entries_) entry.relay->Work();
  }
}

void Guests::SettleFiles() {
  for (Entry& entry : entries_) {
    const auto lost = entry.guest.loss() ? std::vector<std::string>() : FlushFiles(entry.guest);
    if (lost.empty()) continue;
    const size_t shown = std::min(lost.size(), kLostFilesShown);
    Say(stderr,
        fmt::format("ibconform: these files were in the memory of {}, and end with it: {}{}\n",
                    NameOf(entry), fmt::join(std::span(lost).first(shown), ", "),
                    shown < lost.size() ? fmt::format(" and {} more", lost.size() - shown) : ""));
  }
}

bool Guests::AreSound() {
  bool are_sound = true;
  for (Entry& entry : entries_) {
    for (const std::string& line : entry.guest.Diagnostics())
      Say(stderr, fmt::format("ibconform: the adapter of {}: {}\n", NameOf(entry), line));
    const std::optional<std::string> trouble = entry.guest.Trouble();
    if (trouble)
      Say(stderr, fmt::format("ibconform: {} is in trouble: {}\n", NameOf(entry), *trouble));
    are_sound = are_sound && !trouble;
  }
  return are_sound;
}

}  // namespace ibconform::cli
