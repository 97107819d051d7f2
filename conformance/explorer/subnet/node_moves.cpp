// Nodes reboot and change, SMs come and go, and time passes.
#include <fmt/format.h>

#include "conformance/explorer/subnet/moves.h"

namespace ibconform::suites::histories {
namespace {

constexpr std::array<unsigned, 6> kPauses{1, 4, 12, 40, 150, 400};  // In seconds.
constexpr unsigned kLongestRealPause = 12;
// An SM may take more from one port for a storm, and then heed them no more.
constexpr unsigned kMostTrapsOfAHost = 6;

Planned Reboot(Scene& scene, Node& node, const std::string& name) {
  if (scene.may_be_sweeping() && scene.Excuses(excuse::kRebootInASweep)) return std::nullopt;
  if ((scene.is_hurried() || scene.fault_count() > 0) && scene.Excuses(excuse::kRebootedAndMissed))
    return std::nullopt;
  return Changing(scene, name + " reboots", [&scene, &node] {
    Bounce(scene, CabledPorts(node));
    scene.fabric().Reboot(node);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      if (scene.Excuses(excuse::kAliasAfterReboot))
        scene.may_lack_aliases.insert(&node.port(number));
    }
  });
}

// A spare's reboot matters too, if it has a LID to forget.
Planned RebootHost(Scene& scene, const Arguments& arguments) {
  const Port& port = scene.port(arguments.at("host"));
  if (port.lid() == 0) return std::nullopt;
  return Reboot(scene, port.node(), NameOfHost(arguments.at("host")));
}

Planned RebootSwitch(Scene& scene, const Arguments& arguments) {
  Node& node = scene.switch_node(arguments.at("switch"));
  if (node.port(0).lid() == 0) return std::nullopt;
  return Reboot(scene, node, NameOfSwitch(arguments.at("switch")));
}

// The change and its trap are both certain only if nothing else is going on.
bool MayRaiseTrap(Scene& scene, unsigned host) {
  const Node& node = scene.port(host).node();
  return node.port_count() == 1 && scene.MasterOf(node.port(1)) && scene.IsCalm() &&
         !scene.is_hurried() && scene.traps_of_host[host] < kMostTrapsOfAHost;
}

Planned Rename(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  if (!MayRaiseTrap(scene, host) ||
      (scene.HasSeveralSms() && scene.Excuses(excuse::kRenamedUnderAnother)))
    return std::nullopt;
  if (scene.fault_count() > 0 && scene.Excuses(excuse::kLostDescription)) return std::nullopt;
  return Changing(scene, NameOfHost(host) + " gets a new description", [=, &scene] {
    const std::string marks(++scene.traps_of_host[host] % 3 + 1, '\'');
    scene.fabric().SetDescription(scene.port(host).node(), NameOfHost(host) + marks);
  });
}

Planned Reimage(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  if (!MayRaiseTrap(scene, host)) return std::nullopt;
  return Changing(scene, NameOfHost(host) + " gets a new system image GUID", [=, &scene] {
    const Port& port = scene.port(host);
    scene.MasterOf(port)->registry.NoteTrap(port, Trap::kSystemImageChanged,
                                            /*arrives_once=*/!scene.MayLoseTraps());
    scene.fabric().SetSystemImage(port.node(),
                                  Guid(port.guid() + (++scene.traps_of_host[host] << 20)));
  });
}

std::string NameOfManager(unsigned number) { return NameOfHost(kClients + number); }

// It gets the partitions of one that runs, and its host a cable if that has none.
Planned StartManager(Scene& scene, const Arguments& arguments) {
  const unsigned number = arguments.at("sm");
  const unsigned priority = arguments.at("priority");
  Manager& manager = scene.managers()[number];
  Port* socket = manager.port->peer() ? nullptr : FreePort(scene, arguments.at("switch"));
  const bool has_rank = scene.circumstances().takes(setting::kPriority.name);
  if (manager.runs || (!socket && !manager.port->peer()) || (!has_rank && number + priority > 0))
    return std::nullopt;
  if (scene.site()["smp_window"] == 1 && scene.Excuses(excuse::kAnswersWait)) return std::nullopt;
  const std::string place =
      socket ? fmt::format(" is plugged into {}, and", NameOfSwitch(arguments.at("switch"))) : "";
  return Changing(
      scene,
      fmt::format("{}{} starts an SM of priority {}", NameOfManager(number), place, priority),
      [=, &scene, &manager] {
        if (socket) scene.fabric().Connect(*manager.port, *socket);
        scene.StartSm(manager, priority,
                      std::ranges::find(scene.managers(), true, &Manager::runs)->partition_plan);
      });
}

// With no SM at all there is nothing to judge.
Planned StopManager(Scene& scene, const Arguments& arguments) {
  Manager& manager = scene.managers()[arguments.at("sm")];
  if (!manager.runs || !scene.HasSeveralSms()) return std::nullopt;
  return Changing(scene, fmt::format("the SM of {} is killed", NameOfManager(arguments.at("sm"))),
                  [&scene, &manager] { scene.StopSm(manager); });
}

Planned Restart(Scene& scene, unsigned number, unsigned plan, const std::string& how) {
  Manager& manager = scene.managers()[number];
  if (!manager.runs) return std::nullopt;
  return Changing(scene, fmt::format("the SM of {} is restarted{}", NameOfManager(number), how),
                  [=, &scene, &manager] {
                    scene.StopSm(manager);
                    scene.StartSm(manager, manager.priority, plan);
                  });
}

Planned RestartManager(Scene& scene, const Arguments& arguments) {
  const unsigned number = arguments.at("sm");
  return Restart(scene, number, scene.managers()[number].partition_plan, "");
}

bool MayDiffer(const Scene& scene) {
  return !scene.HasSeveralSms() || !scene.Excuses(excuse::kKeyIndexTaken);
}

Planned Repartition(Scene& scene, const Arguments& arguments) {
  const unsigned number = arguments.at("sm");
  const unsigned plan = arguments.at("plan");
  if (plan == scene.managers()[number].partition_plan || !MayDiffer(scene) ||
      !scene.circumstances().takes(setting::kPartitions.name))
    return std::nullopt;
  return Restart(scene, number, plan, fmt::format(" with partition plan {}", plan));
}

// Plan 0 has no file.
Planned EditPartitions(Scene& scene, const Arguments& arguments) {
  Manager& manager = scene.managers()[arguments.at("sm")];
  const unsigned plan = arguments.at("plan");
  if (!scene.site().HasPartitionFiles() || !MayDiffer(scene) || !manager.runs || plan == 0 ||
      manager.partition_plan == 0 || plan == manager.partition_plan)
    return std::nullopt;
  return Changing(scene,
                  fmt::format("the partition file of {} is changed to plan {}, and a sweep is due",
                              NameOfManager(arguments.at("sm")), plan),
                  [=, &scene, &manager] { scene.EditPartitions(manager, plan); });
}

Planned Wait(Scene& scene, const Arguments& arguments) {
  const unsigned seconds = kPauses.at(arguments.at("time"));
  if (seconds > kLongestRealPause && scene.fabric().scheduler().follows_wall_clock())
    return std::nullopt;
  return {{fmt::format("{} s pass", seconds), [=, &scene] {
             scene.subnet().Watch(seconds * 1s);
             scene.Conclude(Reach::kSubnet);
           }}};
}

}  // namespace

Moves NodeMoves() {
  const explorer::Parameter host{"host", kClients};
  const explorer::Parameter sm{"sm", kSms};
  return {{{"reboot", 2, {host}}, RebootHost},
          {{"reboot-switch", 2, {{"switch", kSwitches}}}, RebootSwitch},
          {{"rename", 1, {host}}, Rename},
          {{"reimage", 1, {host}}, Reimage},
          {{"start-sm", 2, {sm, {"priority", 3}, {"switch", kSwitches}}}, StartManager},
          {{"stop-sm", 1, {sm}}, StopManager},
          {{"restart-sm", 1, {sm}}, RestartManager},
          {{"repartition", 1, {sm, {"plan", kPartitionPlans}}}, Repartition},
          {{"edit-partitions", 2, {sm, {"plan", kPartitionPlans}}}, EditPartitions},
          {{"wait", 2, {{"time", kPauses.size()}}}, Wait}};
}

}  // namespace ibconform::suites::histories
