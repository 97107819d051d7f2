// A port from which the tester can send, as its kernel describes it: one of this machine, or the
// peer's.
#pragma once

#include <string>
#include <vector>

#include "conformance/spec/types.h"

namespace ibconform::hardware {

class FarMachine;

struct LocalPort {
  // Takes "NAME" or "NAME:PORT". Throws std::runtime_error unless the port is there and Active.
  static LocalPort Find(const std::string& name);
  static std::vector<LocalPort> AllActive();

  // The same port, as it is now. Throws as Find does.
  LocalPort Refreshed() const;

  std::string Name() const;
  // Whether it is a port of `ibconform fabric`.
  bool is_simulated() const;

  std::string device;
  uint8_t number = 0;
  uint8_t port_count = 0;
  std::string model;
  std::string firmware{};
  bool is_infiniband = false;  // Otherwise it is RoCE or iWARP, and has no subnet management.
  Guid node_guid{};
  Gid gid{};
  Lid lid{};
  uint8_t lmc = 0;
  Lid sm_lid{};
  uint8_t sm_sl = 0;
  std::vector<PKey> pkeys;
  const FarMachine* machine = nullptr;  // Null for this machine.

  // The kernel shows these only by what it refuses: see first_contact.h.
  bool has_smi = true;
  bool needs_grh = false;
};

}  // namespace ibconform::hardware
