// One packet's way over cables and through switches (IBA vol. 1, chapters 7 and 18).
#pragma once

#include <vector>

#include "conformance/fabric/node.h"
#include "conformance/fabric/traps.h"

namespace ibconform::fabric {

// Whether a port's link layer would take the packet in.
bool IsIntact(const spec::Packet& packet);

class Transit {
 public:
  // A copy of the packet at an end port. On a switch, `port` is where it came in.
  struct Arrival {
    Port* port;
    uint8_t vl;
  };

  // A packet that crosses more cables than `most_cables` is taken to be in a loop.
  Transit(spec::Packet& packet, Traps& traps, size_t most_cables);

  // Follows the packet from this port to its ends, and changes it as the switches do.
  std::vector<Arrival> From(Port& source);
  bool looped() const { return cables_left_ == 0; }

 private:
  void Transmit(Port& output, uint8_t input);
  bool MayLeave(Port& output, uint8_t vl);
  void Receive(const Arrival& hop);
  void Relay(const Arrival& hop);
  void RelayUnicast(const Arrival& hop);
  void RelayMulticast(const Arrival& hop);
  void AtPort0(const Arrival& hop);
  void CountTraffic(const Port& port, bool leaving) const;

  spec::Packet& packet_;
  Traps& traps_;
  size_t cables_left_;
  const bool intact_;
  const bool management_;
  const bool directed_;
  std::vector<Arrival> on_cables_;
  std::vector<Arrival> arrivals_;
};

}  // namespace ibconform::fabric
