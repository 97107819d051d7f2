#include "reference/wire/node_info.h"

namespace ib::wire {

void NodeDescription::Transfer(Codec& codec) { codec.Opaque("NodeString", text); }

void NodeInfo::Transfer(Codec& codec) {
  codec.Field("BaseVersion", base_version);
  codec.Field("ClassVersion", class_version);
  codec.Field("NodeType", type);
  codec.Field("NumPorts", port_count);
  codec.Field("SystemImageGUID", system_image_guid);
  codec.Field("NodeGUID", node_guid);
  codec.Field("PortGUID", port_guid);
  codec.Field("PartitionCap", partition_cap);
  codec.Field("DeviceID", device_id);
  codec.Field("Revision", revision);
  codec.Field("LocalPortNum", local_port);
  codec.Field("VendorID", vendor_id, 24);
}

void SwitchInfo::Transfer(Codec& codec) {
  codec.Field("LinearFDBCap", linear_cap);
  codec.Field("RandomFDBCap", random_cap);
  codec.Field("MulticastFDBCap", multicast_cap);
  codec.Field("LinearFDBTop", linear_top);
  codec.Field("DefaultPort", default_port);
  codec.Field("DefaultMulticastPrimaryPort", default_multicast_primary_port);
  codec.Field("DefaultMulticastNotPrimaryPort", default_multicast_not_primary_port);
  codec.Field("LifeTimeValue", life_time, 5);
  codec.Flag("PortStateChange", port_state_change);
  codec.Field("OptimizedSLtoVLMappingProgramming", optimized_sl_to_vl, 2);
  codec.Field("LIDsPerPort", lids_per_port);
  codec.Field("PartitionEnforcementCap", enforcement_cap);
  codec.Flag("InboundEnforcementCap", can_enforce_inbound);
  codec.Flag("OutboundEnforcementCap", can_enforce_outbound);
  codec.Flag("FilterRawInboundCap", can_filter_raw_inbound);
  codec.Flag("FilterRawOutboundCap", can_filter_raw_outbound);
  codec.Flag("EnhancedPort0", enhanced_port0);
  codec.Reserved(11);
  codec.Field("MulticastFDBTop", multicast_top);
}

void SmInfo::Transfer(Codec& codec) {
  codec.Field("GUID", guid);
  codec.Field("SM_Key", sm_key);
  codec.Field("ActCount", activity);
  codec.Field("Priority", priority, 4);
  codec.Field("SMState", state, 4);
  codec.Reserved(24);
}

}  // namespace ib::wire
