// Translates between the tester's terms and those of libibverbs, whose enumerators they share.
#pragma once

#include <infiniband/verbs.h>

#include "conformance/harness/verbs.h"

namespace ibconform::ibverbs {

ibv_gid ForLibrary(const Gid& gid);
Gid ForTester(const ibv_gid& gid);

ibv_ah_attr ForLibrary(const verbs::AddressVector& address);
std::vector<ibv_sge> ForLibrary(const std::vector<verbs::Sge>& list);
// All but the list of data, the address handle and the link to the next request.
ibv_send_wr ForLibrary(const verbs::SendRequest& request, bool is_datagram);

struct QpChange {
  ibv_qp_attr attributes{};
  int mask = 0;
};
QpChange ForLibrary(const verbs::QpAttributes& attributes);

verbs::Limits ForTester(const ibv_device_attr& device);
verbs::QpStatus ForTester(const ibv_qp_attr& attributes, const ibv_qp_cap& capacity);
verbs::Completion ForTester(const ibv_wc& completion);

}  // namespace ibconform::ibverbs
