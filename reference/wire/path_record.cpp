#include "reference/wire/path_record.h"

namespace ib::wire {

void PathTraits::Transfer(Codec& codec) {
  codec.Flag("RawTraffic", raw_traffic);
  codec.Reserved(3);
  codec.Field("FlowLabel", flow_label, 20);
  codec.Field("HopLimit", hop_limit);
  codec.Field("TClass", traffic_class);
  codec.Flag("Reversible", reversible);
  codec.Field("NumbPath", numb_path, 7);
  codec.Field("P_Key", pkey);
  codec.Field("QoSClass", qos_class, 12);
  codec.Field("SL", sl, 4);
  codec.Field("MTUSelector", mtu_selector, 2);
  codec.Field("MTU", mtu, 6);
  codec.Field("RateSelector", rate_selector, 2);
  codec.Field("Rate", rate, 6);
  codec.Field("PacketLifeTimeSelector", packet_life_time_selector, 2);
  codec.Field("PacketLifeTime", packet_life_time, 6);
}

void PathRecord::Transfer(Codec& codec) {
  codec.Field("ServiceID8MSB", service_id_high);
  codec.Field("ServiceID56LSB", service_id_low, 56);
  codec.Field("DGID", dgid);
  codec.Field("SGID", sgid);
  codec.Field("DLID", dlid);
  codec.Field("SLID", slid);
  traits.Transfer(codec);
  codec.Field("Preference", preference);
  codec.Reserved(48);
}

void MultiPathRecord::Transfer(Codec& codec) {
  traits.Transfer(codec);
  codec.Field("ServiceID8MSB", service_id_high);
  codec.Field("IndependenceSelector", independence_selector, 2);
  codec.Reserved(6);
  codec.Field("SGIDCount", sgid_count);
  codec.Field("DGIDCount", dgid_count);
  codec.Field("ServiceID56LSB", service_id_low, 56);
}

void BareGid::Transfer(Codec& codec) { codec.Field("SDGID", gid); }

}  // namespace ib::wire
