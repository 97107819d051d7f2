#include "reference/wire/cm.h"

namespace ib::wire {

void CmPath::Transfer(Codec& codec) {
  codec.Field("LocalLID", local_lid);
  codec.Field("RemoteLID", remote_lid);
  codec.Field("LocalGID", local_gid);
  codec.Field("RemoteGID", remote_gid);
  codec.Field("FlowLabel", flow_label, 20);
  codec.Reserved(6);
  codec.Field("PacketRate", rate, 6);
  codec.Field("TrafficClass", traffic_class);
  codec.Field("HopLimit", hop_limit);
  codec.Field("SL", sl, 4);
  codec.Flag("SubnetLocal", subnet_local);
  codec.Reserved(3);
  codec.Field("LocalACKTimeout", local_ack_timeout, 5);
  codec.Reserved(3);
}

void Req::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Reserved(32);
  codec.Field("ServiceID", service);
  codec.Field("LocalCAGUID", ca_guid);
  codec.Reserved(32);
  codec.Field("LocalQ_Key", qkey);
  codec.Field("LocalQPN", qpn, 24);
  codec.Field("ResponderResources", responder_resources);
  codec.Field("LocalEECN", local_eecn, 24);
  codec.Field("InitiatorDepth", initiator_depth);
  codec.Field("RemoteEECN", remote_eecn, 24);
  codec.Field("RemoteCMResponseTimeout", remote_cm_response_timeout, 5);
  codec.Field("TransportServiceType", transport, 2);
  codec.Flag("EndToEndFlowControl", end_to_end_flow_control);
  codec.Field("StartingPSN", starting_psn, 24);
  codec.Field("LocalCMResponseTimeout", local_cm_response_timeout, 5);
  codec.Field("RetryCount", retry_count, 3);
  codec.Field("P_Key", pkey);
  codec.Field("PathMTU", mtu, 4);
  codec.Flag("RDCExists", rdc_exists);
  codec.Field("RNRRetryCount", rnr_retry_count, 3);
  codec.Field("MaxCMRetries", max_cm_retries, 4);
  codec.Flag("SRQ", srq);
  codec.Field("ExtendedTransportType", extended_transport_type, 3);
  primary.Transfer(codec);
  alternate.Transfer(codec);
  codec.Opaque("PrivateData", private_data);
}

void Mra::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Field("MessageMRAed", subject, 2);
  codec.Reserved(6);
  codec.Field("ServiceTimeout", service_timeout, 5);
  codec.Reserved(3);
  codec.Opaque("PrivateData", private_data);
}

void Rej::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Field("MessageREJected", subject, 2);
  codec.Reserved(6);
  codec.Field("RejectInfoLength", reject_info_length, 7);
  codec.Reserved(1);
  codec.Field("Reason", reason);
  codec.Opaque("ARI", ari);
  codec.Opaque("PrivateData", private_data);
}

void Rep::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Field("LocalQ_Key", qkey);
  codec.Field("LocalQPN", qpn, 24);
  codec.Reserved(8);
  codec.Field("LocalEECN", local_eecn, 24);
  codec.Reserved(8);
  codec.Field("StartingPSN", starting_psn, 24);
  codec.Reserved(8);
  codec.Field("ResponderResources", responder_resources);
  codec.Field("InitiatorDepth", initiator_depth);
  codec.Field("TargetACKDelay", target_ack_delay, 5);
  codec.Field("FailoverAccepted", failover_accepted, 2);
  codec.Flag("EndToEndFlowControl", end_to_end_flow_control);
  codec.Field("RNRRetryCount", rnr_retry_count, 3);
  codec.Flag("SRQ", srq);
  codec.Reserved(4);
  codec.Field("LocalCAGUID", ca_guid);
  codec.Opaque("PrivateData", private_data);
}

void Rtu::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Opaque("PrivateData", private_data);
}

void Dreq::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Field("RemoteQPN", remote_qpn, 24);
  codec.Reserved(8);
  codec.Opaque("PrivateData", private_data);
}

// The path has the fields of a REQ's, but not in the same order.
void Lap::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Reserved(32);
  codec.Field("RemoteQPN", remote_qpn, 24);
  codec.Field("RemoteCMResponseTimeout", remote_cm_response_timeout, 5);
  codec.Reserved(35);
  codec.Field("LocalLID", path.local_lid);
  codec.Field("RemoteLID", path.remote_lid);
  codec.Field("LocalGID", path.local_gid);
  codec.Field("RemoteGID", path.remote_gid);
  codec.Field("FlowLabel", path.flow_label, 20);
  codec.Reserved(4);
  codec.Field("TrafficClass", path.traffic_class);
  codec.Field("HopLimit", path.hop_limit);
  codec.Reserved(2);
  codec.Field("PacketRate", path.rate, 6);
  codec.Field("SL", path.sl, 4);
  codec.Flag("SubnetLocal", path.subnet_local);
  codec.Reserved(3);
  codec.Field("LocalACKTimeout", path.local_ack_timeout, 5);
  codec.Reserved(3);
  codec.Opaque("PrivateData", private_data);
}

void Apr::Transfer(Codec& codec) {
  codec.Field("LocalCommID", local_comm_id);
  codec.Field("RemoteCommID", remote_comm_id);
  codec.Field("AdditionalInfoLength", info_length);
  codec.Field("APStatus", status);
  codec.Reserved(16);
  codec.Opaque("AdditionalInfo", info);
  codec.Opaque("PrivateData", private_data);
}

void SidrReq::Transfer(Codec& codec) {
  codec.Field("RequestID", request_id);
  codec.Field("P_Key", pkey);
  codec.Reserved(16);
  codec.Field("ServiceID", service);
  codec.Opaque("PrivateData", private_data);
}

void SidrRep::Transfer(Codec& codec) {
  codec.Field("RequestID", request_id);
  codec.Field("Status", status);
  codec.Field("AdditionalInfoLength", info_length);
  codec.Field("VendorIDHigh", vendor_high);
  codec.Field("QPN", qpn, 24);
  codec.Field("VendorIDLow", vendor_low);
  codec.Field("ServiceID", service);
  codec.Field("Q_Key", qkey);
  codec.Opaque("AdditionalInfo", info);
  codec.Opaque("PrivateData", private_data);
}

}  // namespace ib::wire
