// The Writer's work on ports.
#include <algorithm>

#include "reference/sm/discovery.h"
#include "reference/sm/lanes.h"
#include "reference/sm/port_plan.h"
#include "reference/sm/writer.h"

namespace ib::sm {
namespace {

using wire::PortState;

// Whether the SM moves this port through its states. A link with an end that has no LID stays idle.
bool CanComeUp(const Port& port) {
  if (port.number == 0) return port.node->as_switch->info.enhanced_port0 && port.lid() != kNoLid;
  return port.peer && port.lid() != kNoLid && port.peer->lid() != kNoLid;
}

}  // namespace

void Writer::WritePKeys() { ForEachPort(&Writer::WritePKeysOf); }
void Writer::WritePortInfo() { ForEachPort(&Writer::WritePortInfoOf); }
void Writer::WriteVlTables() { ForEachPort(&Writer::WriteVlTablesOf); }
void Writer::Arm() { ForEachPort(&Writer::ArmPort); }
void Writer::Activate() { ForEachPort(&Writer::ActivatePort); }

void Writer::ForEachPort(void (Writer::*write)(Port&)) {
  for (const auto& node : subnet_.nodes()) {
    smps_.Later([this, write, &node = *node] {
      for (Port& port : node.ports) {
        if (port.answered && port.lid() != kNoLid) (this->*write)(port);
      }
    });
  }
}

void Writer::WritePKeysOf(Port& port) {
  constexpr size_t kEntries = wire::PKeyTable::kEntries;
  const std::vector<PKey> table = PlannedPKeyTable(port);
  for (size_t first = 0; first < table.size(); first += kEntries) {
    const auto wanted = std::span(table).subspan(first, std::min(kEntries, table.size() - first));
    const auto held = std::span(port.pkey_table).subspan(first, wanted.size());
    if (std::ranges::equal(wanted, held)) continue;
    wire::PKeyTable block;
    std::ranges::copy(wanted, block.entries.begin());
    smps_.Set(port, PKeyModifier(port, first / kEntries), block, [held](const auto& now) {
      std::copy_n(now.entries.begin(), held.size(), held.begin());
    });
  }
}

void Writer::WritePortInfoOf(Port& port) {
  const wire::PortInfo planned = PlannedInfo(port, config_, subnet_.self()->lid());
  // Most sweeps find most ports in order, and send them nothing [sm.only-differences-set].
  if (planned != port.info) SetPortInfo(port, planned);
}

void Writer::WriteVlTablesOf(Port& port) {
  if (!port.peer) return;
  const auto lanes = std::make_shared<const VlTables>(PlannedVlTables(port, config_));
  if (port.lanes && *port.lanes == *lanes) return;

  // The tables count as set when the last of their Sets has been confirmed.
  port.lanes = nullptr;
  const auto unconfirmed = std::make_shared<unsigned>(0);
  const auto set = [&](uint32_t modifier, const auto& table) {
    ++*unconfirmed;
    smps_.Set(port, modifier, table, [&port, lanes, unconfirmed](const auto&) {
      if (--*unconfirmed == 0) port.lanes = lanes;
    });
  };
  if (HasSlToVlTable(port)) {
    for (const uint8_t input : InputsOf(port)) set(SlToVlModifier(port, input), lanes->sl_to_vl);
  }
  for (const auto& [number, block] : lanes->arbitration)
    set(ArbitrationModifier(port, number), block);
}

void Writer::WriteAliases(const AliasBlocks& aliases) {
  for (const auto& [guid, blocks] : aliases) {
    Port* port = subnet_.FindPort(guid);
    if (!port) continue;
    for (const auto& [number, block] : blocks) {
      if (port->guid_blocks[number] == block) continue;
      smps_.Set(*port, number, block,
                [&held = port->guid_blocks[number]](const auto& now) { held = now; });
    }
  }
}

void Writer::ArmPort(Port& port) {
  // A port that is further on stays there, so its traffic is not disturbed
  // [sm.untouched-ports-stay-up].
  if (!CanComeUp(port) || port.info.state != PortState::kInit) return;
  if (port.end_port().info.lid != port.lid()) return;  // It has not taken its address.
  wire::PortInfo info = port.info;
  info.state = PortState::kArmed;
  SetPortInfo(port, info);
}

// The clients on a port that is new to us may rely on registrations that our SA does not have. They
// are told to register again now, when the SA is ready for them [sm.client-reregister].
void Writer::ActivatePort(Port& port) {
  wire::PortInfo info = port.info;
  // An Active port sends data, which a peer in Init would drop [sm.ports-active].
  const bool peer_is_ready = !port.peer || port.peer->info.state == PortState::kArmed ||
                             port.peer->info.state == PortState::kActive;
  if (CanComeUp(port) && info.state == PortState::kArmed && peer_is_ready) {
    info.state = PortState::kActive;
  }
  info.client_reregister =
      port.is_end_port() && !port.settled && info.Has(wire::Capability::kClientReregister);
  if (info == port.info) {
    port.settled = true;
  } else {
    SetPortInfo(port, info, /*settles=*/true);
  }
}

// In several fields a Set takes zero for "no change", and some other values as commands.
void Writer::SetPortInfo(Port& port, wire::PortInfo info, bool settles) {
  const auto only_if_changed = [&](auto field) {
    if (info.*field == port.info.*field) info.*field = {};
  };
  only_if_changed(&wire::PortInfo::state);
  only_if_changed(&wire::PortInfo::port_physical_state);
  only_if_changed(&wire::PortInfo::link_down_default_state);
  only_if_changed(&wire::PortInfo::link_width_enabled);
  only_if_changed(&wire::PortInfo::link_speed_enabled);
  only_if_changed(&wire::PortInfo::link_speed_ext_enabled);
  // A Set writes all fields, also when it is only for the state. To write back an M_Key that we
  // have merely read could lock us out.
  if (port.is_end_port()) PlanMKey(info, config_);
  smps_.Set(port, PortInfoModifier(port), info,
            [&port, settles, key = info.m_key](const auto& now) {
              port.info = now;
              port.info.client_reregister = false;  // The answer only echoes it (o14-12.2.1).
              if (port.is_end_port()) port.info.m_key = key;  // A protected port may hide it.
              port.settled |= settles;
            });
}

}  // namespace ib::sm
