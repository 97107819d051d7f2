// What Linux's rdma_cm device tells, in the terms of harness/rdma_cm.h.
#pragma once

#include "conformance/agent/protocol.h"
#include "conformance/harness/rdma_cm.h"

namespace ibconform::remote {

inline constexpr uint16_t kRoomForPaths =
    sizeof(rdma_ucm_query_path_resp) + 2 * sizeof(ib_path_rec_data);

rdma::Event EventIn(const rdma_ucm_event_resp& told, rdma::Id owner, bool has_datagrams);
// From the answers to the three kinds of query.
rdma::Route RouteIn(const rdma_ucm_query_addr_resp& ips, const rdma_ucm_query_addr_resp& gids,
                    ByteView paths);
verbs::QpAttributes AttributesIn(const ib_uverbs_qp_attr& told);

}  // namespace ibconform::remote
