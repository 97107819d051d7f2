// Asks the SA. The record's layout gives the attribute, and the fields set in it give the mask.
#pragma once

#include "conformance/harness/host.h"
#include "conformance/harness/reply.h"

namespace ibconform::harness {

class SaClient {
 public:
  SaClient(Host& host, const Address& sa, uint64_t key) : host_(&host), address_(sa), key_(key) {}

  Reply Get(const spec::Record& record) const { return Ask(spec::Method::kGet, record); }
  Reply GetTable(const spec::Record& record) const { return Ask(spec::Method::kGetTable, record); }
  Reply Set(const spec::Record& record) const { return Ask(spec::Method::kSet, record); }
  Reply Delete(const spec::Record& record) const { return Ask(spec::Method::kDelete, record); }
  Reply GetMulti(const spec::Record& multipath, const std::vector<Gid>& gids) const;
  Reply Ask(spec::Method method, const spec::Record& record) const;

  // The two halves of Ask, for a test that changes the MAD in between.
  spec::Record Request(spec::Method method, const spec::Record& record) const;
  Reply Call(const spec::Record& request, const spec::Layout& answer) const;
  // For a request that may rightly get no answer: waits only until the SA has gone quiet.
  Reply Try(const spec::Record& request, const spec::Layout& answer) const;

  // Copies that differ in one thing.
  SaClient WithKey(uint64_t key) const { return {*host_, address_, key}; }
  SaClient At(const Address& address) const { return {*host_, address, key_}; }
  SaClient FromQp(Qpn qp) const;
  Host& host() const { return *host_; }
  const Address& address() const { return address_; }

 private:
  Reply Exchange(ByteView request, const spec::Layout& answer) const;

  Host* host_;
  Address address_;
  uint64_t key_;
};

}  // namespace ibconform::harness
