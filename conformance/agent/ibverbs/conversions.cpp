#include "conformance/agent/ibverbs/conversions.h"

#include <endian.h>

namespace ibconform::ibverbs {
namespace {

verbs::AddressVector VectorOf(const ibv_ah_attr& address) {
  verbs::AddressVector vector{address.port_num, Lid(address.dlid), address.sl,
                              address.src_path_bits};
  vector.static_rate = address.static_rate;
  const ibv_global_route& route = address.grh;
  if (address.is_global)
    vector.global = {ForTester(route.dgid), route.sgid_index, route.traffic_class, route.flow_label,
                     route.hop_limit};
  return vector;
}

}  // namespace

ibv_gid ForLibrary(const Gid& gid) { return {.global = {htobe64(gid.prefix), htobe64(gid.guid)}}; }

Gid ForTester(const ibv_gid& gid) {
  return {be64toh(gid.global.subnet_prefix), Guid(be64toh(gid.global.interface_id))};
}

ibv_ah_attr ForLibrary(const verbs::AddressVector& address) {
  ibv_ah_attr attributes{.dlid = address.lid,
                         .sl = address.sl,
                         .src_path_bits = address.path_bits,
                         .static_rate = address.static_rate,
                         .is_global = address.global.has_value(),
                         .port_num = address.port};
  if (const auto& route = address.global)
    attributes.grh = {ForLibrary(route->destination), route->flow_label, route->source_gid_index,
                      route->hop_limit, route->traffic_class};
  return attributes;
}

std::vector<ibv_sge> ForLibrary(const std::vector<verbs::Sge>& list) {
  std::vector<ibv_sge> entries;
  entries.reserve(list.size());
  for (const verbs::Sge& entry : list) entries.push_back({entry.address, entry.length, entry.lkey});
  return entries;
}

ibv_send_wr ForLibrary(const verbs::SendRequest& request, bool is_datagram) {
  ibv_send_wr work{};
  work.wr_id = request.id;
  work.opcode = static_cast<ibv_wr_opcode>(request.opcode);
  work.send_flags =
      (request.signaled ? IBV_SEND_SIGNALED : 0) | (request.solicited ? IBV_SEND_SOLICITED : 0) |
      (request.fence ? IBV_SEND_FENCE : 0) | (request.inline_data ? IBV_SEND_INLINE : 0);
  work.imm_data = htobe32(request.immediate);
  if (is_datagram) {
    work.wr.ud = {nullptr, request.remote_qp, request.remote_qkey};
  } else if (request.opcode == verbs::Opcode::kCompareSwap ||
             request.opcode == verbs::Opcode::kFetchAdd) {
    work.wr.atomic = {request.remote_address, request.compare_or_add, request.swap, request.rkey};
  } else {
    work.wr.rdma = {request.remote_address, request.rkey};
  }
  return work;
}

QpChange ForLibrary(const verbs::QpAttributes& attributes) {
  QpChange change;
  ibv_qp_attr& to = change.attributes;
  const auto take = [&]<class Member>(int bit, Member& member, const auto& value) {
    if (!value) return;
    member = static_cast<Member>(static_cast<uint32_t>(*value));
    change.mask |= bit;
  };
  take(IBV_QP_STATE, to.qp_state, attributes.state);
  take(IBV_QP_CUR_STATE, to.cur_qp_state, attributes.current_state);
  take(IBV_QP_EN_SQD_ASYNC_NOTIFY, to.en_sqd_async_notify, attributes.notify_when_drained);
  take(IBV_QP_ACCESS_FLAGS, to.qp_access_flags, attributes.access);
  take(IBV_QP_PKEY_INDEX, to.pkey_index, attributes.pkey_index);
  take(IBV_QP_PORT, to.port_num, attributes.port);
  take(IBV_QP_QKEY, to.qkey, attributes.qkey);
  take(IBV_QP_PATH_MTU, to.path_mtu, attributes.path_mtu);
  take(IBV_QP_TIMEOUT, to.timeout, attributes.timeout);
  take(IBV_QP_RETRY_CNT, to.retry_cnt, attributes.retry_count);
  take(IBV_QP_RNR_RETRY, to.rnr_retry, attributes.rnr_retry);
  take(IBV_QP_RQ_PSN, to.rq_psn, attributes.receive_psn);
  take(IBV_QP_MAX_QP_RD_ATOMIC, to.max_rd_atomic, attributes.initiator_depth);
  take(IBV_QP_MIN_RNR_TIMER, to.min_rnr_timer, attributes.min_rnr_timer);
  take(IBV_QP_SQ_PSN, to.sq_psn, attributes.send_psn);
  take(IBV_QP_MAX_DEST_RD_ATOMIC, to.max_dest_rd_atomic, attributes.responder_resources);
  take(IBV_QP_PATH_MIG_STATE, to.path_mig_state, attributes.migration);
  take(IBV_QP_DEST_QPN, to.dest_qp_num, attributes.destination_qp);
  if (attributes.path) {
    to.ah_attr = ForLibrary(*attributes.path);
    change.mask |= IBV_QP_AV;
  }
  if (const auto& alternate = attributes.alternate) {
    to.alt_ah_attr = ForLibrary(alternate->path);
    to.alt_port_num = alternate->path.port;
    to.alt_pkey_index = alternate->pkey_index;
    to.alt_timeout = alternate->timeout;
    change.mask |= IBV_QP_ALT_PATH;
  }
  return change;
}

verbs::Limits ForTester(const ibv_device_attr& device) {
  const auto count = [](int value) { return static_cast<uint32_t>(value); };
  return {.node_guid = Guid(be64toh(device.node_guid)),
          .ports = device.phys_port_cnt,
          .queue_depth = count(device.max_qp_wr),
          .sges = count(device.max_sge),
          .cq_entries = count(device.max_cqe),
          .srq_depth = device.max_srq > 0 ? count(device.max_srq_wr) : 0,
          .srq_sges = count(device.max_srq_sge),
          .initiator_depth = count(device.max_qp_init_rd_atom),
          .responder_resources = count(device.max_qp_rd_atom),
          .qps_per_group = count(device.max_mcast_qp_attach),
          .atomics = device.atomic_cap != IBV_ATOMIC_NONE,
          .path_migration = (device.device_cap_flags & IBV_DEVICE_AUTO_PATH_MIG) != 0,
          .windows = (device.device_cap_flags & IBV_DEVICE_MEM_WINDOW) != 0 && device.max_mw > 0,
          .system_image_guid = Guid(be64toh(device.sys_image_guid)),
          .vendor_id = device.vendor_id,
          .vendor_part_id = device.vendor_part_id};
}

verbs::QpStatus ForTester(const ibv_qp_attr& attributes, const ibv_qp_cap& capacity) {
  return {.attributes = {.state = static_cast<verbs::QpState>(attributes.qp_state),
                         .access = attributes.qp_access_flags & verbs::access::kRemote,
                         .pkey_index = attributes.pkey_index,
                         .port = attributes.port_num,
                         .qkey = attributes.qkey,
                         .path = VectorOf(attributes.ah_attr),
                         .path_mtu = static_cast<verbs::Mtu>(attributes.path_mtu),
                         .timeout = attributes.timeout,
                         .retry_count = attributes.retry_cnt,
                         .rnr_retry = attributes.rnr_retry,
                         .receive_psn = Psn(attributes.rq_psn),
                         .initiator_depth = attributes.max_rd_atomic,
                         .alternate = {{VectorOf(attributes.alt_ah_attr), attributes.alt_pkey_index,
                                        attributes.alt_timeout}},
                         .min_rnr_timer = attributes.min_rnr_timer,
                         .send_psn = Psn(attributes.sq_psn),
                         .responder_resources = attributes.max_dest_rd_atomic,
                         .migration = static_cast<verbs::MigrationState>(attributes.path_mig_state),
                         .destination_qp = Qpn(attributes.dest_qp_num)},
          .capacity = {capacity.max_send_wr, capacity.max_recv_wr, capacity.max_send_sge,
                       capacity.max_recv_sge, capacity.max_inline_data},
          .draining = attributes.qp_state == IBV_QPS_SQD && attributes.sq_draining != 0};
}

verbs::Completion ForTester(const ibv_wc& completion) {
  verbs::Completion done{.id = completion.wr_id,
                         .status = static_cast<verbs::WcStatus>(completion.status),
                         .qp = Qpn(completion.qp_num)};
  if (completion.status != IBV_WC_SUCCESS) return done;
  done.opcode = static_cast<verbs::WcOpcode>(completion.opcode);
  done.length = completion.byte_len;
  if (!(completion.opcode & IBV_WC_RECV)) return done;
  if (completion.wc_flags & IBV_WC_WITH_IMM) done.immediate = be32toh(completion.imm_data);
  done.source_qp = Qpn(completion.src_qp);
  done.source_lid = Lid(completion.slid);
  done.sl = completion.sl;
  done.path_bits = completion.dlid_path_bits;
  done.has_grh = (completion.wc_flags & IBV_WC_GRH) != 0;
  return done;
}

}  // namespace ibconform::ibverbs
