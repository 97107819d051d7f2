#include "conformance/model/qos.h"

#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_setup.h"

namespace ibconform::model {
namespace {

constexpr uint64_t kEndlessHighLimit = 255;

unsigned WeightOf(const Port& port, uint8_t vl, unsigned block) {
  const std::optional<Record> table =
      port.node().Attribute(port, vl_arbitration::kLayout, block << 16 | port.number());
  unsigned weight = 0;
  for (unsigned i = 0; table && i < vl_arbitration::kEntries.entries; ++i) {
    const uint64_t entry = table->Get(vl_arbitration::kEntries[i]);
    if ((entry >> 8 & 0xF) == vl) weight += entry & 0xFF;
  }
  return weight;
}

void AuditSlToVl(const Port& input, const Port& exit, Flaws& flaws) {
  for (uint8_t sl = 0; sl < 16; ++sl) {
    const uint8_t vl = VlFor(sl, input, exit);
    if (vl < exit.operational_vls() || (sl != 0 && vl == kManagementVl)) continue;
    const Claim claim = sl == 0 ? Claim(req::kSlToVlIsUsable, "SL 0 maps to an operational VL")
                                : Claim(req::kOtherSlsAreUsable, "SLs map to operational VLs");
    flaws.push_back({claim, fmt::format("{} has {} VLs and maps SL {} to VL {}", exit.Name(),
                                        exit.operational_vls(), sl, vl)});
  }
}

}  // namespace

bool Feeds(const Port& input, const Port& exit) {
  return exit.node().is_switch() ? &input.node() == &exit.node() && &input != &exit
                                 : &input == &exit;
}

uint8_t VlFor(uint8_t sl, const Port& input, const Port& exit) {
  return exit.VlOf(sl, exit.node().is_switch() ? input.number() : 0);
}

void AuditQos(const ManagedSubnet& managed, Flaws& flaws) {
  constexpr unsigned kLowBlock = 1;
  constexpr unsigned kHighBlock = 3;
  for (const Port* port : managed.linked_ports) {
    for (const Port* input : managed.linked_ports) {
      if (Feeds(*input, *port)) AuditSlToVl(*input, *port, flaws);
    }
    const uint8_t vl = port->VlOf(0);
    if (port->operational_vls() == 1 || WeightOf(*port, vl, kHighBlock) > 0) continue;
    if (WeightOf(*port, vl, kLowBlock) == 0)
      flaws.push_back({{req::kSlToVlIsUsable, "arbitration serves the VL of SL 0"}, port->Name()});
    if (port->Get(port_info::kVlHighLimit) == kEndlessHighLimit)
      flaws.push_back({{req::kHighLimitFits, "SL 0 cannot be starved"}, port->Name()});
  }
}

}  // namespace ibconform::model
