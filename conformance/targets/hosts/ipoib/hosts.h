// Puts IPoIB interfaces on the ports of a fabric. Start reading the plug-in host here.
//
//   ipoib::Hosts hosts(stacks);
//   harness::EthernetSide& ethernet = *hosts.Open(port, {}).ethernet();
#pragma once

#include "conformance/harness/ipoib.h"
#include "conformance/targets/hosts/ipoib/plugin.h"
#include "conformance/targets/stack/port_stack.h"

namespace ibconform::targets::ipoib {

// What a plug-in has done to be called no more.
struct Offence {
  enum class Kind : uint8_t { kEnded, kMisuse };

  Kind kind;
  std::string text;  // Such as "it crashed with SIGSEGV in `send`".
};

// Both may be left empty. `on_offence` may throw, and throws std::runtime_error if it is empty.
struct Listener {
  std::function<void(const Offence&)> on_offence{};
  std::function<void(const std::string& message)> on_log{};
};

// It must end before the stacks do.
class Hosts {
 public:
  explicit Hosts(PortStacks& stacks, Plugin plugin = {}, Listener listener = {});
  ~Hosts();

  // The port's node gets an InfiniHost and the reference driver, whose events are then ours. A port
  // may have several interfaces. Each lives as long as this does.
  harness::IpoibEndpoint& Open(fabric::Port& port, const harness::IpoibPlan& plan);

 private:
  class Node;

  PortStacks& stacks_;
  Plugin plugin_;
  Listener listener_;
  std::map<fabric::NodeIndex, std::unique_ptr<Node>> nodes_;
};

}  // namespace ibconform::targets::ipoib
