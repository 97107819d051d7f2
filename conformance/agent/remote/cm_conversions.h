// CM messages in the terms of Linux's rdma_cm device.
#pragma once

#include <netinet/in.h>  // First, or the kernel's header defines its types otherwise.
#include <rdma/rdma_user_cm.h>

#include "conformance/harness/cm_traits.h"

namespace ibconform::remote {

harness::CmTraits RdmaCmTraits();

// A sockaddr_ib.
Bytes SocketAddress(const Gid& gid, PKey pkey, uint64_t service);
// An ib_path_rec_data.
Bytes PathOption(const spec::Record& cm_path, PKey pkey, uint64_t mtu);

// Takes a REQ, REP, SIDR_REQ or SIDR_REP.
rdma_ucm_conn_param ParametersOf(const spec::Record& message);

// Nothing for an event that is no news to a test.
std::optional<harness::CmEvent> EventOf(const rdma_ucm_event_resp& event, bool is_lookup);

}  // namespace ibconform::remote
