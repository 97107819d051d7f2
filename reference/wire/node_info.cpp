#include "reference/wire/node_info.h"

namespace ib::wire {

void NodeDescription::Transfer(Codec& codec) { codec.Opaque("NodeString", text); }

void NodeInfo::Transfer(Codec& codec) {
  codec.Field("BaseVersion", base_version);
  codec.Field("ClassVersion", class_version);
  codec.Field("NodeType", type);
  codec.Field("NumPorts", num_ports);
  codec.Field("SystemImageGUID", system_image_guid);
  codec.Field("NodeGUID", node_guid);
  codec.Field("PortGUID", port_guid);
  codec.Field("PartitionCap", partition_cap);
  codec.Field("DeviceID", device_id);
  codec.Field("Revision", revision);
  codec.Field("LocalPortNum", local_port_num);
  codec.Field("VendorID", vendor_id, 24);
}

void SwitchInfo::Transfer(Codec& codec) {
  codec.Field("LinearFDBCap", linear_fdb_cap);
  codec.Field("RandomFDBCap", random_fdb_cap);
  codec.Field("MulticastFDBCap", multicast_fdb_cap);
  codec.Field("LinearFDBTop", linear_fdb_top);
  codec.Field("DefaultPort", default_port);
  codec.Field("DefaultMulticastPrimaryPort", default_multicast_primary_port);
  codec.Field("DefaultMulticastNotPrimaryPort", default_multicast_not_primary_port);
  codec.Field("LifeTimeValue", life_time_value, 5);
  codec.Flag("PortStateChange", port_state_change);
  codec.Field("OptimizedSLtoVLMappingProgramming", optimized_sl_to_vl, 2);
  codec.Field("LIDsPerPort", lids_per_port);
  codec.Field("PartitionEnforcementCap", partition_enforcement_cap);
  codec.Flag("InboundEnforcementCap", inbound_enforcement_cap);
  codec.Flag("OutboundEnforcementCap", outbound_enforcement_cap);
  codec.Flag("FilterRawInboundCap", filter_raw_inbound_cap);
  codec.Flag("FilterRawOutboundCap", filter_raw_outbound_cap);
  codec.Flag("EnhancedPort0", enhanced_port0);
  codec.Reserved(11);
  codec.Field("MulticastFDBTop", multicast_fdb_top);
}

void SmInfo::Transfer(Codec& codec) {
  codec.Field("GUID", guid);
  codec.Field("SM_Key", sm_key);
  codec.Field("ActCount", act_count);
  codec.Field("Priority", priority, 4);
  codec.Field("SMState", state, 4);
  codec.Reserved(24);
}

}  // namespace ib::wire
