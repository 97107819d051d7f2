#include "conformance/fabric/links.h"

#include <stdexcept>

#include "conformance/fabric/hardware.h"
#include "conformance/fabric/link_rate.h"

namespace ibconform::fabric {
namespace {

namespace port_info = spec::port_info;
using spec::PhysicalState;
using spec::PortState;

PhysicalState PhysicalStateOf(const Port& port) {
  return static_cast<PhysicalState>(port.Get(port_info::kPhysicalState));
}

// A sleeping port wakes when its peer polls.
bool WillTrain(PhysicalState a, PhysicalState b) {
  if (a == PhysicalState::kDisabled || b == PhysicalState::kDisabled) return false;
  return a == PhysicalState::kPolling || b == PhysicalState::kPolling;
}

// Port 0 has no cable, and shows the rate of the switch's fastest port.
void KeepPort0Fastest(const Port& port, spec::LinkRate rate) {
  if (port.is_end_port() || MegabitsOf(rate) <= MegabitsOf(port.end_port().rate())) return;
  SupportRate(port.end_port(), rate);
  ShowActiveRate(port.end_port(), rate);
}

}  // namespace

void Links::Connect(Port& a, Port& b, spec::LinkRate rate) {
  if (&a == &b) throw std::runtime_error(a.Name() + " cannot be cabled to itself");
  for (const Port* port : {&a, &b}) {
    if (port->number() == 0) throw std::runtime_error(port->Name() + " cannot take a cable");
    if (port->peer()) throw std::runtime_error(port->Name() + " already has a cable");
  }
  for (Port* port : {&a, &b}) {
    SupportRate(*port, rate);
    KeepPort0Fastest(*port, rate);
  }
  Plug(a, b);
}

void Links::Plug(Port& a, Port& b) {
  a.peer_ = a.hardware().last_peer = &b;
  b.peer_ = b.hardware().last_peer = &a;
  Train(a);
}

void Links::Unplug(Port& port) {
  if (!port.peer()) return;
  TakeDown(port);
  port.peer_->peer_ = nullptr;
  port.peer_ = nullptr;
}

void Links::Replug(Port& port) {
  if (port.peer()) return;
  Port* other = port.hardware().last_peer;
  if (!other) throw std::runtime_error(port.Name() + " has never had a cable");
  if (other->peer()) throw std::runtime_error(other->Name() + " has another cable now");
  Plug(port, *other);
}

void Links::Restart(Port& port, PhysicalState state) {
  TakeDown(port);
  port.Set(port_info::kPhysicalState, state);
  AnnounceChange(scheduler_, port);
  Train(port);
}

void Links::Reinitialize(Port& port) {
  if (port.state() == PortState::kDown) return;
  Enter(port, PortState::kInit);
  if (port.peer()) Enter(*port.peer(), PortState::kInit);
}

void Links::Train(Port& port) {
  Port* peer = port.peer();
  if (!peer || !WillTrain(PhysicalStateOf(port), PhysicalStateOf(*peer))) return;
  const std::optional<spec::LinkRate> rate = NegotiateRate(port, *peer);
  if (!rate) return;
  for (Port* end : {&port, peer}) {
    ShowActiveRate(*end, *rate);
    end->Set(port_info::kPhysicalState, PhysicalState::kLinkUp);
    Enter(*end, PortState::kInit);
  }
}

void Links::TakeDown(Port& port) {
  if (!port.peer() || PhysicalStateOf(port) != PhysicalState::kLinkUp) return;
  for (Port* end : {&port, port.peer()}) {
    end->Set(port_info::kPhysicalState, end->Get(port_info::kLinkDownDefaultState));
    end->hardware().Count(Counter::kLinkDowned);
    Enter(*end, PortState::kDown);
  }
}

void Links::Enter(Port& port, PortState state) {
  port.Set(port_info::kPortState, state);
  AnnounceChange(scheduler_, port);
  if (port.is_end_port()) return;
  port.node().SetSwitchInfo(spec::switch_info::kPortStateChange, 1);
  traps_.LinkStateChanged(port.node());
}

}  // namespace ibconform::fabric
