#include "reference/wire/sa.h"

namespace ib::wire {

void SaHeader::Transfer(Codec& codec) {
  rmpp.Transfer(codec);
  codec.Field("SM_Key", sm_key);
  codec.Field("AttributeOffset", attribute_offset);
  codec.Reserved(16);
  codec.Field("ComponentMask", component_mask);
}

void ClassPortInfo::Transfer(Codec& codec) {
  codec.Field("BaseVersion", base_version);
  codec.Field("ClassVersion", class_version);
  codec.Field("CapabilityMask", capability_mask);
  codec.Field("CapabilityMask2", capability_mask2, 27);
  codec.Field("RespTimeValue", resp_time_value, 5);
  codec.Field("RedirectGID", redirect_gid);
  codec.Field("RedirectTC", redirect_traffic_class);
  codec.Field("RedirectSL", redirect_sl, 4);
  codec.Field("RedirectFL", redirect_flow_label, 20);
  codec.Field("RedirectLID", redirect_lid);
  codec.Field("RedirectP_Key", redirect_pkey);
  codec.Reserved(8);
  codec.Field("RedirectQP", redirect_qp, 24);
  codec.Field("RedirectQ_Key", redirect_qkey);
  codec.Field("TrapGID", trap_gid);
  codec.Field("TrapTC", trap_traffic_class);
  codec.Field("TrapSL", trap_sl, 4);
  codec.Field("TrapFL", trap_flow_label, 20);
  codec.Field("TrapLID", trap_lid);
  codec.Field("TrapP_Key", trap_pkey);
  codec.Field("TrapHL", trap_hop_limit);
  codec.Field("TrapQP", trap_qp, 24);
  codec.Field("TrapQ_Key", trap_qkey);
}

}  // namespace ib::wire
