#include "conformance/model/partitions.h"

#include "conformance/spec/requirements/subnet_keys.h"

namespace ibconform::model {

std::set<unsigned> KeysOf(const Port& port) {
  std::set<unsigned> keys;
  for (unsigned i = 0; i < port.pkey_capacity(); ++i) {
    if (IsValid(port.pkey(i))) keys.insert(port.pkey(i));
  }
  return keys;
}

bool HoldsPKey(const Port& port, PKey key) {
  for (unsigned index = 0; index < port.pkey_capacity(); ++index) {
    if (IsValid(key) && Limited(port.pkey(index)) == Limited(key)) return true;
  }
  return false;
}

bool SharePartition(const Port& a, const Port& b) {
  for (unsigned index = 0; index < a.pkey_capacity(); ++index) {
    if (IsValid(a.pkey(index)) && b.Admits(a.pkey(index))) return true;
  }
  return false;
}

void AuditEnforcement(const Port& host, Flaws& flaws) {
  const Port& guard = *host.peer();
  const auto flaw = [&](const char* check) {
    flaws.push_back({{req::kSwitchesEnforcePartitions, check}, guard.Name()});
  };
  if (!guard.Get(port_info::kPartitionEnforcementInbound) ||
      !guard.Get(port_info::kPartitionEnforcementOutbound)) {
    flaw("the switch port enforces partitions");
  }
  // A full member's key also lets the limited one pass.
  const auto strongest = [](const Port& port) {
    std::set<unsigned> keys = KeysOf(port);
    std::erase_if(keys, [&](unsigned key) { return key < 0x8000 && keys.contains(key | 0x8000); });
    return keys;
  };
  if (strongest(guard) != strongest(host)) flaw("the switch port has its host's keys");
}

}  // namespace ibconform::model
