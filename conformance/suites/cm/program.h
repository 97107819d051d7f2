// A program that uses the RDMA CM under test.
#pragma once

#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/harness/rdma_cm.h"
#include "conformance/spec/requirements/connection_paths.h"
#include "conformance/spec/requirements/rdma_cm.h"

namespace ibconform::suites {

using rdma::Endpoint, rdma::News, rdma::PortSpace;

// Ends the test as not applicable if the CM has none.
rdma::Channel& ChannelOrSkip(CmUser& user);

class Program {
 public:
  Program(Subnet& subnet, CmUser& user) : cm(ChannelOrSkip(user)), subnet_(subnet) {}

  // The next event of this owner, if one comes in time.
  std::optional<rdma::Event> Next(rdma::Id owner, Duration timeout = kTimeout);
  // It must be of this kind, or the test ends.
  rdma::Event Await(const Check& check, rdma::Id owner, News news, Duration timeout = kTimeout);
  // Returns how many events have not been awaited, once all is quiet. None is awaited after that.
  size_t SkipEvents();

  // These are preconditions.
  rdma::Id Bound(PortSpace space, const Endpoint& own);
  rdma::Id Listener(PortSpace space, const Endpoint& own);
  void ResolveAddress(rdma::Id id, const Endpoint& peer);
  void ResolveRoute(rdma::Id id);
  verbs::QpAttributes AttributesFor(rdma::Id id, verbs::QpState state);

  rdma::Channel& cm;

 private:
  Subnet& subnet_;
  std::set<size_t> awaited_;  // Places in the channel's events.
};

// The address is that of packets with this envelope, which leave from `port`. An answer's hop limit
// is its sender's to choose, so that is not compared.
void ExpectAddress(req::Rule rule, const std::string& whose, const verbs::AddressVector& address,
                   const Port& port, const Envelope& packets);

}  // namespace ibconform::suites
