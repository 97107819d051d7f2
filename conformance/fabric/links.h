// Cables, and the link state machines at their ends (IBA vol. 1, 7.2). Training takes no time.
#pragma once

#include "conformance/fabric/node.h"
#include "conformance/fabric/scheduler.h"
#include "conformance/fabric/traps.h"

namespace ibconform::fabric {

class Links {
 public:
  Links(Scheduler& scheduler, Traps& traps) : scheduler_(scheduler), traps_(traps) {}

  // Lays a new cable between two ports, which from now on support `rate`.
  void Connect(Port& a, Port& b, spec::LinkRate rate);
  void Unplug(Port& port);
  void Replug(Port& port);

  // Takes the link down, leaves the port in this physical state, and trains again if that allows.
  void Restart(Port& port, spec::PhysicalState state);
  // Takes both ends through Down to Init, while the physical link stays up.
  void Reinitialize(Port& port);

 private:
  void Plug(Port& a, Port& b);
  void Train(Port& port);
  void TakeDown(Port& port);
  void Enter(Port& port, spec::PortState state);

  Scheduler& scheduler_;
  Traps& traps_;
};

}  // namespace ibconform::fabric
