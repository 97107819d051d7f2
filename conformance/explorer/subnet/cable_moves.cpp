// Cables are pulled, laid and moved.
#include <fmt/format.h>

#include "conformance/explorer/subnet/moves.h"

namespace ibconform::suites::histories {
namespace {

// The end at switch `a` of a cable to switch `b`. Null if there is none.
Port* CableBetween(Scene& scene, unsigned a, unsigned b) {
  for (const uint8_t number : scene.site().PortOrder(a)) {
    Port& port = scene.switch_node(a).port(number);
    if (port.peer() && &port.peer()->node() == &scene.switch_node(b)) return &port;
  }
  return nullptr;
}

bool CanJoin(Scene& scene, unsigned a, unsigned b) {
  return a != b && FreePort(scene, a) && FreePort(scene, b);
}

void JoinSwitches(Scene& scene, unsigned a, unsigned b) {
  scene.fabric().Connect(*FreePort(scene, a), *FreePort(scene, b), scene.site().RateBetween(a, b));
}

void PlugInto(Scene& scene, unsigned host, Port& socket) {
  scene.fabric().Connect(scene.port(host), socket, scene.site().RateOfHost(host));
}

// All of an SM's directed routes start at its own port.
bool MayMove(Scene& scene, unsigned host) {
  return host < kClients || scene.MayRecable(scene.port(host));
}

Planned Unplug(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  if (!scene.port(host).peer()) return std::nullopt;
  return Changing(scene, NameOfHost(host) + " is unplugged",
                  [=, &scene] { scene.fabric().LinkDown(scene.port(host)); });
}

Planned Plug(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  Port* socket = FreePort(scene, arguments.at("switch"));
  if (scene.port(host).peer() || !socket || !MayMove(scene, host)) return std::nullopt;
  return Changing(scene,
                  fmt::format("{} is plugged into port {} of {}", NameOfHost(host),
                              socket->number(), NameOfSwitch(arguments.at("switch"))),
                  [=, &scene] { PlugInto(scene, host, *socket); });
}

Planned MoveHost(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  Port* socket = FreePort(scene, arguments.at("switch"));
  if (!scene.port(host).peer() || !socket || !MayMove(scene, host)) return std::nullopt;
  return Changing(scene,
                  fmt::format("{} is moved to port {} of {}", NameOfHost(host), socket->number(),
                              NameOfSwitch(arguments.at("switch"))),
                  [=, &scene] {
                    scene.fabric().LinkDown(scene.port(host));
                    scene.NoteReach();
                    PlugInto(scene, host, *socket);
                  });
}

// If the other has a cable too, they swap.
Planned Replace(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  const unsigned other = arguments.at("other_host");
  Port* socket = scene.port(host).peer();
  Port* other_socket = scene.port(other).peer();
  if (!socket || host == other || !scene.MayRecable(*socket)) return std::nullopt;
  const std::string text =
      other_socket ? fmt::format("{} and {} swap places", NameOfHost(host), NameOfHost(other))
                   : fmt::format("{} takes the place of {}", NameOfHost(other), NameOfHost(host));
  return Changing(scene, text, [=, &scene] {
    for (const unsigned one : {host, other}) scene.fabric().LinkDown(scene.port(one));
    scene.NoteReach();
    PlugInto(scene, other, *socket);
    if (other_socket) PlugInto(scene, host, *other_socket);
  });
}

Planned FlapHost(Scene& scene, const Arguments& arguments) {
  const unsigned host = arguments.at("host");
  if (!scene.port(host).peer()) return std::nullopt;
  return Changing(scene, fmt::format("the link of {} flaps", NameOfHost(host)),
                  [=, &scene] { Bounce(scene, {&scene.port(host)}); });
}

std::string BothSwitches(const Arguments& arguments) {
  return fmt::format("{} and {}", NameOfSwitch(arguments.at("switch")),
                     NameOfSwitch(arguments.at("other_switch")));
}

Planned Cut(Scene& scene, const Arguments& arguments) {
  Port* cable = CableBetween(scene, arguments.at("switch"), arguments.at("other_switch"));
  if (!cable) return std::nullopt;
  return Changing(scene, fmt::format("a cable between {} is pulled", BothSwitches(arguments)),
                  [=, &scene] { scene.fabric().LinkDown(*cable); });
}

Planned Lay(Scene& scene, const Arguments& arguments) {
  const unsigned a = arguments.at("switch");
  const unsigned b = arguments.at("other_switch");
  if (!CanJoin(scene, a, b)) return std::nullopt;
  return Changing(scene, "a cable is laid between " + BothSwitches(arguments),
                  [=, &scene] { JoinSwitches(scene, a, b); });
}

Planned FlapCable(Scene& scene, const Arguments& arguments) {
  Port* cable = CableBetween(scene, arguments.at("switch"), arguments.at("other_switch"));
  if (!cable) return std::nullopt;
  return Changing(scene, fmt::format("a link between {} flaps", BothSwitches(arguments)),
                  [=, &scene] { Bounce(scene, {cable}); });
}

Planned Split(Scene& scene, const Arguments& arguments) {
  const unsigned last = arguments.at("switch");
  std::vector<std::pair<unsigned, unsigned>> pairs;
  for (unsigned a = 0; a <= last; ++a) {
    for (unsigned b = last + 1; b < kSwitches; ++b) {
      if (CableBetween(scene, a, b)) pairs.emplace_back(a, b);
    }
  }
  if (pairs.empty() || !scene.split_cables.empty()) return std::nullopt;
  return Changing(
      scene,
      fmt::format("the subnet splits: the switches up to {} lose their cables to the rest",
                  NameOfSwitch(last)),
      [=, &scene] {
        for (const auto& [a, b] : pairs) {
          while (Port* cable = CableBetween(scene, a, b)) {
            scene.fabric().LinkDown(*cable);
            scene.split_cables.emplace_back(a, b);
          }
        }
      });
}

Planned MergeParts(Scene& scene, const Arguments& /*arguments*/) {
  if (scene.split_cables.empty()) return std::nullopt;
  return Changing(scene, "the subnet merges again", [&scene] {
    for (const auto& [a, b] : std::exchange(scene.split_cables, {})) {
      if (CanJoin(scene, a, b)) JoinSwitches(scene, a, b);
    }
  });
}

}  // namespace

Port* FreePort(Scene& scene, unsigned switch_number) {
  for (const uint8_t number : scene.site().PortOrder(switch_number)) {
    Port& port = scene.switch_node(switch_number).port(number);
    if (!port.peer() && scene.MayRecable(port)) return &port;
  }
  return nullptr;
}

void Bounce(Scene& scene, const std::vector<Port*>& ports) {
  for (Port* port : ports) scene.fabric().LinkDown(*port);
  scene.NoteReach();
  for (Port* port : ports) scene.fabric().LinkUp(*port);
}

// What mends weighs more than what breaks, or a long history would end with nothing cabled.
Moves CableMoves() {
  const explorer::Parameter host{"host", kHosts};
  const explorer::Parameter one{"switch", kSwitches};
  const explorer::Parameter other{"other_switch", kSwitches};
  return {{{"unplug", 2, {host}}, Unplug},
          {{"plug", 4, {host, one}}, Plug},
          {{"move", 1, {host, one}}, MoveHost},
          {{"replace", 1, {host, {"other_host", kClients}}}, Replace},
          {{"flap", 2, {host}}, FlapHost},
          {{"cut", 2, {one, other}}, Cut},
          {{"lay", 2, {one, other}}, Lay},
          {{"flap-cable", 1, {one, other}}, FlapCable},
          {{"split", 1, {one}}, Split},
          {{"merge", 4}, MergeParts}};
}

}  // namespace ibconform::suites::histories
