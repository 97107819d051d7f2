// Packets in flight: from a sender, past observers and interceptors, to agents and receivers.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "conformance/fabric/fabric.h"
#include "conformance/fabric/traps.h"

namespace ibconform::fabric {

class Traffic {
 public:
  Traffic(Fabric& fabric, Traps& traps, size_t port_count)
      : fabric_(fabric), traps_(traps), port_count_(port_count) {}

  void Send(Port& port, spec::Packet packet) { Launch(port, std::move(packet), false); }
  void SendSmp(Port& end_port, spec::Packet packet);

  void AddObserver(Observer& observer) { observers_.push_back(&observer); }
  void RemoveObserver(Observer& observer);
  size_t Intercept(Stage stage, Interceptor interceptor);
  void StopIntercepting(size_t handle) { interceptors_.erase(handle); }
  void StopAllIntercepting() { interceptors_.clear(); }
  uint64_t looped_packets() const { return looped_packets_; }

 private:
  struct Interception {
    Stage stage;
    std::shared_ptr<Interceptor> interceptor;
  };

  Disposition FateOf(Stage stage, const Port& port, spec::Packet& packet);
  void Launch(Port& port, spec::Packet packet, bool local);
  void Carry(Port& source, spec::Packet& packet);
  void Reach(Port& arrival, spec::Packet& packet);
  void Arrive(Port& arrival, spec::Packet& packet);
  bool PassesChecks(Port& arrival, const spec::Packet& packet);
  void Manage(Port& arrival, spec::Packet& packet);
  void Respond(Port& end_port, const spec::Packet& request, ByteView response);

  Fabric& fabric_;
  Traps& traps_;
  size_t port_count_;
  std::vector<Observer*> observers_;  // One that was removed leaves a null.
  std::map<size_t, Interception> interceptors_;
  size_t next_handle_ = 1;
  uint64_t looped_packets_ = 0;
};

}  // namespace ibconform::fabric
