#include "reference/mthca/formats/qp_context.h"

#include <algorithm>

namespace ib::mthca {
namespace {

// A datagram's address and a QP's path agree from their sixth byte on, but for two bytes.
void TransferRoute(Codec& codec, AddressVector& vector, uint8_t& timeout, uint8_t size) {
  auto rate = static_cast<uint8_t>(std::ranges::find(kStaticRates, vector.static_rate) -
                                   kStaticRates.begin());
  bool is_global = vector.global.has_value();
  access::GlobalRoute route = vector.global.value_or(access::GlobalRoute{});
  codec.Flag("g", is_global);
  codec.Field("mylmc", vector.path_bits, 7);
  codec.Field("rlid", vector.lid);
  codec.Field("ackto", timeout, 5);
  codec.Reserved(3);
  codec.Field("gid_index", route.local_gid_index);
  codec.Field("msg", size, 4);
  codec.Field("static_rate", rate, 4);
  codec.Field("hop_limit", route.hop_limit);
  codec.Field("sl", vector.sl, 4);
  codec.Field("tclass", route.traffic_class);
  codec.Field("flow_label", route.flow_label, 20);
  codec.Field("rgid", route.gid);
  if (is_global) vector.global = route;
  vector.static_rate = kStaticRates[rate % kStaticRates.size()];
}

}  // namespace

void DatagramAddress::Transfer(Codec& codec) {
  constexpr uint8_t kUpTo2048Bytes = 3;
  uint8_t no_timeout = 0;
  codec.Field("port", vector.port);
  codec.Field("pd", pd, 24);
  codec.Reserved(8);
  TransferRoute(codec, vector, no_timeout, kUpTo2048Bytes);
}

void QpPath::Transfer(Codec& codec) {
  codec.Reserved(6);
  codec.Field("port", vector.port, 2);
  codec.Reserved(17);
  codec.Field("pkey_index", pkey_index, 7);
  codec.Field("rnr_retry", rnr_retry, 3);
  codec.Reserved(5);
  TransferRoute(codec, vector, timeout, 0);
}

void QpContext::Transfer(Codec& codec) {
  bool always = true;
  codec.Field("opt_param_mask", changes);
  Gap(codec, 0x04, 0x08);
  codec.Field("state", state, 4);
  codec.Reserved(9);
  codec.Field("st", service, 3);
  codec.Reserved(3);
  codec.Field("pm_state", migration, 2);
  codec.Reserved(2);
  codec.Flag("de", always);
  codec.Reserved(8);
  Gap(codec, 0x0C, 0x10);
  codec.Field("mtu", mtu, 3);
  codec.Field("msg_max", log_message_size, 5);
  Gap(codec, 0x11, 0x14);
  Word(codec, "usr_page", uar, 24);
  Word(codec, "local_qpn", number, 24);
  Word(codec, "remote_qpn", destination, 24);
  Gap(codec, 0x20, 0x28);
  primary.Transfer(codec);
  alternate.Transfer(codec);
  Gap(codec, 0x68, 0x6C);
  Word(codec, "pd", pd, 24);
  Gap(codec, 0x70, 0x74);
  codec.Field("wqe_lkey", wqe_key);
  TransferRequester(codec);
  TransferResponder(codec);
  Gap(codec, 0xB8, kSize);
}

void QpContext::TransferRequester(Codec& codec) {
  uint8_t log_packets_per_ack = 10;
  uint8_t log_packets_in_flight = 9;
  bool sends_writes = true;
  codec.Field("ack_req_freq", log_packets_per_ack, 4);
  codec.Field("flight_lim", log_packets_in_flight, 4);
  codec.Field("sra_max", log_initiator_depth, 3);
  codec.Reserved(2);
  codec.Field("retry_count", retry_count, 3);
  codec.Flag("sre", sends_reads);
  codec.Flag("swe", sends_writes);
  codec.Flag("sae", sends_atomics);
  codec.Reserved(9);
  codec.Flag("ssc", signal_all);
  codec.Reserved(3);
  Gap(codec, 0x7C, 0x80);
  Word(codec, "next_send_psn", send_psn, 24);
  Word(codec, "cqn_snd", send_cq, 24);
  Gap(codec, 0x88, 0x98);
}

void QpContext::TransferResponder(Codec& codec) {
  bool signal_all_receives = true;
  bool no_credits = uses_srq;  // A shared queue cannot promise a sender anything.
  codec.Reserved(8);
  codec.Field("rra_max", log_responder_resources, 3);
  codec.Reserved(5);
  codec.Flag("rre", access.remote_read);
  codec.Flag("rwe", access.remote_write);
  codec.Flag("rae", access.remote_atomic);
  codec.Reserved(8);
  codec.Flag("ric", no_credits);
  codec.Flag("rsc", signal_all_receives);
  codec.Reserved(6);
  codec.Field("min_rnr_nak", min_rnr_timer, 5);
  codec.Field("next_rcv_psn", receive_psn, 24);
  codec.Field("ra_buff_indx", responder_slots);
  Word(codec, "cqn_rcv", receive_cq, 24);
  Gap(codec, 0xA8, 0xB0);
  codec.Field("qkey", qkey);
  codec.Reserved(7);
  codec.Flag("srq", uses_srq);
  codec.Field("srqn", srq, 24);
}

}  // namespace ib::mthca
