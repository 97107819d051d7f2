#include "reference/wire/notice.h"

namespace ib::wire {

void Notice::Transfer(Codec& codec) {
  codec.Flag("IsGeneric", is_generic);
  codec.Field("Type", type, 7);
  codec.Field("ProducerType", producer, 24);
  codec.Field("TrapNumber", trap);
  codec.Field("IssuerLID", issuer_lid);
  codec.Flag("NoticeToggle", toggle);
  codec.Field("NoticeCount", count, 15);
  codec.Opaque("DataDetails", data_details);
  codec.Field("IssuerGID", issuer_gid);
}

void Trap64Details::Transfer(Codec& codec) {
  codec.Reserved(48);
  codec.Field("GIDADDR", gid);
  codec.Reserved(256);
}

void Trap144Details::Transfer(Codec& codec) {
  codec.Reserved(16);
  codec.Field("LIDADDR", lid);
  codec.Reserved(15);
  codec.Flag("OtherLocalChanges", other_local_changes);
  codec.Field("CapabilityMask", capability_mask);
  codec.Field("OtherChangeFlags", later_flags, 12);
  codec.Flag("SMPriorityChange", sm_priority_change);
  codec.Flag("LinkSpeedEnabledChange", link_speed_enabled_change);
  codec.Flag("LinkWidthEnabledChange", link_width_enabled_change);
  codec.Flag("NodeDescriptionChange", node_description_change);
  codec.Field("CapabilityMask2", capability_mask2);
  codec.Reserved(320);
}

void InformInfo::Transfer(Codec& codec) {
  codec.Field("GID", gid);
  codec.Field("LIDRangeBegin", first_lid);
  codec.Field("LIDRangeEnd", last_lid);
  codec.Reserved(16);
  codec.Field("IsGeneric", is_generic);
  codec.Field("Subscribe", subscribe);
  codec.Field("Type", type);
  codec.Field("TrapNumber", trap);
  codec.Field("QPN", qpn, 24);
  codec.Reserved(3);
  codec.Field("RespTimeValue", resp_time_value, 5);
  codec.Reserved(8);
  codec.Field("ProducerType", producer, 24);
}

void InformInfoRecord::Transfer(Codec& codec) {
  codec.Field("SubscriberGID", subscriber);
  codec.Field("Enum", number);
  codec.Reserved(48);
  info.Transfer(codec);
  codec.Reserved(32);
}

}  // namespace ib::wire
