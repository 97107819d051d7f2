// Translates between the tester's verbs and the driver's, which share no header.
#pragma once

#include "conformance/harness/verbs.h"
#include "reference/mthca/device.h"

namespace ibconform::targets {

ib::Gid ForDriver(const Gid& gid);
ib::mthca::Access AccessFor(unsigned bits);
ib::mthca::Service ForDriver(verbs::QpType type);
ib::mthca::AddressVector ForDriver(const verbs::AddressVector& address);
ib::mthca::QpAttributes ForDriver(const verbs::QpAttributes& attributes);
// All but the address of a datagram.
ib::mthca::SendRequest ForDriver(const verbs::SendRequest& request);
std::vector<ib::mthca::ReceiveRequest> ForDriver(
    const std::vector<verbs::ReceiveRequest>& requests);

Gid ForTester(const ib::Gid& gid);
verbs::QpAttributes ForTester(const ib::mthca::QpAttributes& attributes);
verbs::Completion ForTester(const ib::mthca::Completion& completion);
verbs::AsyncEvent ForTester(const ib::mthca::QueueEvent& event);
verbs::AsyncEvent ForTester(const ib::mthca::PortEvent& event);

}  // namespace ibconform::targets
