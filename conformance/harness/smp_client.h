// Asks an SMA, or an SM, with SMPs.
#pragma once

#include <vector>

#include "conformance/harness/host.h"
#include "conformance/harness/reply.h"

namespace ibconform::harness {

// The port to leave by at each hop. No hops is the local port.
class DirectedRoute {
 public:
  explicit DirectedRoute(std::vector<uint8_t> ports = {}) : ports_(std::move(ports)) {}
  // A shortest route over links that are up.
  static std::optional<DirectedRoute> Find(const fabric::Port& from, const fabric::Port& to);
  // The same, but ends the test as inconclusive if there is none.
  static DirectedRoute Between(const fabric::Port& from, const fabric::Port& to);

  const std::vector<uint8_t>& ports() const { return ports_; }

 private:
  std::vector<uint8_t> ports_;
};

class SmpClient {
 public:
  SmpClient(Host& host, Lid lid) : host_(&host), address_{.lid = lid, .qp = kSmiQp} {}
  SmpClient(Host& host, const DirectedRoute& route);

  Reply Get(const spec::Layout& attribute, uint32_t modifier = 0) const;
  Reply Set(const spec::Record& attribute, uint32_t modifier = 0) const;

  // The two halves of those, for a test that changes the MAD in between.
  spec::Record Request(spec::Method method, const spec::Record& attribute,
                       uint32_t modifier = 0) const;
  Reply Call(const spec::Record& request, const spec::Layout& answer) const;
  // For a request that may rightly get no answer: waits only for the quiet time.
  Reply Try(const spec::Record& request, const spec::Layout& answer) const;

  SmpClient WithMKey(uint64_t key) const;
  const Address& address() const { return address_; }

 private:
  Reply Exchange(const spec::Record& request, const spec::Layout& answer, Duration timeout) const;

  Host* host_;
  Address address_;
  std::optional<DirectedRoute> route_;
  uint64_t m_key_ = 0;
};

}  // namespace ibconform::harness
