// An end port that the tester drives.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "conformance/fabric/node.h"
#include "conformance/harness/mad_port.h"

namespace ibconform::harness {

class DirectedRoute;
class SaClient;
class SmpClient;
class Subnet;

class Host {
 public:
  Host(Subnet& subnet, fabric::Port& port, std::unique_ptr<MadPort> mads);

  Subnet& subnet() const { return subnet_; }
  fabric::Port& port() const { return port_; }
  Lid lid() const { return port_.lid(); }
  Guid guid() const { return port_.guid(); }
  Gid gid() const { return port_.gid(); }

  // Clients of the master SM's SA: with SM_Key 0, and with the key that makes requests trusted.
  SaClient sa();
  SaClient trusted_sa();
  // Clients of an SMA or an SM, by LID or by directed route.
  SmpClient smp(Lid lid);
  SmpClient smp(const DirectedRoute& route);

  // A request with valid versions and a new TID, in the format of its class.
  spec::Record NewRequest(spec::MadClass mad_class, spec::Method method, uint16_t attribute,
                          uint32_t modifier = 0);

  void Send(const Address& to, ByteView mad) { mads_->Send(to, mad); }
  void Send(const Address& to, const spec::Record& mad) { Send(to, mad.bytes()); }
  // The first response with this request's class and TID, if one has come.
  const Arrival* ResponseTo(ByteView request) const;
  // Sends a request once, and waits for its response.
  std::optional<Arrival> Call(const Address& to, ByteView request, Duration timeout);
  // For an agent that may drop requests, as one does that is starting. Sends what `ask` gives, at
  // growing intervals, until any of them gets a response that counts.
  using Asker = std::function<std::pair<Address, spec::Record>()>;
  std::optional<Arrival> Insist(const Asker& ask, Duration timeout,
                                const std::function<bool(const Arrival&)>& counts = nullptr);

  // All that has arrived, oldest first.
  const std::deque<Arrival>& inbox() const { return inbox_; }
  // From now on `handler` sees each arrival. It may send, but not wait.
  void OnArrival(std::function<void(const Arrival&)> handler);
  void ForgetHandlers() { handlers_.clear(); }

 private:
  Subnet& subnet_;
  fabric::Port& port_;
  std::unique_ptr<MadPort> mads_;
  std::deque<Arrival> inbox_;
  std::vector<std::function<void(const Arrival&)>> handlers_;
};

}  // namespace ibconform::harness
