#include "reference/sm/port_plan.h"

#include <algorithm>

namespace ib::sm {
namespace {

constexpr uint8_t kPolling = 2;  // Of PortPhysicalState.

void PlanAddresses(wire::PortInfo& info, const Port& port, const Config& config, Lid sm_lid) {
  // The port has no other way to learn its address, or where its SM and SA are
  // [sm.ports-know-master] [sm.settings-applied].
  info.lid = port.lids.base;
  info.lmc = port.lids.lmc;
  info.gid_prefix = config.subnet_prefix;
  info.master_sm_lid = sm_lid;
  info.master_sm_sl = config.sm_sl;
  info.subnet_timeout = config.subnet_timeout;
  PlanMKey(info, config);
}

// Both ends of a link get the most that both can do [sm.link-ends-agree] [sm.links-used-fully].
void PlanLink(wire::PortInfo& info, const Port& port, const Config& config) {
  const wire::PortInfo& peer = port.peer->info;
  info.neighbor_mtu =
      std::clamp(std::min(info.mtu_cap, peer.mtu_cap), wire::Mtu::k256, wire::Mtu::k4096);
  info.operational_vls = std::clamp<uint8_t>(std::min(info.vl_cap, peer.vl_cap), 1, 5);
  info.link_width_enabled = info.link_width_supported;
  info.link_speed_enabled = info.link_speed_supported;
  if (port.end_port().info.Has(wire::Capability::kExtendedSpeeds)) {
    info.link_speed_ext_enabled = info.link_speed_ext_supported;
  }
  // An earlier SM may have left anything here, so we always state our own [sm.leftovers-replaced].
  info.local_phy_errors = config.phy_error_threshold;
  info.overrun_errors = config.overrun_threshold;
  // Two ends that both go to sleep when their link drops would never train again.
  info.link_down_default_state = kPolling;
}

void PlanSwitchPort(wire::PortInfo& info, const Port& port, const Config& config) {
  const wire::SwitchInfo& abilities = port.node->as_switch->info;
  const bool faces_host = port.peer->is_end_port();
  // These bound how long a packet may block its queue, and differ for a port that faces a host
  // [sm.port-tuning].
  info.hoq_life = faces_host ? config.edge_hoq_life : config.hoq_life;
  info.vl_stall_count = faces_host ? config.edge_vl_stall_count : config.vl_stall_count;
  // A host could put any key into its packets, so the switch checks them too
  // [sm.switches-enforce-partitions].
  const bool has_keys = !port.pkey_table.empty();
  info.partition_enforcement_inbound = has_keys && abilities.inbound_enforcement_cap;
  info.partition_enforcement_outbound = has_keys && abilities.outbound_enforcement_cap;
}

}  // namespace

// These three go in one Set (C14-22). The M_Key is the password for configuring the port, and
// must never be in force without its lease [sm.m-key-applied] [sm.m-key-in-one-set].
void PlanMKey(wire::PortInfo& info, const Config& config) {
  info.m_key = config.m_key;
  info.m_key_protect_bits = config.m_key_protect_bits;
  info.m_key_lease_period = config.m_key_lease_period;
}

wire::PortInfo PlannedInfo(const Port& port, const Config& config, Lid sm_lid) {
  wire::PortInfo info = port.info;
  if (port.is_end_port()) PlanAddresses(info, port, config, sm_lid);
  if (port.peer) PlanLink(info, port, config);
  if (port.peer && !port.is_end_port()) PlanSwitchPort(info, port, config);
  // The limit on high-priority traffic must fit the tables that we set [sm.vl-high-limit].
  if (port.peer && config.qos) info.vl_high_limit = 0;  // The high-priority table is empty.
  return info;
}

std::vector<PKey> PlannedPKeyTable(const Port& port) {
  if (port.pkey_table.empty()) return {};
  return PlaceKeys(port.is_end_port() ? port.pkeys : port.peer->pkeys, port.pkey_table);
}

}  // namespace ib::sm
