#include "reference/wire/mc_member_record.h"

namespace ib::wire {

void McMemberRecord::Transfer(Codec& codec) {
  codec.Field("MGID", mgid);
  codec.Field("PortGID", port_gid);
  codec.Field("Q_Key", qkey);
  codec.Field("MLID", mlid);
  codec.Field("MTUSelector", mtu_selector, 2);
  codec.Field("MTU", mtu, 6);
  codec.Field("TClass", traffic_class);
  codec.Field("P_Key", pkey);
  codec.Field("RateSelector", rate_selector, 2);
  codec.Field("Rate", rate, 6);
  codec.Field("PacketLifeTimeSelector", packet_life_time_selector, 2);
  codec.Field("PacketLifeTime", packet_life_time, 6);
  codec.Field("SL", sl, 4);
  codec.Field("FlowLabel", flow_label, 20);
  codec.Field("HopLimit", hop_limit);
  codec.Field("Scope", scope, 4);
  codec.Field("JoinState", join_state, 4);
  codec.Flag("ProxyJoin", proxy_join);
  codec.Reserved(23);
}

}  // namespace ib::wire
