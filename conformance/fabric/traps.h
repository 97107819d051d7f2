// The traps of all SMAs: made, repeated and repressed.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "conformance/fabric/fabric.h"

namespace ibconform::fabric {

class Traps {
 public:
  explicit Traps(Fabric& fabric) : fabric_(fabric) {}

  uint64_t Raise(Port& end_port, spec::Record notice);
  void Repress(const Port& end_port, uint64_t tid);
  void Forget(const Port& end_port);
  bool AnyPending(const Port& end_port) const;

  // The traps that hardware raises by itself, if it is capable of them and knows of an SM.
  void LinkStateChanged(Node& a_switch);
  void CapabilitiesChanged(Port& end_port);
  void DescriptionChanged(Port& end_port);
  void SystemImageChanged(Port& end_port);
  void BadMKey(Port& end_port, const spec::Packet& smp);
  void BadKey(Port& end_port, spec::Trap trap, const spec::Packet& packet);
  void BadPKeyAtSwitch(Port& external_port, const spec::Packet& packet);

 private:
  struct Pending {
    uint64_t tid;
    spec::Record notice;
  };
  using PortKey = std::pair<NodeIndex, uint8_t>;
  static PortKey KeyOf(const Port& port) { return {port.node().index(), port.number()}; }

  void RaiseOwn(Port& end_port, spec::NoticeType type, spec::Trap trap,
                const spec::Record& details);
  void SendAndRepeat(Port& end_port, uint64_t tid);

  Fabric& fabric_;
  uint64_t next_tid_ = 1;
  std::map<PortKey, std::vector<Pending>> pending_;
};

}  // namespace ibconform::fabric
