#include "conformance/agent/remote/rdma_cm_answers.h"

#include <endian.h>
#include <infiniband/ib.h>

#include "conformance/spec/layouts/path_record.h"

namespace ibconform::remote {
namespace {

// Bit numbers of enum ib_qp_attr_mask.
enum class QpAttribute : uint8_t {
  kAccess = 3,
  kPKeyIndex,
  kPort,
  kQKey,
  kPath,
  kPathMtu,
  kTimeout,
  kRetryCount,
  kRnrRetry,
  kReceivePsn,
  kInitiatorDepth,
  kAlternate,
  kMinRnrTimer,
  kSendPsn,
  kResponderResources,
  kMigration,
  kCapacity,
  kDestinationQp,
};

Gid GidAt(const uint8_t* raw) { return spec::ReadGid(ByteView(raw, 16), {"GID", 0, 128}); }

template <class Address>
Address As(const __kernel_sockaddr_storage& storage) {
  Address address{};
  std::memcpy(&address, &storage, sizeof address);
  return address;
}

rdma::Endpoint EndpointIn(const __kernel_sockaddr_storage& address) {
  if (address.ss_family == AF_INET) {
    const auto ipv4 = As<sockaddr_in>(address);
    return {{0, Guid(uint64_t{0xFFFF} << 32 | be32toh(ipv4.sin_addr.s_addr))},
            be16toh(ipv4.sin_port)};
  }
  if (address.ss_family != AF_INET6) return {};
  const auto ipv6 = As<sockaddr_in6>(address);
  return {GidAt(ipv6.sin6_addr.s6_addr), be16toh(ipv6.sin6_port)};
}

verbs::AddressVector VectorIn(const ib_uverbs_ah_attr& told) {
  verbs::AddressVector vector{.port = told.port_num,
                              .lid = Lid(told.dlid),
                              .sl = told.sl,
                              .path_bits = told.src_path_bits,
                              .static_rate = told.static_rate};
  if (told.is_global)
    vector.global = {GidAt(told.grh.dgid), told.grh.sgid_index, told.grh.traffic_class,
                     told.grh.flow_label, told.grh.hop_limit};
  return vector;
}

template <class Parameters>
rdma::Offer OfferIn(const Parameters& told, const rdma_ucm_ece& ece) {
  return {Qpn(told.qp_num),
          Bytes(told.private_data, told.private_data + told.private_data_len),
          {ece.vendor_id, ece.attr_mod}};
}

}  // namespace

rdma::Event EventIn(const rdma_ucm_event_resp& told, rdma::Id owner, bool has_datagrams) {
  rdma::Event event{.news = static_cast<rdma::News>(told.event),
                    .id = told.id,
                    .owner = owner,
                    .status = static_cast<int>(told.status)};
  if (has_datagrams) {
    event.offer = OfferIn(told.param.ud, told.ece);
    event.qkey = told.param.ud.qkey;
    event.address = VectorIn(told.param.ud.ah_attr);
  } else {
    event.offer = OfferIn(told.param.conn, told.ece);
  }
  return event;
}

rdma::Route RouteIn(const rdma_ucm_query_addr_resp& ips, const rdma_ucm_query_addr_resp& gids,
                    ByteView paths) {
  rdma::Route route{.source = EndpointIn(ips.src_addr),
                    .destination = EndpointIn(ips.dst_addr),
                    .ca = Guid(be64toh(ips.node_guid)),
                    .port = ips.port_num,
                    .pkey = PKey(be16toh(ips.pkey)),
                    .source_gid = GidAt(As<sockaddr_ib>(gids.src_addr).sib_addr.sib_raw),
                    .destination_gid = GidAt(As<sockaddr_ib>(gids.dst_addr).sib_addr.sib_raw),
                    .paths = {}};
  if (paths.size() != kRoomForPaths) throw agent::ProtocolError("the paths are cut short");
  uint32_t count = 0;
  std::memcpy(&count, paths.data(), sizeof count);
  for (ByteView rest = paths.subspan(sizeof(rdma_ucm_query_path_resp));
       route.paths.size() < count && !rest.empty(); rest = rest.subspan(sizeof(ib_path_rec_data))) {
    route.paths.emplace_back(spec::path_record::kLayout,
                             rest.subspan(offsetof(ib_path_rec_data, path_rec)));
  }
  return route;
}

verbs::QpAttributes AttributesIn(const ib_uverbs_qp_attr& told) {
  using enum QpAttribute;
  const auto given = [&](QpAttribute attribute, const auto& value) {
    const bool is_in_mask = told.qp_attr_mask >> static_cast<unsigned>(attribute) & 1;
    return is_in_mask ? std::optional(value) : std::nullopt;
  };
  verbs::AlternatePath alternate{VectorIn(told.alt_ah_attr), told.alt_pkey_index, told.alt_timeout};
  alternate.path.port = told.alt_port_num;
  return {.access = given(kAccess, told.qp_access_flags),
          .pkey_index = given(kPKeyIndex, told.pkey_index),
          .port = given(kPort, told.port_num),
          .qkey = given(kQKey, told.qkey),
          .path = given(kPath, VectorIn(told.ah_attr)),
          .path_mtu = given(kPathMtu, static_cast<verbs::Mtu>(told.path_mtu)),
          .timeout = given(kTimeout, told.timeout),
          .retry_count = given(kRetryCount, told.retry_cnt),
          .rnr_retry = given(kRnrRetry, told.rnr_retry),
          .receive_psn = given(kReceivePsn, Psn(told.rq_psn)),
          .initiator_depth = given(kInitiatorDepth, told.max_rd_atomic),
          .alternate = given(kAlternate, alternate),
          .min_rnr_timer = given(kMinRnrTimer, told.min_rnr_timer),
          .send_psn = given(kSendPsn, Psn(told.sq_psn)),
          .responder_resources = given(kResponderResources, told.max_dest_rd_atomic),
          .migration = given(kMigration, static_cast<verbs::MigrationState>(told.path_mig_state)),
          .destination_qp = given(kDestinationQp, Qpn(told.dest_qp_num))};
}

}  // namespace ibconform::remote
